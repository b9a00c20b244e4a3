/* Sorting values by keys that are known beforehand.
 *
 * One permutation would miss the cache and the TLB for every value, so it is done in two steps that
 * do not. Consecutive keys form buckets that fit in the second-level cache. The values are first
 * dealt to their buckets, each of which is written in order. Then a few keys at a time are gathered
 * from their bucket into the first-level cache, to be summed there.
 *
 * A key with too many values has a bucket to itself, which dealing leaves sorted.
 */
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "arith/wide.h"
#include "base/common.h"
#include "kernel/keys.h"
#include "kernel/select.h"

enum {
    BUCKET_VALUES = 1 << 15,
    MAX_BUCKETS = UINT16_MAX + 1,
    BATCH_VALUES = 1024, /* about as many are gathered at a time */
    BATCH_KEYS = 16,     /* in steps that fill the widest vector */
    STEP = 8,            /* values for each prefetch of a stream */
    PREFETCH_BYTES = 4096,
    BUCKET_PREFETCH_BYTES = 24, /* more would hold two lines of every bucket in the cache */
    DEAL_VALUES = 2048,         /* at a time, so that they are still there to find their window */
    LOAD_SLACK = 512,           /* lets vectors overshoot the end of a batch */
};
static_assert(BUCKET_VALUES <= UINT16_MAX + 1, "a place in a bucket must fit its type");
#define HUGE_PAGE (2 * MIB)

struct host_plan {
    struct key_plan common;
    size_t *starts; /* as in struct key_scratch */
    bool is_sorted;
    size_t nbuckets;     /* 0 if the keys are sorted, or would need too many */
    size_t *first_keys;  /* of each bucket, and nkeys */
    uint16_t *bucket_of; /* each value, in the caller's order */
    uint16_t *place_of;  /* each value in its bucket, in sorted order */
    /* Working memory is kept, since its page faults would cost as much as the sums. A call that
     * finds none has its own. Taken with acquire, and given back with release. */
    _Atomic(void *) spare;
};

/* The parts of one call's working memory. */
struct room {
    char **ends; /* of what each bucket has been dealt */
    char *batch, *dealt;
};

static const struct host_plan *plan_of(const struct key_groups *groups)
{
    return (const struct host_plan *)groups->plan;
}

static size_t bucket_start(const struct host_plan *plan, size_t bucket)
{
    return plan->starts[plan->first_keys[bucket]];
}

static size_t batch_bytes(const struct host_plan *plan)
{
    return min_size(plan->common.count, BUCKET_VALUES) * sizeof(double) + LOAD_SLACK;
}

static struct room room_in(const struct host_plan *plan, void *memory)
{
    char *batch = (char *)memory + plan->nbuckets * sizeof(char *);
    return (struct room){memory, batch, batch + batch_bytes(plan)};
}

