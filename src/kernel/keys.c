/* Fast sums by key, and the grouping that the other modes start from. */
#include "kernel/keys.h"

#include <stdlib.h>

#include "arith/elements.h"
#include "kernel/kernel.h"

void shmemi_key_sums_fast(enum elem_type type, void *sums, size_t nkeys, const int32_t *keys,
                          const void *values, size_t count)
{
    if (nkeys == 0)
        return;
    memset(sums, 0, nkeys * elem_size(type));
    if (float_else_double(type)) {
        for (size_t i = 0; i < count; i++)
            ((float *)sums)[keys[i]] += ((const float *)values)[i];
    } else {
        for (size_t i = 0; i < count; i++)
            ((double *)sums)[keys[i]] += ((const double *)values)[i];
    }
    const void *itself = sums;
    shmemi_host_engine.fold(type, OP_SUM, sums, &itself, 1, nkeys); /* for canonical NaNs */
}

static inline void distribute(char *sorted, size_t *next, const int32_t *keys, const char *values,
                              size_t count, size_t size)
{
    for (size_t i = 0; i < count; i++)
        memcpy(sorted + next[keys[i]]++ * size, values + i * size, size);
}

void shmemi_key_sort(const struct key_groups *groups)
{
    struct key_scratch *scratch = groups->scratch;
    if (scratch->holds == HOLDS_RUNS)
        return;

    /* starts[k + 1] moves from key k's start to its end, which is where key k + 1 starts. */
    size_t *starts = scratch->starts, count = groups->count;
    const int32_t *keys = groups->keys;
    memset(starts, 0, (groups->nkeys + 2) * sizeof *starts);
    for (size_t i = 0; i < count; i++)
        starts[(size_t)keys[i] + 2]++;
    for (size_t k = 2; k <= groups->nkeys; k++)
        starts[k] += starts[k - 1];
    if (float_else_double(groups->type))
        distribute(scratch->memory, starts + 1, keys, groups->values, count, sizeof(float));
    else
        distribute(scratch->memory, starts + 1, keys, groups->values, count, sizeof(double));
    scratch->runs = scratch->memory;
    scratch->holds = HOLDS_RUNS;
}

/* Returns false unless the keys are in order. */
static bool find_runs(const struct key_groups *groups)
{
    size_t *starts = groups->scratch->starts, count = groups->count, i = 0;
    const int32_t *keys = groups->keys;
    for (size_t k = 0; k < groups->nkeys; k++) {
        starts[k] = i;
        while (i < count && (size_t)keys[i] == k)
            i++;
        if (i < count && (size_t)keys[i] < k)
            return false;
    }
    starts[groups->nkeys] = count;
    groups->scratch->runs = groups->values;
    groups->scratch->holds = HOLDS_RUNS;
    return true;
}

struct key_groups *shmemi_key_group(enum elem_type type, size_t nkeys, const int32_t *keys,
                                    const void *values, size_t count)
{
    if (nkeys > SIZE_MAX / 2 / sizeof(size_t))
        return NULL;
    struct key_groups *groups = malloc(sizeof *groups);
    struct key_scratch *scratch = malloc(sizeof *scratch + (nkeys + 2) * sizeof(size_t));
    if (groups && scratch) {
        *groups = (struct key_groups){type, nkeys, count, keys, values, scratch};
        *scratch = (struct key_scratch){.holds = HOLDS_NOTHING};
        if (find_runs(groups))
            return groups;

        /* Room for whichever method is chosen later. Pages that it leaves alone cost nothing. */
        size_t sort_bytes = count * elem_size(type), tree_bytes = shmemi_key_tree_bytes(groups);
        scratch->bytes = sort_bytes > tree_bytes ? sort_bytes : tree_bytes;
        if (posix_memalign(&scratch->memory, 64, scratch->bytes) == 0)
            return groups;
    }
    free(scratch);
    free(groups);
    return NULL;
}

void shmemi_key_release(struct key_groups *groups)
{
    if (!groups)
        return;
    free(groups->scratch->memory);
    free(groups->scratch);
    free(groups);
}

void shmemi_key_clear_absent(enum elem_type type, void *sums, const uint8_t *present, size_t nkeys)
{
    bool floats = float_else_double(type);
    for (size_t k = 0; k < nkeys; k++) {
        if (present[k])
            continue;
        if (floats)
            ((float *)sums)[k] = 0;
        else
            ((double *)sums)[k] = 0;
    }
}
