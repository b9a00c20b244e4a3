/* The local work of a reduction. The host's kernels and the GPU module each provide one engine, so
 * that a collective is written once for both.
 *
 * Every operation is complete on return, needs only element alignment, and may be called by several
 * threads at once. The host's engine expects the caller to have set the floating-point controls.
 * The GPU's engine takes any mix of host and device pointers, except where "host" is stated.
 */
#ifndef ARITH_ENGINE_H
#define ARITH_ENGINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "arith/types.h"

struct accum;
struct arrays;
struct tree_part;
struct key_groups;

/* The start of an engine's plan. The keys are the plan's own copy, in the engine's memory. */
struct key_plan {
    size_t nkeys, count;
    const int32_t *keys;
};

struct engine {
    void (*copy)(void *dest, const void *source, size_t bytes);

    /* dest[i] = the tree (or with OP_EXACT_SUM, the exact sum) of sources[0..nsources)[i], with
     * canonical NaNs and zeroed padding, also for one source. dest may be one of the sources.
     * sources is a host array. OP_EXACT_SUM is for the real floating types. */
    void (*fold)(enum elem_type type, enum reduce_op op, void *dest, const void *const *sources,
                 size_t nsources, size_t count);

    /* The host's engine alone reduces one float or double array. With y, the terms are x[i] * y[i].
     * array_fast takes OP_SUM, OP_MAX or OP_MIN. array_ordered sets part to the subtrees that cover
     * positions [start, start + count) of the joined array. array_exact adds to accum. */
    void (*array_fast)(enum elem_type type, enum reduce_op op, void *result, const void *x,
                       const void *y, size_t count);
    void (*array_ordered)(enum elem_type type, struct tree_part *part, uint64_t start,
                          const void *x, const void *y, size_t count);
    void (*array_exact)(enum elem_type type, struct accum *accum, const void *x, const void *y,
                        size_t count);

    /* The GPU's engine instead takes all of a call's arrays, which are not empty, and waits once.
     * The results are on the host. Those that are returned last until its next operation.
     * has_terms[i] says whether the mask leaves array i any element. */
    void (*arrays_fast)(const struct arrays *arrays, void *results);
    const struct tree_part *(*arrays_ordered)(const struct arrays *arrays, uint64_t start,
                                              uint8_t *has_terms);
    const struct accum *(*arrays_exact)(const struct arrays *arrays);

    /* Exact sums of the real floating types in the travelling form of arith/wide.h, which has
     * wide_words(window) words for each of count elements. narrow rounds them once. */
    struct window (*window_of)(enum elem_type type, const void *x, size_t count);
    void (*widen)(enum elem_type type, struct window window, int64_t *wide, const void *x,
                  size_t count);
    void (*narrow)(enum elem_type type, struct window window, void *dest, const int64_t *wide,
                   size_t count);

    /* Sums by key, for float and double. first_bad_key returns count if all are in [0, nkeys); the
     * others rely on that. key_sums_fast gives +0 to an absent key. */
    size_t (*first_bad_key)(const int32_t *keys, size_t count, size_t nkeys);
    void (*key_sums_fast)(enum elem_type type, void *sums, size_t nkeys, const int32_t *keys,
                          const void *values, size_t count);
    /* Gathers each key's values, keeping their order. Returns NULL if memory runs out. The result
     * may refer to keys and values until key_release. */
    struct key_groups *(*key_group)(enum elem_type type, size_t nkeys, const int32_t *keys,
                                    const void *values, size_t count);
    /* sums[k] is the tree over key k, or -0 if it is absent; present[k] is 1 or 0. */
    void (*key_sums_ordered)(const struct key_groups *groups, void *sums, uint8_t *present);
    /* window_of the values, which an engine may find while it moves them. */
    struct window (*key_window)(const struct key_groups *groups);
    /* The exact sums of keys [first, first + count), for narrow. */
    void (*key_widen)(const struct key_groups *groups, struct window window, int64_t *wide,
                      size_t first, size_t count);
    void (*key_release)(struct key_groups *groups);
    /* sums[k] = +0 wherever present[k] is 0. */
    void (*key_clear_absent)(enum elem_type type, void *sums, const uint8_t *present, size_t nkeys);

    /* A plan does beforehand what depends on the keys alone. It serves only the engine and device
     * that made it, for either type and several threads at once. NULL if memory runs out.
     * Destroying one needs no device to be entered. */
    struct key_plan *(*key_plan_create)(size_t nkeys, const int32_t *keys, size_t count);
    void (*key_plan_destroy)(struct key_plan *plan);
    /* key_sums_fast and key_group, for the plan's keys. */
    void (*key_plan_sums_fast)(const struct key_plan *plan, enum elem_type type, void *sums,
                               const void *values);
    struct key_groups *(*key_plan_group)(struct key_plan *plan, enum elem_type type,
                                         const void *values);
};

#endif
