/* Writes a PE's trace. Each record is one unbuffered write, so a crash loses none that is whole. */
#include "trace/trace.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "trace/format.h"

/* A loaded executable or shared library that holds a call site. */
struct object {
    uintptr_t bias; /* added by the loader to the addresses in the file */
    char build_id[TRACE_BUILD_ID_SIZE];
};

struct site {
    uintptr_t address;
    struct object object;
    const char *path; /* empty for the executable; NULL if no object holds the address */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct { /* all guarded by lock */
    bool open;
    int fd;
    pid_t owner; /* a forked child must not write the parent's end mark */
    char directory[PATH_MAX];
    char path[PATH_MAX + 32]; /* absolute, since the program may change directory */
    uint64_t records, bytes;
    int nobjects;
    struct object objects[TRACE_MAX_OBJECTS];
    char line[TRACE_LINE_SIZE];
    char error[PATH_MAX + 256];
} trace;

static int fail_with_remedy(const char *action, const char *path, int code, const char *remedy)
{
    /* The cause must fit in a message, however long the path is. */
    snprintf(trace.error, sizeof trace.error, "SHMEM_REDUCE_TRACE: cannot %s %.500s: %s; %s",
             action, path, strerror(code), remedy);
    return -1;
}

static int fail(const char *action, const char *path, int code)
{
    const char *remedy = "name a directory that can be written";
    if (code == EEXIST)
        remedy = "a trace is never overwritten, so name a new directory or remove the old one";
    else if (code == ENOSPC || code == EDQUOT || code == EFBIG)
        remedy = "free some space or name a directory elsewhere";
    return fail_with_remedy(action, path, code, remedy);
}

/* A torn or missing record can be read past only if it is the last. */
static int give_up(int status)
{
    close(trace.fd);
    trace.open = false;
    return status;
}

__attribute__((format(printf, 1, 2))) static int write_line(const char *format, ...)
{
    if (!trace.open)
        return fail("write", trace.path, EBADF);

    va_list arguments;
    va_start(arguments, format);
    size_t length = vsnprintf(trace.line, sizeof trace.line, format, arguments);
    va_end(arguments);
    length += snprintf(trace.line + length, sizeof trace.line - length, " check=%08" PRIx32 "\n",
                       trace_check(trace.line, length, trace.records++));

    /* A write past this limit would raise SIGXFSZ, whose handling is the program's. */
    struct rlimit limit;
    trace.bytes += length;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && trace.bytes > limit.rlim_cur)
        return give_up(fail_with_remedy("write", trace.path, EFBIG, "raise ulimit -f"));

    for (size_t done = 0; done < length;) {
        ssize_t written = write(trace.fd, trace.line + done, length - done);
        if (written >= 0)
            done += written;
        else if (errno != EINTR)
            return give_up(fail("write", trace.path, errno));
    }
    return 0;
}

static int make_directories(const char *directory)
{
    char path[PATH_MAX];
    size_t length = strlen(directory);
    if (length >= sizeof path)
        return fail("create", directory, ENAMETOOLONG);
    for (size_t end = 1; end <= length; end++) {
        if (end < length && directory[end] != '/')
            continue;
        memcpy(path, directory, end);
        path[end] = '\0';
        if (mkdir(path, 0777) != 0 && errno != EEXIST)
            return fail("create", path, errno);
    }
    return 0;
}

static int open_file(int flags)
{
    trace.fd = open(trace.path, O_WRONLY | O_APPEND | O_CLOEXEC | flags, 0666);
    if (trace.fd < 0)
        return fail(flags & O_CREAT ? "create" : "continue", trace.path, errno);
    trace.open = true;
    return 0;
}

static int start(const char *directory, int pe, int npes)
{
    char absolute[PATH_MAX];
    trace.owner = 0;
    if (make_directories(directory) != 0)
        return -1;
    if (!realpath(directory, absolute))
        return fail("open", directory, errno);
    snprintf(trace.path, sizeof trace.path, TRACE_FILE_PATTERN, absolute, pe);
    if (open_file(O_CREAT | O_EXCL) != 0)
        return -1;

    snprintf(trace.directory, sizeof trace.directory, "%s", directory);
    trace.owner = getpid();
    trace.records = trace.bytes = 0;
    trace.nobjects = 0;
    return write_line(TRACE_MAGIC " version=%d pe=%d npes=%d", TRACE_VERSION, pe, npes);
}

