/* A counting sort of the values by their keys, which keeps their order. */
#include "kernel/keys.h"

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
