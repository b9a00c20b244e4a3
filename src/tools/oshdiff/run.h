/* The traces of one run. Any trouble in reading them ends the program with STATUS_TROUBLE. */
#ifndef TOOLS_OSHDIFF_RUN_H
#define TOOLS_OSHDIFF_RUN_H

#include "tools/oshdiff/source_line.h"

#define FILE_NAME "%s-%d.trace" /* takes a model's stem and a PE */

/* OpenSHMEM and MPI each have files and words of their own. In this code, a PE may be a rank. */
struct model {
    const char *name, *stem, *member, *team;
};

extern const struct model shmem_model, mpi_model;

struct run {
    const struct model *model;
    const char *directory;
    char *name;   /* the directory, printable */
    int npes;     /* 0 if the directory has no file of this model */
    int first_pe; /* that has a file */
    int version;
    bool *lacks_file; /* for each PE, or NULL if none does: an idle rank writes none */
    struct sighting *remembered;
    int nremembered;
};

struct pe_trace {
    const struct run *run;
    int pe;
    bool exists;
    struct trace_reader reader;
    char buffer[1 << 16]; /* stdio's own takes a system call for every few records */
};

/* What one PE's trace holds about a call. */
struct sighting {
    int pe;
    bool found;
    bool finished; /* if not found: the trace has its end mark */
    struct call call;
    struct chain chain;
};

struct run run_open(const char *directory, const struct model *model);

void pe_trace_open(struct pe_trace *trace, const struct run *run, int pe);
/* Goes on to the wanted call, or to the next if that is NULL. */
bool pe_trace_find(struct pe_trace *trace, const struct call_id *wanted, struct call *call);
void pe_trace_reread(struct pe_trace *trace, const struct place *place, struct call *call);
struct chain pe_trace_chain(const struct pe_trace *trace, const struct call *call);
void pe_trace_close(struct pe_trace *trace);

/* Stops if one of the call's members has no file, and so would be compared with nothing. */
void run_require_members(const struct run *run, const struct call_id *id);

void run_find(const struct run *run, int pe, const struct call_id *wanted,
              struct sighting *sighting);
/* Spares run_find the search for this call, as long as there is room. */
void run_remember(struct run *run, const struct pe_trace *trace, const struct call *call);

/* The lowest PE that has traced a call on the team, or -1. */
int run_first_member(const struct run *run, const char *team);

#endif
