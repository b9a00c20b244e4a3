/* Exact sums of arrays that are spread over several processes. Each makes estimates of its parts,
 * which are merged by the fold of TYPE_ESTIMATE. Those decide most sums, and the same ones
 * everywhere. For the others, each makes accumulators, which are merged by the fold of TYPE_ACCUM.
 *
 * Everything here needs the default floating-point controls. Only the arrays may be on a GPU. */
#ifndef SUMMARY_EXACT_H
#define SUMMARY_EXACT_H

#include "arith/arrays.h"
#include "arith/engine.h"

/* Some of a call's results, by index. */
struct selection {
    uint32_t *indices;
    size_t count;
};

/* A process's parts of the sums. */
struct exact_parts {
    const struct engine *engine; /* for arrays on a GPU */
    const struct arrays *arrays;
    /* NULL at first. A GPU sums all arrays exactly at the speed of its memory, and only once. */
    const struct accum *gpu_sums;
};

void shmemi_estimate_sums(struct exact_parts *parts, struct estimate *estimates);
/* For an elementwise sum of floats or doubles. */
void shmemi_estimate_each(enum elem_type type, struct estimate *estimates, const void *values,
                          size_t count);

/* For estimates that have been merged from up to ESTIMATE_MOST_PARTS parts. Sets the results that
 * they decide, and lists the others in room for count indices. */
struct selection shmemi_decide_sums(enum elem_type type, void *results,
                                    const struct estimate *estimates, size_t count, int parts,
                                    uint32_t *room);

/* Adds one of the arrays, which are in host memory. */
void shmemi_accumulate(struct accum *accum, const struct arrays *arrays, size_t index);

/* accums[i] is for the i-th of the selection. */
void shmemi_accumulate_sums(struct exact_parts *parts, struct accum *accums,
                            struct selection selection);
void shmemi_round_sums(enum elem_type type, void *results, const struct accum *accums,
                       struct selection selection);

#endif
