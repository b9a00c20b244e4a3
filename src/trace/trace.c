/* Each record is one unbuffered write, so a crash loses none that is whole. */
#include "trace/trace.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* Guards every struct trace. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* Only the first failure is kept, so its text stays as it is while other threads read it. */
static int fail_with_remedy(struct trace *trace, const char *action, const char *path, int code,
                            const char *remedy)
{
    /* The cause must fit in a message, however long the path is. */
    if (!trace->error[0])
        snprintf(trace->error, sizeof trace->error, "SHMEM_REDUCE_TRACE: cannot %s %.500s: %s; %s",
                 action, path, strerror(code), remedy);
    return -1;
}

static int fail(struct trace *trace, const char *action, const char *path, int code)
{
    const char *remedy = "name a directory that can be written";
    if (code == EEXIST)
        remedy = "a trace is never overwritten, so name a new directory or remove the old one";
    else if (code == ENOSPC || code == EDQUOT || code == EFBIG)
        remedy = "free some space or name a directory elsewhere";
    else if (code == ENOMEM)
        remedy = "free some, or raise ulimit -v";
    return fail_with_remedy(trace, action, path, code, remedy);
}

/* A torn or missing record can be read past only if it is the last. */
static int give_up(struct trace *trace, int status)
{
    close(trace->fd);
    trace->is_open = false;
    return status;
}

/* The line has room for the longest record. */
PRINTF_LIKE(2) static void add_text(struct trace *trace, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    trace->length += vsnprintf(trace->line + trace->length, sizeof trace->line - trace->length,
                               format, arguments);
    va_end(arguments);
}

static void add_hex(struct trace *trace, const char *label, uint128 bits, int digits)
{
    char *out = stpcpy(trace->line + trace->length, label);
    for (int i = digits - 1; i >= 0; i--, bits >>= 4)
        out[i] = "0123456789abcdef"[bits & 15];
    trace->length = (size_t)(out + digits - trace->line);
}

static int end_line(struct trace *trace)
{
    add_hex(trace, " check=", trace_check(trace->line, trace->length, trace->records++), 8);
    trace->line[trace->length] = '\n';
    const size_t length = trace->length + 1;
    trace->length = 0;
    if (!trace->is_open)
        return fail(trace, "write", trace->path, EBADF);

    /* A write past this limit would raise SIGXFSZ, whose handling is the program's. */
    struct rlimit limit;
    trace->bytes += length;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && trace->bytes > limit.rlim_cur)
        return give_up(trace,
                       fail_with_remedy(trace, "write", trace->path, EFBIG, "raise ulimit -f"));

    for (size_t done = 0; done < length;) {
        ssize_t written = write(trace->fd, trace->line + done, length - done);
        if (written >= 0)
            done += written;
        else if (errno != EINTR)
            return give_up(trace, fail(trace, "write", trace->path, errno));
    }
    return 0;
}

static int make_directories(struct trace *trace, const char *directory)
{
    char path[PATH_MAX];
    size_t length = strlen(directory);
    if (length >= sizeof path)
        return fail(trace, "create", directory, ENAMETOOLONG);
    for (size_t end = 1; end <= length; end++) {
        if (end < length && directory[end] != '/')
            continue;
        memcpy(path, directory, end);
        path[end] = '\0';
        if (mkdir(path, 0777) != 0 && errno != EEXIST)
            return fail(trace, "create", path, errno);
    }
    return 0;
}

static int open_file(struct trace *trace, int flags)
{
    trace->fd = open(trace->path, O_WRONLY | O_APPEND | O_CLOEXEC | flags, 0666);
    if (trace->fd < 0)
        return fail(trace, flags & O_CREAT ? "create" : "continue", trace->path, errno);
    trace->is_open = true;
    return 0;
}

static int start(struct trace *trace, const char *directory, const char *stem, int pe, int npes)
{
    char absolute[PATH_MAX];
    trace->owner = 0;
    if (make_directories(trace, directory) != 0)
        return -1;
    if (!realpath(directory, absolute))
        return fail(trace, "open", directory, errno);
    snprintf(trace->path, sizeof trace->path, "%s/%s-%d.trace", absolute, stem, pe);
    if (open_file(trace, O_CREAT | O_EXCL) != 0)
        return -1;

    snprintf(trace->directory, sizeof trace->directory, "%s", directory);
    trace->owner = getpid();
    trace->records = trace->bytes = 0;
    trace->nobjects = 0;
    add_text(trace, TRACE_MAGIC " version=%d pe=%d npes=%d", TRACE_VERSION, pe, npes);
    return end_line(trace);
}

int shmemi_trace_open(struct trace *trace, const char *directory, const char *stem, int pe,
                      int npes)
{
    const int saved_errno = errno;
    pthread_mutex_lock(&lock);
    trace->error[0] = '\0';
    bool continues = trace->owner == getpid() && strcmp(trace->directory, directory) == 0;
    int status = continues ? open_file(trace, 0) : start(trace, directory, stem, pe, npes);
    pthread_mutex_unlock(&lock);
    errno = saved_errno;
    return status;
}