static void *new_room(const struct host_plan *plan)
{
    size_t dealt = plan->nbuckets > 1 ? plan->common.count : 0;
    size_t bytes = plan->nbuckets * sizeof(char *) + batch_bytes(plan) + dealt * sizeof(double);
    char *memory = malloc(bytes);
    /* Dealing writes to a page of every bucket at once. */
    size_t head = round_up((uintptr_t)memory, HUGE_PAGE) - (uintptr_t)memory;
    if (memory && bytes >= head + HUGE_PAGE)
        (void)madvise(memory + head, (bytes - head) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    return memory;
}

/* Any two neighbours together have more than BUCKET_VALUES. */
static size_t most_buckets(size_t count)
{
    return 2 * (count / BUCKET_VALUES) + 1;
}

/* starts[k] is where key k starts, for k < nkeys. */
static void choose_buckets(struct host_plan *plan, const size_t *starts, uint16_t *bucket_of_key)
{
    const size_t nkeys = plan->common.nkeys;
    size_t bucket = 0;
    plan->first_keys[0] = 0;
    for (size_t k = 0; k < nkeys; k++) {
        size_t first = plan->first_keys[bucket];
        size_t end = k + 1 < nkeys ? starts[k + 1] : plan->common.count;
        if (k > first && end - starts[first] > BUCKET_VALUES)
            plan->first_keys[++bucket] = k;
        bucket_of_key[k] = (uint16_t)bucket;
    }
    plan->nbuckets = bucket + 1;
    plan->first_keys[plan->nbuckets] = nkeys;
}

/* Returns false if memory runs out. */
static bool plan_buckets(struct host_plan *plan)
{
    const size_t nkeys = plan->common.nkeys, count = plan->common.count;
    const int32_t *keys = plan->common.keys;
    uint16_t *bucket_of_key = malloc(nkeys * sizeof *bucket_of_key);
    /* These wrap around in a bucket of one key, whose places are not used. */
    uint16_t *filled = calloc(most_buckets(count), sizeof *filled);
    plan->first_keys = malloc((most_buckets(count) + 1) * sizeof *plan->first_keys);
    plan->bucket_of = malloc(count * sizeof *plan->bucket_of);
    plan->place_of = malloc(count * sizeof *plan->place_of);
    void *room = NULL;
    if (bucket_of_key && filled && plan->first_keys && plan->bucket_of && plan->place_of) {
        size_t *next = plan->starts + 1;
        shmemi_key_count(plan->starts, nkeys, keys, count);
        choose_buckets(plan, next, bucket_of_key);
        for (size_t i = 0; i < count; i++) {
            prefetch_for_sort(plan->place_of, sizeof *plan->place_of, next, keys, i, count);
            if (i + KEY_AHEAD < count)
                __builtin_prefetch(&bucket_of_key[keys[i + KEY_AHEAD]]);
            uint16_t bucket = bucket_of_key[keys[i]];
            plan->bucket_of[i] = bucket;
            plan->place_of[next[keys[i]]++] = filled[bucket]++;
        }
        room = new_room(plan);
    }
    free(filled);
    free(bucket_of_key);
    atomic_init(&plan->spare, room);
    return room != NULL;
}

struct key_plan *shmemi_key_plan_create(size_t nkeys, const int32_t *keys, size_t count)
{
    if (nkeys > SIZE_MAX / 2 / sizeof(size_t))
        return NULL;
    struct host_plan *plan = calloc(1, sizeof *plan + count * sizeof *keys);
    if (!plan)
        return NULL;
    int32_t *copy = (int32_t *)(plan + 1);
    if (count > 0)
        memcpy(copy, keys, count * sizeof *keys);
    plan->common = (struct key_plan){nkeys, count, copy};
    plan->starts = malloc((nkeys + 2) * sizeof *plan->starts);
    if (plan->starts) {
        plan->is_sorted = shmemi_key_find_runs(plan->starts, nkeys, copy, count);
        if (plan->is_sorted || most_buckets(count) > MAX_BUCKETS || plan_buckets(plan))
            return &plan->common;
    }
    shmemi_key_plan_destroy(&plan->common);
    return NULL;
}

void shmemi_key_plan_destroy(struct key_plan *common)
{
    struct host_plan *plan = (struct host_plan *)common;
    free(atomic_load_explicit(&plan->spare, memory_order_acquire));
    free(plan->place_of);
    free(plan->bucket_of);
    free(plan->first_keys);
    free(plan->starts);
    free(plan);
}

const size_t *shmemi_key_plan_runs(const struct key_plan *common)
{
    const struct host_plan *plan = (const struct host_plan *)common;
    return plan->is_sorted ? plan->starts : NULL;
}

bool shmemi_key_plan_sorts(const struct key_plan *common)
{
    const struct host_plan *plan = (const struct host_plan *)common;
    return plan->is_sorted || plan->nbuckets > 0;
}

/* The processor's prefetcher cannot follow so many streams. */
ALWAYS_INLINE void deal_one(char **end, const char *value, size_t size)
{
    char *to = *end;
    *end = to + size;
    __builtin_prefetch(to + BUCKET_PREFETCH_BYTES, 1);
    memcpy(to, value, size);
}

ALWAYS_INLINE void deal(char **ends, const uint16_t *bucket_of, const char *values, size_t count,
                        size_t size)
{
    size_t i = 0;
    for (; i + STEP <= count; i += STEP) {
        __builtin_prefetch(values + i * size + PREFETCH_BYTES, 0, 2);
        __builtin_prefetch((const char *)(bucket_of + i) + PREFETCH_BYTES, 0, 2);
#pragma GCC unroll 8
        for (size_t j = 0; j < STEP; j++)
            deal_one(&ends[bucket_of[i + j]], values + (i + j) * size, size);
    }
    for (; i < count; i++)
        deal_one(&ends[bucket_of[i]], values + i * size, size);
}

void shmemi_key_plan_deal(const struct key_groups *groups, struct window *window)
{
    const struct host_plan *plan = plan_of(groups);
    const size_t size = elem_size(groups->type);
    struct room room = room_in(plan, groups->scratch->memory);
    for (size_t bucket = 0; bucket < plan->nbuckets; bucket++)
        room.ends[bucket] = room.dealt + bucket_start(plan, bucket) * size;

    for (size_t done = 0; done < groups->count; done += DEAL_VALUES) {
        const char *values = (const char *)groups->values + done * size;
        size_t count = min_size(groups->count - done, DEAL_VALUES);
        if (float_else_double(groups->type))
            deal(room.ends, plan->bucket_of + done, values, count, sizeof(float));
        else
            deal(room.ends, plan->bucket_of + done, values, count, sizeof(double));
        if (window)
            *window = window_union(*window, shmemi_variant->window_of(groups->type, values, count));
    }
    groups->scratch->runs = room.dealt;
    groups->scratch->holds = HOLDS_BUCKETS;
}

bool shmemi_key_plan_lend(const struct key_groups *groups)
{
    struct host_plan *plan = (struct host_plan *)groups->plan;
    struct key_scratch *scratch = groups->scratch;
    *scratch =
        (struct key_scratch){.holds = HOLDS_RUNS, .runs = groups->values, .starts = plan->starts};
    if (plan->is_sorted)
        return true;
    void *room = atomic_exchange_explicit(&plan->spare, NULL, memory_order_acquire);
    scratch->memory = room ? room : new_room(plan);
    scratch->holds = plan->nbuckets == 1 ? HOLDS_BUCKETS : HOLDS_NOTHING;
    return scratch->memory != NULL;
}

void shmemi_key_plan_give_back(const struct key_groups *groups)
{
    struct host_plan *plan = (struct host_plan *)groups->plan;
    void *room = groups->scratch->memory, *none = NULL;
    if (room && !atomic_compare_exchange_strong_explicit(
                    &plan->spare, &none, room, memory_order_release, memory_order_relaxed))
        free(room);
}

static size_t bucket_with(const struct host_plan *plan, size_t key)
{
    size_t low = 0, high = plan->nbuckets;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (plan->first_keys[middle] <= key)
            low = middle;
        else
            high = middle;
    }
    return low;
}

