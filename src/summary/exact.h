/* Exact sums of arrays that are spread over several processes. Each makes estimates of its parts,
 * which are merged by the fold of TYPE_ESTIMATE. Those decide most sums, and the same ones
 * everywhere. For the others, each makes accumulators, which are merged by the fold of TYPE_ACCUM.
 *
 * All needs the default floating-point controls. Only the arrays may be the engine's own memory. */
#ifndef SUMMARY_EXACT_H
#define SUMMARY_EXACT_H

#include "arith/engine.h"
#include "kernel/arrays.h"

/* Some of a call's results, by index. */
struct selection {
    uint32_t *indices;
    size_t count;
};

void shmemi_estimate_sums(const struct engine *engine, struct estimate *estimates,
                          const struct arrays *arrays);
/* For an elementwise sum of floats or doubles. */
void shmemi_estimate_each(enum elem_type type, struct estimate *estimates, const void *values,
                          size_t count);

/* For estimates that have been merged from up to ESTIMATE_MOST_PARTS parts. Sets the results that
 * they decide, and lists the others in room for count indices. */
struct selection shmemi_decide_sums(enum elem_type type, void *results,
                                    const struct estimate *estimates, size_t count, int parts,
                                    uint32_t *room);

/* Adds one of the arrays. */
void shmemi_accumulate(const struct engine *engine, struct accum *accum,
                       const struct arrays *arrays, size_t index);

/* accums[i] is for the i-th of the selection. */
void shmemi_accumulate_sums(const struct engine *engine, struct accum *accums,
                            const struct arrays *arrays, struct selection selection);
void shmemi_round_sums(enum elem_type type, void *results, const struct accum *accums,
                       struct selection selection);

#endif