static int write_object(struct trace *trace, const struct caller *caller)
{
    static char path[PATH_MAX];
    const bool is_executable = !caller->path[0];
    if (!realpath(is_executable ? "/proc/self/exe" : caller->path, path))
        snprintf(path, sizeof path, "%s", is_executable ? program_invocation_name : caller->path);

    trace->objects[trace->nobjects] = caller->object;
    add_text(trace, "object id=%d build=%s path=", trace->nobjects++, caller->object.build_id);
    for (const unsigned char *in = (const unsigned char *)path; *in; in++)
        add_text(trace, *in <= ' ' || *in > '~' || *in == '%' ? "%%%02x" : "%c", *in);
    return end_line(trace);
}

/* Finds each caller's object, or -1, and describes it at its first use. */
static int number_objects(struct trace *trace, const struct callers *callers, int *ids)
{
    for (int i = 0; i < callers->count; i++) {
        const struct caller *caller = &callers->at[i];
        int id = 0;
        while (id < trace->nobjects &&
               (trace->objects[id].bias != caller->object.bias ||
                strcmp(trace->objects[id].build_id, caller->object.build_id) != 0))
            id++;
        ids[i] = caller->path && id < TRACE_MAX_OBJECTS ? id : -1;
        if (caller->path && ids[i] == trace->nobjects && write_object(trace, caller) != 0)
            return -1;
    }
    return 0;
}

static void add_callers(struct trace *trace, const struct callers *callers, const int *ids)
{
    for (int i = 0; i < callers->count; i++) {
        const struct caller *caller = &callers->at[i];
        const char *label = i ? "," : " callers=";
        if (ids[i] < 0)
            add_text(trace, "%s-", label);
        else
            add_text(trace, "%s%d+%" PRIxPTR, label, ids[i], caller->address - caller->object.bias);
    }
}

static void add_data(struct trace *trace, const struct trace_data *data)
{
    const struct real_row *row = real_row_of(data->format);
    add_hex(trace, " input=", data->input_digest, 16);
    add_hex(trace, " result=", data->result_digest, 16);
    add_text(trace, " format=%s reals=%zu values=%s", row->name, data->reals,
             data->reals ? "" : "-");
    for (size_t i = 0; i < min_size(data->reals, TRACE_MAX_VALUES); i++)
        add_hex(trace, i ? "," : "", data->values[i], row->hex_digits);
    if (data->reals <= TRACE_MAX_VALUES)
        return;
    add_hex(trace, " least=", data->least, row->hex_digits);
    add_hex(trace, " greatest=", data->greatest, row->hex_digits);
    add_text(trace, " nans=%zu", data->nans);
    add_hex(trace, " ordinals=", data->ordinals, 16);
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

static int write_call(struct trace *trace, const struct trace_record *record,
                      const struct callers *callers)
{
    const struct trace_members *members = &record->members;
    char team[TRACE_NAME_SIZE], routine[TRACE_NAME_SIZE];
    int ids[TRACE_MAX_CALLERS];
    if (record->data->lacks_memory && trace->is_open)
        return give_up(trace, fail(trace, "copy GPU memory for", trace->path, ENOMEM));
    if (number_objects(trace, callers, ids) != 0)
        return -1;

    shorten(record->team, team);
    shorten(record->routine, routine);
    if (members->is_irregular)
        add_text(trace, "call team=%s members=-", team);
    else
        add_text(trace, "call team=%s members=%d:%d", team, members->start, members->stride);
    add_text(trace, ":%d seq=%" PRIu64 " routine=%s count=%zu mode=%s", members->size,
             record->sequence, routine, record->data->count, reduce_mode_name(record->mode));
    add_callers(trace, callers, ids);
    add_data(trace, record->data);
    return end_line(trace);
}

int shmemi_trace_write(struct trace *trace, const struct trace_record *record)
{
    const int saved_errno = errno;
    /* The loader takes a lock of its own, so ask it before taking ours. */
    struct callers callers;
    shmemi_find_callers(&callers, record->call_site, record->binding);
    pthread_mutex_lock(&lock);
    int status = write_call(trace, record, &callers);
    pthread_mutex_unlock(&lock);
    errno = saved_errno;
    return status;
}

int shmemi_trace_close(struct trace *trace)
{
    int status = 0;
    pthread_mutex_lock(&lock);
    if (trace->is_open && trace->owner == getpid()) {
        add_text(trace, "end");
        status = end_line(trace);
    }
    /* A network file system may report a full disk only now. */
    if (trace->is_open && close(trace->fd) != 0)
        status = fail(trace, "write", trace->path, errno);
    trace->is_open = false;
    pthread_mutex_unlock(&lock);
    return status;
}
