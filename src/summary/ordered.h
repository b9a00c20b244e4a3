/* Ordered sums of arrays that are spread over several processes. Each makes bundles of its parts,
 * which are merged in the order of the parts by the fold of TYPE_BUNDLE.
 *
 * Everything here needs the default floating-point controls. Only the arrays may be on a GPU. */
#ifndef SUMMARY_ORDERED_H
#define SUMMARY_ORDERED_H

#include "arith/arrays.h"
#include "arith/engine.h"

/* The bundles of a call, one after the other. All processes must have the same shape. */
struct bundles {
    char *memory;
    size_t count, bytes_each;
    size_t fields_each, capacity;
    /* For arrays on a GPU, the caller gives room for whether the mask leaves each any element. */
    uint8_t *has_terms_on_gpu;
};

/* Even with the most rows, a bundle has room for two arrays. */
#define BUNDLES_MOST_BYTES(narrays) ((size_t)((narrays) + 1) / 2 * BUNDLE_MOST_BYTES)

/* capacity is at most TREE_MAX_SUBTREES rows. */
struct bundles shmemi_plan_bundles(void *memory, enum elem_type type, size_t narrays,
                                   size_t capacity);

/* flags are of enum bundle_flag. A part that is known to be misplaced is not summed. The engine
 * serves arrays on a GPU. */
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
