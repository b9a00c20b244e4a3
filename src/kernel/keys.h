/* The host engine's sums by key.
 *
 * Keys that come sorted make each key's values one run. Otherwise, while the state of every key
 * fits in the scratch memory, one pass sends each value to its key's state. The last resort is a
 * counting sort into that memory. So a call takes at most the size of its values again, and a word
 * for each key. A plan has a quicker way to make runs: see key_plan.c.
 */
#ifndef KERNEL_KEYS_H
#define KERNEL_KEYS_H

#include "base/common.h"
#include "kernel/key_kernels.h"

/* The operations take their groups as const, so what they change lives here. */
struct key_scratch {
    enum { HOLDS_NOTHING, HOLDS_RUNS, HOLDS_BUCKETS, HOLDS_WIDE_SUMS } holds;
    const char *runs;     /* the values: sorted by key, or with HOLDS_BUCKETS, by bucket */
    struct window window; /* with HOLDS_WIDE_SUMS: that of the sums in memory */
    void *memory;
    size_t bytes; /* of memory, which has a cache line more so that its start can be aligned */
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

/* Whether the values can be had as runs without the sort that a plan avoids. */
static inline bool key_has_runs(const struct key_groups *groups)
{
    return groups->plan || groups->scratch->holds == HOLDS_RUNS;
}

/* With many keys, a key's state misses the cache, and so does the place that the state names. The
 * first is fetched this many values ahead, and the second half as many. */
enum { KEY_AHEAD = 32 };

/* The values before this one are worth a prefetch, if all keys have so much state. */
static inline size_t key_prefetch_end(size_t state_bytes, size_t count)
{
    return state_bytes > 512 * KIB && count > KEY_AHEAD ? count - KEY_AHEAD : 0;
}

/* For step i of a counting sort, which will store at sorted[next[keys[i]]]. */
ALWAYS_INLINE void prefetch_for_sort(const void *sorted, size_t size, const size_t *next,
                                     const int32_t *keys, size_t i, size_t count)
{
    if (i + KEY_AHEAD < count) {
        __builtin_prefetch(&next[keys[i + KEY_AHEAD]], 1);
        __builtin_prefetch((const char *)sorted + next[keys[i + KEY_AHEAD / 2]] * size, 1);
    }
}

/* Sets starts and returns true if the keys are in order. */
bool shmemi_key_find_runs(size_t *starts, size_t nkeys, const int32_t *keys, size_t count);
/* Sets starts[k + 1] to where key k starts once sorted. Adding 1 for each of the key's values then
 * moves it to where key k + 1 starts. */
void shmemi_key_count(size_t *starts, size_t nkeys, const int32_t *keys, size_t count);
/* Makes the scratch hold runs, without a plan. */
void shmemi_key_sort(const struct key_groups *groups);
/* The runs of one or more of the keys [first, end), from the first on, after sorting or dealing if
 * that is still to do. They last until the next call. */
struct key_runs shmemi_key_next_runs(const struct key_groups *groups, size_t first, size_t end);

/* A plan lends the scratch its memory and starts. Returns false if memory runs out. */
bool shmemi_key_plan_lend(const struct key_groups *groups);
void shmemi_key_plan_give_back(const struct key_groups *groups);
/* Makes the scratch hold buckets. With a window, also extends that to hold the values. */
void shmemi_key_plan_deal(const struct key_groups *groups, struct window *window);
/* shmemi_key_next_runs, from buckets. */
struct key_runs shmemi_key_plan_gather(const struct key_groups *groups, size_t first, size_t end);
/* False if the keys are too many to plan for. */
bool shmemi_key_plan_sorts(const struct key_plan *plan);
/* The starts of the runs if the keys are in order, and otherwise NULL. */
const size_t *shmemi_key_plan_runs(const struct key_plan *plan);

void shmemi_key_sums_fast(enum elem_type type, void *sums, size_t nkeys, const int32_t *keys,
                          const void *values, size_t count);
struct key_groups *shmemi_key_group(enum elem_type type, size_t nkeys, const int32_t *keys,
                                    const void *values, size_t count);
void shmemi_key_sums_ordered(const struct key_groups *groups, void *sums, uint8_t *present);
struct window shmemi_key_window(const struct key_groups *groups);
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