/* Meanwhile, as many bytes from ahead on come to the second-level cache. */
ALWAYS_INLINE void gather(char *batch, const char *bucket, const uint16_t *places, size_t count,
                          const char *ahead, size_t size)
{
    size_t i = 0;
    for (; i + STEP <= count; i += STEP) {
        __builtin_prefetch(ahead + i * size, 0, 2);
        __builtin_prefetch((const char *)(places + i) + PREFETCH_BYTES, 0, 2);
#pragma GCC unroll 8
        for (size_t j = 0; j < STEP; j++)
            memcpy(batch + (i + j) * size, bucket + places[i + j] * size, size);
    }
    for (; i < count; i++)
        memcpy(batch + i * size, bucket + places[i] * size, size);
}

struct key_runs shmemi_key_plan_gather(const struct key_groups *groups, size_t first, size_t end)
{
    const struct host_plan *plan = plan_of(groups);
    const size_t size = elem_size(groups->type), *starts = plan->starts;
    const size_t bucket = bucket_with(plan, first), *bounds = plan->first_keys + bucket;
    const char *dealt = groups->scratch->runs, *from = dealt + starts[bounds[0]] * size;
    if (bounds[1] - bounds[0] == 1)
        return (struct key_runs){groups->type, 1, starts + first, from,
                                 dealt + groups->count * size};

    size_t stop = first;
    end = min_size(end, bounds[1]);
    while (stop < end && starts[stop] - starts[first] < BATCH_VALUES)
        stop = min_size(stop + BATCH_KEYS, end);

    char *batch = room_in(plan, groups->scratch->memory).batch;
    const uint16_t *places = plan->place_of + starts[first];
    size_t count = starts[stop] - starts[first];
    const char *ahead = dealt + (starts[first] + BUCKET_VALUES) * size;
    if (float_else_double(groups->type))
        gather(batch, from, places, count, ahead, sizeof(float));
    else
        gather(batch, from, places, count, ahead, sizeof(double));
    return (struct key_runs){groups->type, stop - first, starts + first, batch,
                             batch + batch_bytes(plan)};
}
