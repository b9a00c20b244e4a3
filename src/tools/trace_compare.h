/* Finds the first reduction in which two runs differ. Memory does not grow with the traces. */
#ifndef TOOLS_TRACE_COMPARE_H
#define TOOLS_TRACE_COMPARE_H

#include "tools/trace_run.h"

struct comparison {
    struct run runs[2];
    bool results_only;
    const char *team;      /* with results_only: NULL selects the teams of all PEs */
    const char **excluded; /* patterns of routines; ends in NULL */
};

struct outcome {
    bool differs;
    struct call call; /* that differs, as one of the runs has it */
    int pes[2];       /* in whose traces it was met */
    uint64_t calls_compared, calls_left_out;
    int unfinished[2]; /* traces without an end mark */
};

/* The ways in which two records of one call can disagree, the gravest first. */
enum disagreement { OTHER_ARGUMENTS, OTHER_INPUT, OTHER_RESULT, AGREEMENT };

enum disagreement compare_records(const struct comparison *comparison, const struct call *a,
                                  const struct call *b);
struct outcome compare_runs(const struct comparison *comparison);

static inline int call_member(const struct call *call, int index)
{
    return call->team_start + index * call->team_stride;
}

#endif
