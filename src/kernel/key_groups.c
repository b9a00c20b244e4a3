/* Fast sums by key, and the grouping that the other modes start from. */
#include "kernel/keys.h"

#include <stdlib.h>

#include "arith/elements.h"
#include "kernel/select.h"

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
    shmemi_variant->fold(type, OP_SUM, sums, &itself, 1, nkeys); /* for canonical NaNs */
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
