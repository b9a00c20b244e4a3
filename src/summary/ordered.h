/* Ordered sums of arrays that are spread over several processes. Each makes bundles of its parts,
 * which are merged in the order of the parts by the fold of TYPE_BUNDLE.
 *
 * All needs the default floating-point controls. Only the arrays may be the engine's own memory. */
#ifndef SUMMARY_ORDERED_H
#define SUMMARY_ORDERED_H

#include "arith/engine.h"
#include "kernel/arrays.h"

/* The bundles of a call, one after the other. All processes must have the same shape. */
struct bundles {
    char *memory;
    size_t count, bytes_each;
    size_t fields_each, capacity;
};

/* Of narrays, with capacity <= TREE_MAX_SUBTREES rows. memory needs room for narrays bundles of
 * one field. */
struct bundles shmemi_plan_bundles(void *memory, enum elem_type type, size_t narrays,
                                   size_t capacity);

/* flags are of enum bundle_flag. A part that is known to be misplaced is not summed. */
void shmemi_make_bundles(const struct engine *engine, const struct bundles *bundles,
                         const struct arrays *arrays, uint64_t start, unsigned flags);

struct bundle_verdict {
    bool is_misplaced; /* then the rest means nothing */
    bool was_misguessed;
    size_t rows_needed; /* the results are set only if the capacity was enough */
};

/* For bundles that have been merged from all parts. */
struct bundle_verdict shmemi_finish_bundles(void *results, const struct bundles *bundles);

#endif
