#include "tools/oshdiff/run.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/oshdiff/text.h"

enum { MAX_REMEMBERED = 256 };

const struct model shmem_model = {"OpenSHMEM", TRACE_PE_STEM, "PE", "team"};
const struct model mpi_model = {"MPI", TRACE_RANK_STEM, "rank", "communicator"};

/* The text lasts until the next call. */
static const char *path_of(const struct run *run, int pe)
{
    static char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s/" FILE_NAME, run->directory, run->model->stem, pe);
    return path;
}

static bool is_read(const struct pe_trace *trace, enum read_status status)
{
    if (status == READ_ERROR)
        trouble("%s:%" PRIu64 ": %s", path_of(trace->run, trace->pe), trace->reader.place.line,
                trace->reader.error);
    return status == READ_OK;
}

static _Noreturn void stop_at_missing_file(const struct run *run, int pe)
{
    trouble("%s is missing, and the run had %d %ss: copy every node's files into one directory",
            path_of(run, pe), run->npes, run->model->member);
}

void pe_trace_open(struct pe_trace *trace, const struct run *run, int pe)
{
    trace->run = run;
    trace->pe = pe;
    trace->exists = false;
    trace->reader = (struct trace_reader){.finished = true};
    if (run->lacks_file && run->lacks_file[pe])
        return;
    const char *path = path_of(run, pe);
    FILE *file = fopen(path, "re");
    if (!file && errno == ENOENT && run->npes > 0)
        stop_at_missing_file(run, pe);
    if (!file)
        trouble("%s: %s", path, strerror(errno));
    setvbuf(file, trace->buffer, _IOFBF, sizeof trace->buffer);

    const struct trace_reader *reader = &trace->reader;
    trace->exists = is_read(trace, trace_reader_open(&trace->reader, file) ? READ_OK : READ_ERROR);
    if (reader->pe != pe || (run->npes != 0 && reader->npes != run->npes))
        trouble("%s:%" PRIu64 ": the trace of %s %d of %d does not belong here", path,
                reader->place.line, run->model->member, reader->pe, reader->npes);
}

bool pe_trace_find(struct pe_trace *trace, const struct call_id *wanted, struct call *call)
{
    return trace->exists && is_read(trace, trace_reader_find(&trace->reader, wanted, call));
}

void pe_trace_reread(struct pe_trace *trace, const struct place *place, struct call *call)
{
    is_read(trace, trace_reader_reread(&trace->reader, place, call));
}

struct chain pe_trace_chain(const struct pe_trace *trace, const struct call *call)
{
    struct chain chain = {.length = call->ncallers};
    for (int i = 0; i < call->ncallers; i++) {
        const struct caller *caller = &call->callers[i];
        if (caller->object >= 0)
            chain.binaries[i] = binary_of(&trace->reader.objects[caller->object]);
        chain.addresses[i] = caller->address;
    }
    return chain;
}

void pe_trace_close(struct pe_trace *trace)
{
    if (trace->exists)
        trace_reader_close(&trace->reader);
}

/* Returns the PE whose trace has this name, or -1. */
static int pe_of_file(const struct model *model, const char *name)
{
    char rebuilt[NAME_MAX + 1];
    long pe = strtol(name + strcspn(name, "0123456789"), NULL, 10);
    if (pe > INT_MAX)
        return -1;
    snprintf(rebuilt, sizeof rebuilt, FILE_NAME, model->stem, (int)pe);
    return strcmp(name, rebuilt) == 0 ? (int)pe : -1;
}

/* Returns -1 if there is none. */
static int first_pe_with_file(const struct run *run)
{
    DIR *listing = opendir(run->directory);
    if (!listing && errno == ENOTDIR)
        trouble("%s is a file: name the directory that holds the traces", run->directory);
    if (!listing)
        trouble("%s: %s", run->directory, strerror(errno));

    int first = -1;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        int pe = pe_of_file(run->model, entry->d_name);
        if (pe >= 0 && (first < 0 || pe < first))
            first = pe;
    }
    closedir(listing);
    return first;
}

struct run run_open(const char *directory, const struct model *model)
{
    struct run run = {.model = model, .directory = directory, .name = printable("%s", directory)};
    run.first_pe = first_pe_with_file(&run);
    if (run.first_pe < 0)
        return run;

    struct pe_trace trace;
    pe_trace_open(&trace, &run, run.first_pe);
    run.npes = trace.reader.npes;
    run.version = trace.reader.version;
    pe_trace_close(&trace);

    for (int pe = 0; pe < run.npes && model == &mpi_model; pe++) {
        if (access(path_of(&run, pe), F_OK) == 0 || errno != ENOENT)
            continue;
        if (!run.lacks_file)
            run.lacks_file = allocated(calloc(run.npes, sizeof *run.lacks_file));
        run.lacks_file[pe] = true;
    }
    return run;
}

void run_require_members(const struct run *run, const struct call_id *id)
{
    for (int i = 0; run->lacks_file && has_known_members(id) && i < id->size; i++)
        if (run->lacks_file[call_member(id, i)])
            stop_at_missing_file(run, call_member(id, i));
}

void run_remember(struct run *run, const struct pe_trace *trace, const struct call *call)
{
    if (!run->remembered)
        run->remembered = allocated(calloc(MAX_REMEMBERED, sizeof *run->remembered));
    if (run->nremembered < MAX_REMEMBERED)
        run->remembered[run->nremembered++] = (struct sighting){
            .pe = trace->pe, .found = true, .call = *call, .chain = pe_trace_chain(trace, call)};
}

void run_find(const struct run *run, int pe, const struct call_id *wanted,
              struct sighting *sighting)
{
    for (int i = 0; i < run->nremembered; i++)
        if (run->remembered[i].pe == pe && is_same_call(&run->remembered[i].call.id, wanted)) {
            *sighting = run->remembered[i];
            return;
        }

    struct pe_trace trace;
    pe_trace_open(&trace, run, pe);
    sighting->pe = pe;
    sighting->found = pe_trace_find(&trace, wanted, &sighting->call);
    sighting->finished = trace.reader.finished;
    if (sighting->found)
        sighting->chain = pe_trace_chain(&trace, &sighting->call);
    pe_trace_close(&trace);
}

int run_first_member(const struct run *run, const char *team)
{
    for (int pe = 0; pe < run->npes; pe++) {
        struct pe_trace trace;
        struct call call;
        bool found = false;
        pe_trace_open(&trace, run, pe);
        while (!found && pe_trace_find(&trace, NULL, &call))
            found = strcmp(call.id.team, team) == 0;
        pe_trace_close(&trace);
        if (found)
            return pe;
    }
    return -1;
}
