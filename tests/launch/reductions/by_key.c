/* sum_by_key and sum_by_plan, with few and many keys, sorted and not, and keys that some or all
 * members lack. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cases.h"
#include "cuts.h"
#include "support/controls.h"

/* The positions of each key's values, as linked lists in the order of the whole array. */
struct index {
    size_t *first, *next; /* the array's length ends a list */
};

static struct index index_keys(const int32_t *keys, size_t total, size_t key_count)
{
    struct index index = {allocate(key_count, sizeof(size_t)), allocate(total, sizeof(size_t))};
    for (size_t key = 0; key < key_count; key++)
        index.first[key] = total;
    for (size_t i = total; i-- > 0;) {
        index.next[i] = index.first[keys[i]];
        index.first[keys[i]] = i;
    }
    return index;
}

static struct answer sum_of_key(const struct trial *trial, const struct index *index, size_t key,
                                const real *values, real *gathered)
{
    real per_member[MAX_MEMBERS];
    size_t count = 0;
    size_t position = index->first[key];
    if (position == trial->total)
        return (struct answer){0, 0};
    for (int rank = 0; rank < trial->group.size; rank++) {
        size_t start = count;
        for (; position < trial->bounds[rank + 1]; position = index->next[position])
            gathered[count++] = values[position];
        per_member[rank] =
            count > start ? tree_sum(trial->format, gathered + start, count - start) : -0.0L;
    }
    if (trial->group.mode == SHMEMX_REDUCE_ORDERED)
        return (struct answer){tree_sum(trial->format, per_member, (size_t)trial->group.size), 0};
    return dot_in_mode(trial->format, trial->group.mode, gathered, NULL, count);
}

static int32_t *random_keys(struct trial *trial, size_t key_count)
{
    int32_t *keys = allocate(trial->total, sizeof *keys);
    size_t style = random_below(&trial->random, 3);
    for (size_t i = 0; i < trial->total; i++) {
        if (style == 0)
            keys[i] = (int32_t)(i * key_count / trial->total);
        else if (style == 1)
            keys[i] = (int32_t)random_below(&trial->random, key_count);
        else
            keys[i] = (int32_t)(key_count - 1 - random_size(&trial->random, key_count - 1));
    }
    return keys;
}

/* From keys that are gone before it is used. */
static shmemx_key_plan_t plan_for(size_t key_count, const int32_t *keys, size_t count)
{
    shmemx_key_plan_t plan;
    int32_t *copy = memcpy(allocate(count, sizeof *keys), keys, count * sizeof *keys);
    EXPECT(shmemx_key_plan_create(&plan, key_count, copy, count) == 0);
    random_bytes(&own, copy, count * sizeof *keys);
    free(copy);
    return plan;
}

/* Not all members need have a plan. */
static void sum_by_plan(struct trial *trial, size_t key_count, const int32_t *keys,
                        const void *part, void *dest)
{
    shmem_team_t team = trial->group.team;
    shmemx_key_plan_t plan = plan_for(key_count, keys, trial->count);
    bool floats = trial->format == &float_format;
    int status;
    set_controls(trial->controls);
    if (trial->group.rank == 2)
        status = floats ? shmemx_float_sum_by_key(team, dest, key_count, keys, part, trial->count)
                        : shmemx_double_sum_by_key(team, dest, key_count, keys, part, trial->count);
    else
        status = floats ? shmemx_float_sum_by_plan(team, dest, plan, part)
                        : shmemx_double_sum_by_plan(team, dest, plan, part);
    expect_controls_kept();
    EXPECT(status == 0);
    shmemx_key_plan_destroy(plan);
}

