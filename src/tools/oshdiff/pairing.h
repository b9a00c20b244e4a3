/* Walks one PE's traces of two runs side by side, and pairs the records of each call. */
#ifndef TOOLS_OSHDIFF_PAIRING_H
#define TOOLS_OSHDIFF_PAIRING_H

#include "tools/oshdiff/run.h"

/* What to compare. Both runs are of one model. */
struct comparison {
    struct run runs[2];
    bool results_only;
    int speakers[2];       /* with results_only: the PEs whose traces speak for the runs */
    const char *team;      /* with results_only: NULL selects the teams of all PEs */
    const char **excluded; /* patterns of routines; ends in NULL */
};

/* All members have the same result, so where only results count, one trace speaks for its run. */
static inline bool is_compared(const struct comparison *comparison, int pe)
{
    return !comparison->results_only || pe == comparison->speakers[0];
}

/* The PE of a run that is compared with this PE of the first. */
static inline int counterpart(const struct comparison *comparison, int run, int pe)
{
    return comparison->results_only ? comparison->speakers[run] : pe;
}

/* What a comparison covered. */
struct coverage {
    uint64_t compared; /* calls */
    uint64_t left_out; /* records of the first run */
    int unfinished[2]; /* traces without an end mark */
};

/* The ways in which two records of one call can disagree, the gravest first. */
enum disagreement { OTHER_ARGUMENTS, OTHER_INPUT, OTHER_RESULT, AGREEMENT };

enum disagreement compare_records(const struct comparison *comparison, const struct call *a,
                                  const struct call *b);

struct pairing {
    const struct comparison *comparison;
    struct pe_trace traces[2];
    struct call calls[2]; /* the current ones */
    struct lookahead *ahead;
    bool first_run_is_over;
    struct call_id checked[2]; /* whose members are known to have files */
    uint64_t left_out;
};

/* Which runs made the current call. The first two index calls and traces. */
enum made_by { FIRST_RUN, SECOND_RUN, BOTH_RUNS, NEITHER_RUN };

void pairing_open(struct pairing *pairing, const struct comparison *comparison, int pe);
/* Gives the first run's calls in order, and then those that only the second made. */
enum made_by pairing_next(struct pairing *pairing);
/* How many of the second run's calls were passed in the search for a partner, and still lack one.
 */
uint32_t calls_waiting(const struct pairing *pairing);
/* Gives a call that only the second run made, before the current one, if there is any. */
bool pairing_passed_a_call(struct pairing *pairing, struct call *call);
/* Adds to the coverage, unless that is NULL. */
void pairing_close(struct pairing *pairing, struct coverage *coverage);

#endif