int shmemi_trace_open(const char *directory, int pe, int npes)
{
    pthread_mutex_lock(&lock);
    bool continues = trace.owner == getpid() && strcmp(trace.directory, directory) == 0;
    int status = continues ? open_file(0) : start(directory, pe, npes);
    pthread_mutex_unlock(&lock);
    return status;
}

static int match_object(struct dl_phdr_info *info, size_t size, void *argument)
{
    (void)size;
    struct site *site = argument;
    const Elf64_Phdr *end = info->dlpi_phdr + info->dlpi_phnum;
    for (const Elf64_Phdr *segment = info->dlpi_phdr; segment < end; segment++)
        if (segment->p_type == PT_LOAD &&
            site->address - (info->dlpi_addr + segment->p_vaddr) < segment->p_memsz)
            site->path = info->dlpi_name;
    if (!site->path)
        return 0;

    site->object.bias = info->dlpi_addr;
    for (const Elf64_Phdr *segment = info->dlpi_phdr; segment < end; segment++)
        if (segment->p_type == PT_NOTE)
            trace_build_id((const unsigned char *)(info->dlpi_addr + segment->p_vaddr),
                           segment->p_memsz, segment->p_align, site->object.build_id);
    return 1;
}

static int write_object(const struct site *site)
{
    static char path[PATH_MAX], escaped[3 * PATH_MAX];
    if (!realpath(site->path[0] ? site->path : "/proc/self/exe", path))
        snprintf(path, sizeof path, "%s", site->path[0] ? site->path : program_invocation_name);

    char *out = escaped;
    for (const unsigned char *in = (const unsigned char *)path; *in; in++)
        out += snprintf(out, 4, *in <= ' ' || *in > '~' || *in == '%' ? "%%%02x" : "%c", *in);
    *out = '\0';

    trace.objects[trace.nobjects] = site->object;
    return write_line("object id=%d build=%s path=%s", trace.nobjects++, site->object.build_id,
                      escaped);
}

/* Fills text with "OBJECT+ADDRESS", or "-", and describes the object at its first use. */
static int name_site(const struct site *site, char *text, size_t size)
{
    int id = 0;
    while (id < trace.nobjects && (trace.objects[id].bias != site->object.bias ||
                                   strcmp(trace.objects[id].build_id, site->object.build_id) != 0))
        id++;
    if (!site->path || id == TRACE_MAX_OBJECTS) {
        snprintf(text, size, "-");
        return 0;
    }
    snprintf(text, size, "%d+%" PRIxPTR, id, site->address - site->object.bias);
    return id < trace.nobjects ? 0 : write_object(site);
}

/* Each split lengthens a team's name, so the tail of a long one gives way to a digest. */
static void shorten(const char *name, char text[TRACE_NAME_SIZE])
{
    size_t length = strlen(name);
    if (length < TRACE_NAME_SIZE)
        memcpy(text, name, length + 1);
    else
        snprintf(text, TRACE_NAME_SIZE, "%.64s~%016" PRIx64, name, XXH64(name, length, 0));
}

int shmemi_trace_write(const struct trace_record *record)
{
    static const char *const modes[] = {"fast", "ordered", "exact"};
    char team[TRACE_NAME_SIZE], routine[TRACE_NAME_SIZE], site_name[32];
    shorten(record->team, team);
    shorten(record->routine, routine);

    /* The loader takes a lock of its own, so ask it before taking ours. */
    struct site site = {.address = (uintptr_t)record->call_site, .object.build_id = "-"};
    dl_iterate_phdr(match_object, &site);

    pthread_mutex_lock(&lock);
    int status = name_site(&site, site_name, sizeof site_name);
    if (status == 0)
        status = write_line("call team=%s members=%d:%d:%d seq=%" PRIu64 " routine=%s count=%zu "
                            "mode=%s site=%s input=%016" PRIx64 " result=%016" PRIx64,
                            team, record->team_start, record->team_stride, record->team_size,
                            record->sequence, routine, record->count, modes[record->mode],
                            site_name, record->input_digest, record->result_digest);
    pthread_mutex_unlock(&lock);
    return status;
}

int shmemi_trace_close(void)
{
    int status = 0;
    pthread_mutex_lock(&lock);
    if (trace.open && trace.owner == getpid())
        status = write_line("end");
    /* A network file system may report a full disk only now. */
    if (trace.open && close(trace.fd) != 0)
        status = fail("write", trace.path, errno);
    trace.open = false;
    pthread_mutex_unlock(&lock);
    return status;
}

const char *shmemi_trace_error(void)
{
    return trace.error;
}
