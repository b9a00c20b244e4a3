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

static void clear_sum(enum elem_type type, void *sums, size_t key)
{
    if (float_else_double(type))
        ((float *)sums)[key] = 0;
    else
        ((double *)sums)[key] = 0;
}

void shmemi_key_plan_sums_fast(const struct key_plan *plan, enum elem_type type, void *sums,
                               const void *values)
{
    const size_t *starts = shmemi_key_plan_runs(plan);
    if (!starts || plan->count == 0) {
        shmemi_key_sums_fast(type, sums, plan->nkeys, plan->keys, values, plan->count);
        return;
    }
    /* In a scatter, each addition would wait for the one before. */
    const char *limit = (const char *)values + plan->count * elem_size(type);
    shmemi_variant->run_trees(&(struct key_runs){type, plan->nkeys, starts, values, limit}, sums);
    for (size_t k = 0; k < plan->nkeys; k++) {
        if (starts[k] == starts[k + 1])
            clear_sum(type, sums, k);
    }
}

/* With an empty scratch. */
static struct key_groups *new_groups(struct key_groups contents)
{
    struct {
        struct key_groups groups;
        struct key_scratch scratch;
    } *both = malloc(sizeof *both);
    if (!both)
        return NULL;
    both->groups = contents;
    both->groups.scratch = &both->scratch;
    both->scratch = (struct key_scratch){.holds = HOLDS_NOTHING};
    return &both->groups;
}

/* Returns false if memory runs out. */
static bool prepare_scratch(const struct key_groups *groups)
{
    struct key_scratch *scratch = groups->scratch;
    if (groups->nkeys > SIZE_MAX / 2 / sizeof(size_t))
        return false;
    scratch->starts = malloc((groups->nkeys + 2) * sizeof *scratch->starts);
    if (!scratch->starts)
        return false;
    if (shmemi_key_find_runs(scratch->starts, groups->nkeys, groups->keys, groups->count)) {
        /* Kernels do arithmetic on the address, so it must not be null. */
        scratch->runs = groups->count > 0 ? groups->values : "";
        scratch->holds = HOLDS_RUNS;
        return true;
    }
    /* Room for a sort. Another method is chosen only if it fits in this. */
    scratch->bytes = groups->count * elem_size(groups->type);
    /* Not aligned: glibc cannot reuse an aligned block for the next request of its size. */
    scratch->memory = malloc(scratch->bytes + CACHE_LINE);
    return scratch->memory != NULL;
}

struct key_groups *shmemi_key_group(enum elem_type type, size_t nkeys, const int32_t *keys,
                                    const void *values, size_t count)
{
    struct key_groups *groups =
        new_groups((struct key_groups){type, nkeys, count, keys, values, NULL, NULL});
    if (groups && prepare_scratch(groups))
        return groups;
    shmemi_key_release(groups);
    return NULL;
}

struct key_groups *shmemi_key_plan_group(struct key_plan *plan, enum elem_type type,
                                         const void *values)
{
    if (!shmemi_key_plan_sorts(plan) || plan->count == 0)
        return shmemi_key_group(type, plan->nkeys, plan->keys, values, plan->count);
    struct key_groups *groups = new_groups(
        (struct key_groups){type, plan->nkeys, plan->count, plan->keys, values, NULL, plan});
    if (groups && shmemi_key_plan_lend(groups))
        return groups;
    shmemi_key_release(groups);
    return NULL;
}

struct key_runs shmemi_key_next_runs(const struct key_groups *groups, size_t first, size_t end)
{
    const struct key_scratch *scratch = groups->scratch;
    if (groups->plan && scratch->holds == HOLDS_NOTHING)
        shmemi_key_plan_deal(groups, NULL);
    else if (!key_has_runs(groups))
        shmemi_key_sort(groups);
    if (scratch->holds == HOLDS_BUCKETS)
        return shmemi_key_plan_gather(groups, first, end);
    size_t size = elem_size(groups->type);
    return (struct key_runs){groups->type, end - first, scratch->starts + first,
                             scratch->runs + scratch->starts[first] * size,
                             scratch->runs + groups->count * size};
}

void shmemi_key_release(struct key_groups *groups)
{
    if (!groups)
        return;
    if (groups->plan) {
        shmemi_key_plan_give_back(groups);
    } else {
        free(groups->scratch->memory);
        free(groups->scratch->starts);
    }
    free(groups);
}

void shmemi_key_clear_absent(enum elem_type type, void *sums, const uint8_t *present, size_t nkeys)
{
    for (size_t k = 0; k < nkeys; k++) {
        if (!present[k])
            clear_sum(type, sums, k);
    }
}
