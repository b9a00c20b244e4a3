/* The host engine's sums by key.
 *
 * Keys that come sorted make each key's values one run. Otherwise, while the state of every key
 * fits in the scratch memory, one pass sends each value to its key's state. The last resort is a
 * counting sort into that memory. So a call takes at most the size of its values again, and a word
 * for each key. A plan has a quicker way to make runs: see key_plan.c.
 */
#ifndef KERNEL_KEYS_H
#define KERNEL_KEYS_H

#include "kernel/key_kernels.h"

/* The operations take their groups as const, so what they change lives here. */
struct key_scratch {
    enum { HOLDS_NOTHING, HOLDS_RUNS, HOLDS_BUCKETS, HOLDS_WIDE_SUMS } holds;
    const char *runs;     /* the values: sorted by key, or with HOLDS_BUCKETS, by bucket */
    struct window window; /* with HOLDS_WIDE_SUMS: that of the sums in memory */
    void *memory;
    size_t bytes;
    /* nkeys + 2 entries. Once sorted, key k has values [starts[k], starts[k + 1]). */
    size_t *starts;
};

struct key_groups {
    enum elem_type type;
    size_t nkeys, count;
    const int32_t *keys;
    const void *values;
    struct key_scratch *scratch;
    struct key_plan *plan; /* if there is one, it owns the scratch's memory and starts */
};

static inline bool key_has_runs(const struct key_groups *groups)
{
    return groups->scratch->holds == HOLDS_RUNS || groups->scratch->holds == HOLDS_BUCKETS;
}

/* Sets starts and returns true if the keys are in order. */
bool shmemi_key_find_runs(size_t *starts, size_t nkeys, const int32_t *keys, size_t count);
/* Sets starts[k + 1] to where key k starts once sorted. Adding 1 for each of the key's values then
 * moves it to where key k + 1 starts. */
void shmemi_key_count(size_t *starts, size_t nkeys, const int32_t *keys, size_t count);
/* Afterwards, key_has_runs. */
void shmemi_key_sort(const struct key_groups *groups);
/* The runs of one or more of the keys [first, end), from the first on. They last until the next
 * call. Needs key_has_runs. */
struct key_runs shmemi_key_next_runs(const struct key_groups *groups, size_t first, size_t end);

/* The parts of key_group_by_plan, shmemi_key_next_runs and key_release that know the plan. The
 * first returns false if memory runs out. */
bool shmemi_key_plan_deal(const struct key_groups *groups);
struct key_runs shmemi_key_plan_gather(const struct key_groups *groups, size_t first, size_t end);
void shmemi_key_plan_give_back(const struct key_groups *groups);
/* False if the keys are too many to plan for. */
bool shmemi_key_plan_sorts(const struct key_plan *plan);
/* The starts of the runs if the keys are in order, and otherwise NULL. */
const size_t *shmemi_key_plan_runs(const struct key_plan *plan);

void shmemi_key_sums_fast(enum elem_type type, void *sums, size_t nkeys, const int32_t *keys,
                          const void *values, size_t count);
struct key_groups *shmemi_key_group(enum elem_type type, size_t nkeys, const int32_t *keys,
                                    const void *values, size_t count);
void shmemi_key_sums_ordered(const struct key_groups *groups, void *sums, uint8_t *present);
void shmemi_key_widen(const struct key_groups *groups, struct window window, int64_t *wide,
                      size_t first, size_t count);
void shmemi_key_release(struct key_groups *groups);
void shmemi_key_clear_absent(enum elem_type type, void *sums, const uint8_t *present, size_t nkeys);

struct key_plan *shmemi_key_plan_create(size_t nkeys, const int32_t *keys, size_t count);
void shmemi_key_plan_destroy(struct key_plan *plan);
void shmemi_key_plan_sums_fast(const struct key_plan *plan, enum elem_type type, void *sums,
                               const void *values);
struct key_groups *shmemi_key_plan_group(struct key_plan *plan, enum elem_type type,
                                         const void *values);

#endif
