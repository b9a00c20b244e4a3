/* The host engine's sums by key.
 *
 * Keys that come sorted make each key's values one array. Otherwise, while the state of every key
 * fits in the scratch memory, one pass sends each value to its key's state. The last resort is a
 * counting sort into that memory.
 */
#ifndef KERNEL_KEYS_H
#define KERNEL_KEYS_H

#include "arith/engine.h"

/* The operations take their groups as const, so what they change lives here. */
struct key_scratch {
    enum { HOLDS_NOTHING, HOLDS_RUNS, HOLDS_WIDE_SUMS } holds;
    const char *runs;     /* with HOLDS_RUNS: the values, sorted by key */
    struct window window; /* with HOLDS_WIDE_SUMS: that of the sums in memory */
    void *memory;
    size_t bytes;
    /* nkeys + 2 entries. With HOLDS_RUNS, key k has values [starts[k], starts[k + 1]). */
    size_t starts[];
};

struct key_groups {
    enum elem_type type;
    size_t nkeys, count;
    const int32_t *keys;
    const void *values;
    struct key_scratch *scratch;
};

/* Makes the scratch hold runs, if it does not. */
void shmemi_key_sort(const struct key_groups *groups);
/* The scratch memory for ordered sums without a sort, or 0 if sorting is better. */
size_t shmemi_key_tree_bytes(const struct key_groups *groups);

void shmemi_key_sums_fast(enum elem_type type, void *sums, size_t nkeys, const int32_t *keys,
                          const void *values, size_t count);
struct key_groups *shmemi_key_group(enum elem_type type, size_t nkeys, const int32_t *keys,
                                    const void *values, size_t count);
void shmemi_key_sums_ordered(const struct key_groups *groups, void *sums, uint8_t *present);
void shmemi_key_widen(const struct key_groups *groups, struct window window, int64_t *wide,
                      size_t first, size_t count);
void shmemi_key_release(struct key_groups *groups);
void shmemi_key_clear_absent(enum elem_type type, void *sums, const uint8_t *present, size_t nkeys);

#endif
