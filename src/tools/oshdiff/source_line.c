#include "tools/oshdiff/source_line.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/oshdiff/text.h"

struct binary {
    struct binary *next;
    uint64_t identity;
    char build_id[TRACE_BUILD_ID_SIZE];
    const char *obstacle; /* why it gives no lines, once that is known */
    pid_t addr2line;      /* started at the first question, since it reads all debug information */
    FILE *answers;        /* a socket, which takes the questions too */
    char path[];
};

static struct binary *binaries;

static void end_addr2lines(void)
{
    for (struct binary *binary = binaries; binary; binary = binary->next)
        if (binary->answers) {
            fclose(binary->answers);
            waitpid(binary->addr2line, NULL, 0);
        }
}

struct binary *binary_of(const struct object_file *object)
{
    for (struct binary *known = binaries; known; known = known->next)
        if (known->identity == object->identity && strcmp(known->path, object->path) == 0)
            return known;
    if (!binaries)
        atexit(end_addr2lines);

    size_t size = strlen(object->path) + 1;
    struct binary *binary = allocated(malloc(sizeof *binary + size));
    *binary = (struct binary){.next = binaries, .identity = object->identity};
    memcpy(binary->build_id, object->build_id, sizeof binary->build_id);
    memcpy(binary->path, object->path, size);
    return binaries = binary;
}

/* Returns whether the file is a 64-bit ELF file. */
static bool read_build_id(int fd, char id[TRACE_BUILD_ID_SIZE])
{
    Elf64_Ehdr header;
    if (pread(fd, &header, sizeof header, 0) != sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64)
        return false;
    for (size_t i = 0; i < header.e_phnum; i++) {
        Elf64_Phdr segment;
        unsigned char notes[4096];
        if (pread(fd, &segment, sizeof segment, header.e_phoff + i * sizeof segment) !=
            sizeof segment)
            break;
        if (segment.p_type != PT_NOTE)
            continue;
        size_t wanted = segment.p_filesz < sizeof notes ? segment.p_filesz : sizeof notes;
        ssize_t size = pread(fd, notes, wanted, segment.p_offset);
        if (size > 0)
            trace_build_id(notes, size, segment.p_align, id);
    }
    return true;
}