static void check_keys(struct trial *trial, size_t key_count)
{
    cut(trial, 6000);
    size_t size = trial->format->size;
    real *values = whole_array(trial, random_flavour(&trial->random, trial->group.mode));
    int32_t *keys = random_keys(trial, key_count);
    struct placement placement =
        arrange_at_random(&trial->random, trial->group.rank, trial->group.size);
    void *part = take_buffer(&placement, SOURCE, size, trial->count * size);
    void *dest = take_buffer(&placement, DEST, size, key_count * size);
    store_part(trial, part, values);

    set_controls(trial->controls);
    shmem_team_t team = trial->group.team;
    const int32_t *my_keys = keys + trial->first;
    int status = trial->format == &float_format
                     ? shmemx_float_sum_by_key(team, dest, key_count, my_keys, part, trial->count)
                     : shmemx_double_sum_by_key(team, dest, key_count, my_keys, part, trial->count);
    expect_controls_kept();
    EXPECT(status == 0);
    char *planned = allocate(key_count, size);
    memset(planned, 0x55, key_count * size);
    sum_by_plan(trial, key_count, my_keys, part, planned);

    struct index index = index_keys(keys, trial->total, key_count);
    real *gathered = allocate(trial->total, sizeof *gathered);
    for (size_t key = 0; key < key_count; key++) {
        struct answer answer = sum_of_key(trial, &index, key, values, gathered);
        expect_answer(trial, "sum_by_key", (char *)dest + key * size, answer);
        expect_answer(trial, "sum_by_plan", planned + key * size, answer);
    }
    expect_guards(dest, key_count * size);
    settle(trial, dest, key_count);
    free(planned);
    free(gathered);
    free(index.first);
    free(index.next);
    free(keys);
    free(values);
}

static void check_few_keys(struct trial *trial)
{
    check_keys(trial, 1 + random_size(&trial->random, 300));
}

static void check_many_keys(struct trial *trial)
{
    check_keys(trial, 2000 + random_size(&trial->random, thorough ? 200000 : 20000));
}

static void sum_by_key(void)
{
    run_trials(check_few_keys, 8);
    run_trials(check_many_keys, 1);
}

/* More keys than the working memory has bytes. */
static void ordered_sums_of_millions_of_keys(void)
{
    enum { KEYS = 2100000 };
    float *sums = allocate(KEYS, sizeof *sums);
    world_in_mode(SHMEMX_REDUCE_ORDERED);
    shmemx_float_sum_by_key(SHMEM_TEAM_WORLD, sums, KEYS, (int32_t[]){my_pe, KEYS - 1},
                            (float[]){-0.0F, 1}, 2);
    for (int key = 0; key < KEYS - 1; key++)
        EXPECT(sums[key] == 0 && !signbit(sums[key]) == (key >= n_pes));
    EXPECT(sums[KEYS - 1] == (float)n_pes);
    free(sums);
}

static void one_plan_for_every_team_mode_and_type(void)
{
    shmemx_key_plan_t plan = plan_for(3, (int32_t[]){2, 0, 2}, 3), empty, keyless;
    EXPECT(shmemx_key_plan_create(&empty, 2, NULL, 0) == 0);
    EXPECT(shmemx_key_plan_create(&keyless, 0, NULL, 0) == 0);
    FOR_EACH_MODE (mode) {
        float floats[3];
        double doubles[3];
        world_in_mode(mode);
        shmemx_sum_by_plan(SHMEM_TEAM_WORLD, floats, plan, ((float[]){1, 2, 4}));
        EXPECT(floats[0] == (float)(2 * n_pes) && floats[1] == 0 &&
               floats[2] == (float)(5 * n_pes));
        shmemx_sum_by_plan(SHMEMX_TEAM_SELF, doubles, plan, ((double[]){8, 16, 32}));
        EXPECT(doubles[0] == 16 && doubles[1] == 0 && doubles[2] == 40);
        shmemx_double_sum_by_plan(SHMEM_TEAM_WORLD, doubles, empty, NULL);
        EXPECT(doubles[0] == 0 && !signbit(doubles[0]) && doubles[2] == 40);
        EXPECT(shmemx_double_sum_by_plan(SHMEM_TEAM_WORLD, NULL, keyless, NULL) == 0);
    }
    shmemx_key_plan_destroy(SHMEMX_KEY_PLAN_INVALID);
    shmemx_key_plan_destroy(keyless);
    shmemx_key_plan_destroy(empty);
    shmemx_key_plan_destroy(plan);
}

const struct test_case by_key_cases[] = {CASE(sum_by_key), CASE(ordered_sums_of_millions_of_keys),
                                         CASE(one_plan_for_every_team_mode_and_type), END_OF_CASES};
