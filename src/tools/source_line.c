#include "tools/source_line.h"

#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static void read_build_id(int fd, char id[TRACE_BUILD_ID_SIZE])
{
    Elf64_Ehdr header;
    if (pread(fd, &header, sizeof header, 0) != sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return;
    for (size_t i = 0; i < header.e_phnum; i++) {
        Elf64_Phdr segment;
        unsigned char notes[4096];
        if (pread(fd, &segment, sizeof segment, header.e_phoff + i * sizeof segment) !=
            sizeof segment)
            return;
        if (segment.p_type != PT_NOTE)
            continue;
        size_t wanted = segment.p_filesz < sizeof notes ? segment.p_filesz : sizeof notes;
        ssize_t size = pread(fd, notes, wanted, segment.p_offset);
        if (size > 0)
            trace_build_id(notes, size, segment.p_align, id);
    }
}

/* Returns why the file cannot vouch for the trace's addresses, or NULL. */
static const char *why_unusable(const struct object_file *object)
{
    struct stat status;
    if (stat(object->path, &status) != 0 || !S_ISREG(status.st_mode))
        return "the file is not here";
    int fd = open(object->path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return "the file cannot be read";
    char id[TRACE_BUILD_ID_SIZE] = "-";
    read_build_id(fd, id);
    close(fd);
    return strcmp(id, object->build_id) == 0 ? NULL : "rebuilt since the run";
}

/* Fills output with the function's name and the place, a line each. */
static bool run_addr2line(const char *path, uint64_t address, char *output, size_t size)
{
    char hexadecimal[24];
    snprintf(hexadecimal, sizeof hexadecimal, "%#" PRIx64, address);
    char *const arguments[] = {"addr2line", "-fC", "-e", (char *)path, hexadecimal, NULL};

    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    pid_t child;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    bool started = posix_spawnp(&child, arguments[0], &actions, NULL, arguments, environ) == 0;
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);

    size_t length = 0;
    for (ssize_t n; (n = read(ends[0], output + length, size - 1 - length)) > 0;)
        length += n;
    output[length] = '\0';
    close(ends[0]);
    if (started)
        waitpid(child, NULL, 0);
    return started;
}

/* Returns why there is no line, or NULL. */
static const char *describe_line(const char *path, uint64_t address, char *text, size_t size)
{
    char output[2 * PATH_MAX];
    if (!run_addr2line(path, address, output, sizeof output))
        return "install binutils to see the line";

    char *rest = output;
    const char *function = strsep(&rest, "\n");
    char *place = strsep(&rest, "\n");
    char *colon = place ? strrchr(place, ':') : NULL;
    if (!colon || colon[1] < '1' || colon[1] > '9')
        return "compile with -g to see the line";
    colon[strcspn(colon, " ")] = '\0'; /* a discriminator may follow */
    snprintf(text, size, "%s, in %s", place, function);
    return NULL;
}

void describe_site(const struct object_file *object, uint64_t return_address, char *text,
                   size_t size)
{
    const char *obstacle = why_unusable(object);
    /* The return address itself may belong to the next line. */
    if (!obstacle)
        obstacle = describe_line(object->path, return_address - 1, text, size);
    if (obstacle)
        snprintf(text, size, "%s+%#" PRIx64 " (%s)", object->path, return_address, obstacle);
}
