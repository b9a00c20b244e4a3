/* The traces of one run. Any trouble in reading them ends the program with STATUS_TROUBLE. */
#ifndef TOOLS_TRACE_RUN_H
#define TOOLS_TRACE_RUN_H

#include "tools/trace_reader.h"

enum { STATUS_SAME, STATUS_DIFFERENT, STATUS_TROUBLE };

struct run {
    const char *directory;
    int npes;
};

struct pe_trace {
    char path[PATH_MAX + 32];
    struct trace_reader reader;
};

/* What one PE's trace holds about a call. */
struct sighting {
    bool found;
    bool finished; /* if not found: the trace has its end mark */
    struct call call;
    struct object_file object; /* if call.object >= 0 */
    char path[PATH_MAX + 32];
};

struct run run_open(const char *directory);

void pe_trace_open(struct pe_trace *trace, const struct run *run, int pe);
bool pe_trace_next(struct pe_trace *trace, struct call *call);
void pe_trace_close(struct pe_trace *trace);

/* Orders calls by what identifies them in any run. Returns 0 for the same call. */
int call_compare(const struct call *a, const struct call *b);

void run_find(const struct run *run, int pe, const struct call *wanted, struct sighting *sighting);

/* The lowest PE that has traced a call on the team. */
int run_first_member(const struct run *run, const char *team);

#endif
