#include "tools/trace_run.h"

#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

static _Noreturn void stop_at_damage(const struct pe_trace *trace)
{
    errx(STATUS_TROUBLE, "%s:%" PRIu64 ": %s", trace->path, trace->reader.line,
         trace->reader.error);
}

void pe_trace_open(struct pe_trace *trace, const struct run *run, int pe)
{
    snprintf(trace->path, sizeof trace->path, TRACE_FILE_PATTERN, run->directory, pe);
    FILE *file = fopen(trace->path, "re");
    if (!file && errno == ENOENT && pe == 0)
        errx(STATUS_TROUBLE, "%s is missing: name a directory that SHMEM_REDUCE_TRACE has filled",
             trace->path);
    if (!file && errno == ENOENT)
        errx(STATUS_TROUBLE,
             "%s is missing, and the run had %d PEs: copy every node's files into one directory",
             trace->path, run->npes);
    if (!file)
        err(STATUS_TROUBLE, "%s", trace->path);

    const struct trace_reader *reader = &trace->reader;
    if (!trace_reader_open(&trace->reader, file))
        stop_at_damage(trace);
    if (reader->pe != pe || (run->npes != 0 && reader->npes != run->npes))
        errx(STATUS_TROUBLE, "%s:%" PRIu64 ": the trace of PE %d of %d does not belong here",
             trace->path, reader->line, reader->pe, reader->npes);
}

bool pe_trace_next(struct pe_trace *trace, struct call *call)
{
    enum read_status status = trace_reader_next(&trace->reader, call);
    if (status == READ_ERROR)
        stop_at_damage(trace);
    return status == READ_OK;
}

void pe_trace_close(struct pe_trace *trace)
{
    trace_reader_close(&trace->reader);
}

struct run run_open(const char *directory)
{
    struct stat status;
    if (stat(directory, &status) != 0)
        err(STATUS_TROUBLE, "%s", directory);
    if (!S_ISDIR(status.st_mode))
        errx(STATUS_TROUBLE, "%s is a file: name the directory that holds the traces", directory);

    struct run run = {.directory = directory};
    struct pe_trace trace;
    pe_trace_open(&trace, &run, 0);
    run.npes = trace.reader.npes;
    pe_trace_close(&trace);
    return run;
}

int call_compare(const struct call *a, const struct call *b)
{
    if (a->sequence != b->sequence)
        return a->sequence < b->sequence ? -1 : 1;
    if (a->epoch != b->epoch)
        return a->epoch < b->epoch ? -1 : 1;
    return strcmp(a->team, b->team);
}

void run_find(const struct run *run, int pe, const struct call *wanted, struct sighting *sighting)
{
    struct pe_trace trace;
    pe_trace_open(&trace, run, pe);
    do
        sighting->found = pe_trace_next(&trace, &sighting->call);
    while (sighting->found && call_compare(&sighting->call, wanted) != 0);

    if (sighting->found && sighting->call.object >= 0)
        sighting->object = trace.reader.objects[sighting->call.object];
    sighting->finished = trace.reader.finished;
    memcpy(sighting->path, trace.path, sizeof trace.path);
    pe_trace_close(&trace);
}

int run_first_member(const struct run *run, const char *team)
{
    for (int pe = 0; pe < run->npes; pe++) {
        struct pe_trace trace;
        struct call call;
        bool found = false;
        pe_trace_open(&trace, run, pe);
        while (!found && pe_trace_next(&trace, &call))
            found = strcmp(call.team, team) == 0;
        pe_trace_close(&trace);
        if (found)
            return pe;
    }
    errx(STATUS_TROUBLE, "%s holds no reduction on a team named %s", run->directory, team);
}
