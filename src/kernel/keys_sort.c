/* A counting sort of the values by their keys, which keeps their order. */
#include "arith/elements.h"
#include "kernel/keys.h"

bool shmemi_key_find_runs(size_t *starts, size_t nkeys, const int32_t *keys, size_t count)
{
    size_t i = 0;
    for (size_t k = 0; k < nkeys; k++) {
        starts[k] = i;
        while (i < count && (size_t)keys[i] == k)
            i++;
        if (i < count && (size_t)keys[i] < k)
            return false;
    }
    starts[nkeys] = count;
    return true;
}

void shmemi_key_count(size_t *starts, size_t nkeys, const int32_t *keys, size_t count)
{
    memset(starts, 0, (nkeys + 2) * sizeof *starts);
    for (size_t i = 0; i < count; i++)
        starts[(size_t)keys[i] + 2]++;
    for (size_t k = 2; k <= nkeys; k++)
        starts[k] += starts[k - 1];
}

static inline void distribute(char *sorted, size_t *next, const int32_t *keys, const char *values,
                              size_t count, size_t size)
{
    for (size_t i = 0; i < count; i++) {
        prefetch_for_sort(sorted, size, next, keys, i, count);
        memcpy(sorted + next[keys[i]]++ * size, values + i * size, size);
    }
}

void shmemi_key_sort(const struct key_groups *groups)
{
    struct key_scratch *scratch = groups->scratch;
    size_t *next = scratch->starts + 1, count = groups->count;
    shmemi_key_count(scratch->starts, groups->nkeys, groups->keys, count);
    if (float_else_double(groups->type))
        distribute(scratch->memory, next, groups->keys, groups->values, count, sizeof(float));
    else
        distribute(scratch->memory, next, groups->keys, groups->values, count, sizeof(double));
    scratch->runs = scratch->memory;
    scratch->holds = HOLDS_RUNS;
}