/* Returns why the file cannot vouch for the trace's addresses, or NULL. */
static const char *why_unusable(const struct binary *binary)
{
    struct stat status;
    if (stat(binary->path, &status) != 0 || !S_ISREG(status.st_mode))
        return "the file is not here";
    int fd = open(binary->path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return "the file cannot be read";
    char id[TRACE_BUILD_ID_SIZE] = "-";
    bool is_elf = read_build_id(fd, id);
    close(fd);
    if (!is_elf)
        return "the file is not a program";
    return strcmp(id, binary->build_id) == 0 ? NULL : "rebuilt since the run";
}

/* Returns why it did not start, or NULL. */
static const char *start_addr2line(struct binary *binary)
{
    /* As an argument of its own, a path that starts with @ would name a file of options. */
    char file[PATH_MAX + 8];
    snprintf(file, sizeof file, "--exe=%s", binary->path);
    char *const arguments[] = {"addr2line", "-afiC", file, NULL};

    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return "addr2line cannot be started";
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    int error = posix_spawnp(&binary->addr2line, arguments[0], &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (error != 0) {
        close(ends[0]);
        return error == ENOENT ? "install binutils to see the line" : "addr2line cannot be started";
    }
    binary->answers = allocated(fdopen(ends[0], "r"));
    return NULL;
}

/* addr2line repeats the address, and gives two lines for each function there, the innermost first.
 * Nothing marks the end, so we ask for address 0 as well, and stop where that is repeated. */
#define END_MARK "0x0000000000000000\n"

/* Returns the functions and places, to be freed, or NULL. */
static char *ask(struct binary *binary, uint64_t address)
{
    char question[32], repeated[32];
    snprintf(repeated, sizeof repeated, "0x%016" PRIx64 "\n", address);
    int length = snprintf(question, sizeof question, "%#" PRIx64 "\n0\n", address);
    if (send(fileno(binary->answers), question, length, MSG_NOSIGNAL) != length)
        return NULL;

    char *answer, *line = NULL;
    size_t answer_size, capacity = 0;
    FILE *out = allocated(open_memstream(&answer, &answer_size));
    bool begun = false, ended = false;
    while (!ended && getline(&line, &capacity, binary->answers) > 0) {
        ended = begun && strcmp(line, END_MARK) == 0;
        if (begun && !ended)
            fputs(line, out);
        begun |= strcmp(line, repeated) == 0;
    }
    free(line);
    fclose(out);
    if (ended)
        return answer;
    free(answer);
    return NULL;
}

/* Takes "FILE:LINE" from the answer. A line feed in the file's name does not end it. */
static char *take_place(char **answer)
{
    char *place = *answer;
    for (char *end = place; (end = strchr(end, '\n')); end++) {
        char *note = memmem(place, end - place, " (discriminator ", 16), *last = note ? note : end;
        char *digits = last;
        while (digits > place && (isdigit((unsigned char)digits[-1]) || digits[-1] == '?'))
            digits--;
        if (digits > place && digits < last && digits[-1] == ':') {
            *last = '\0';
            *answer = end + 1;
            return place;
        }
    }
    return NULL;
}

static bool is_fortran(const char *place)
{
    const char *suffix = strrchr(place, '.');
    return suffix && tolower((unsigned char)suffix[1]) == 'f';
}

/* Undoes in place what compilers other than C++'s do to a name. */
static const char *readable(char *function, bool fortran)
{
    if (fortran && strcmp(function, "MAIN__") == 0)
        return "the main program";
    char *separator = fortran && strncmp(function, "__", 2) == 0 ? strstr(function, "_MOD_") : NULL;
    /* Such as step.constprop.0, or inner.1 for a contained procedure */
    char *suffix = strchr(separator ? separator : function, '.');
    if (suffix && suffix > function && !strchr(function, '('))
        *suffix = '\0';

    size_t length = strlen(function);
    if (separator) {
        separator[0] = separator[1] = ':';
        memmove(separator + 2, separator + 5, strlen(separator + 5) + 1);
        return function + 2;
    }
    if (fortran && length > 1 && function[length - 1] == '_')
        function[length - 1] = '\0';
    return function;
}

/* The library's own code may be inlined at the innermost address. */
static bool is_ours(const char *place)
{
    static const char *const files[] = {"shmem*_generics.h:*", "shmemx_mpi_routines.h:*",
                                        "shmem.f90:*", "shmemx.f90:*", "shmemx_mpi.f90:*"};
    for (size_t i = 0; i < sizeof files / sizeof *files; i++)
        if (fnmatch(files[i], basename(place), 0) == 0)
            return true;
    return false;
}

static void add_line(FILE *out, char *line)
{
    fprintf(out, "%s%s", ftell(out) > 0 ? "\n" : "", line);
    free(line);
}

/* Adds a line for each function at the return address. Returns whether main is among them. */
static bool describe(FILE *out, struct binary *binary, uint64_t return_address)
{
    if (!binary->obstacle && !binary->answers)
        binary->obstacle = why_unusable(binary);
    if (!binary->obstacle && !binary->answers)
        binary->obstacle = start_addr2line(binary);

    char *answer = NULL;
    /* The return address itself may belong to the next line. Only the second answer counts: in its
     * first, addr2line names an inlined function without a linkage name after the outer one. */
    for (int i = 0; i < 2 && !binary->obstacle; i++) {
        free(answer);
        if (!(answer = ask(binary, return_address - 1)))
            binary->obstacle = "addr2line cannot read the file";
    }

    bool has_line = false, is_main = false;
    for (char *rest = answer; rest && *rest;) {
        char *function = strsep(&rest, "\n"), *place = rest ? take_place(&rest) : NULL;
        is_main = strcmp(function, "main") == 0;
        const char *line = place ? strrchr(place, ':') + 1 : "?";
        if (*line < '1' || *line > '9')
            continue;
        has_line = true;
        /* gfortran's main only calls the main program. */
        if (ftell(out) == 0 ? !is_ours(place) : !(is_main && is_fortran(place)))
            add_line(out, printable("%s, in %s", place, readable(function, is_fortran(place))));
    }
    free(answer);
    if (!has_line)
        add_line(out, printable("%s+%#" PRIx64 " (%s)", binary->path, return_address,
                                binary->obstacle ? binary->obstacle
                                                 : "compile with -g to see the line"));
    return is_main;
}

/* From here outwards a chain only shows how the program or the thread was started. */
static bool is_c_library(const struct binary *binary)
{
    const char *name = basename(binary->path);
    return strncmp(name, "libc.so", 7) == 0 || strncmp(name, "libc-2.", 7) == 0;
}

char *describe_chain(const struct chain *chain)
{
    char *text;
    size_t size;
    FILE *out = allocated(open_memstream(&text, &size));
    for (int i = 0; i < chain->length; i++) {
        struct binary *binary = chain->binaries[i];
        if (!binary)
            add_line(out, printable("an unknown place"));
        else if ((i > 0 && is_c_library(binary)) || describe(out, binary, chain->addresses[i]))
            break;
    }
    fclose(out);
    return allocated(text);
}

void print_chain(const char *lead, const char *text)
{
    printf("  %s at ", lead);
    for (; *text; text++)
        if (*text == '\n')
            fputs("\n       from ", stdout);
        else
            putchar(*text);
    putchar('\n');
}
