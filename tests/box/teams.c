/* Boxes over a team and into accumulators, and the difference of accumulators.
 * Usage: teams [MISUSE] */
#include <math.h>
#include <shmemx.h>

#include "../arith/expected.h"
#include "../common/controls.h"
#include "expect.h"
#include "trial.h"

enum { ROUNDS = 3 * 2 * (SHAPE_COUNT + 1), MOST_FIELDS = 1100 };

static union {
    float floats[MOST_FIELDS + 1];
    double doubles[MOST_FIELDS + 1];
} all_results;
static double *const results = all_results.doubles;
static shmemx_accum_t accums[MOST_FIELDS];

#define REDUCE(routine, trial, own)                                                            \
    ((trial)->type == TYPE_FLOAT                                                               \
         ? routine(SHMEM_TEAM_WORLD, all_results.floats, &(own)->box.floats, (trial)->nfields) \
         : routine(SHMEM_TEAM_WORLD, results, &(own)->box.doubles, (trial)->nfields))

static void check_reduction(struct recipe recipe, shmemx_reduce_mode_t mode, enum reduce_op op)
{
    recipe.has_weights &= op == OP_SUM;
    if (mode == SHMEMX_REDUCE_FAST && op == OP_SUM)
        recipe.shape = SHAPE_WHOLE_NUMBERS;
    const struct trial trial = trial_create(recipe, (size_t)shmem_n_pes());
    const struct sample *own = &trial.parts[shmem_my_pe()];
    const size_t size = elem_size(trial.type);
    memset(results, 0x55, sizeof all_results);
    shmemx_team_set_reduce_mode(SHMEM_TEAM_WORLD, mode);

    set_hostile_controls();
    const uint64_t controls = read_controls();
    const int status = op == OP_SUM   ? REDUCE(shmemx_global_sum_box, &trial, own)
                       : op == OP_MAX ? REDUCE(shmemx_global_max_box, &trial, own)
                                      : REDUCE(shmemx_global_min_box, &trial, own);
    EXPECT(status == 0 && read_controls() == controls);
    set_default_controls();

    EXPECT(((const char *)results)[trial.nfields * size] == 0x55);
    if (op != OP_SUM || mode == SHMEMX_REDUCE_ORDERED)
        EXPECT(trial_agrees(&trial, op, results));
    else if (mode == SHMEMX_REDUCE_EXACT)
        EXPECT(trial_agrees(&trial, OP_EXACT_SUM, results));
    else
        EXPECT(trial_has_values(&trial, results));
    trial_destroy(&trial);
}

static void add_sample(shmemx_accum_t *to, const struct sample *sample)
{
    if (sample->recipe.type == TYPE_FLOAT)
        shmemx_accum_add_box(to, &sample->box.floats, sample->recipe.nfields);
    else
        shmemx_accum_add_box(to, &sample->box.doubles, sample->recipe.nfields);
}

static void read_accums(const struct trial *trial)
{
    for (size_t field = 0; field < trial->nfields; field++) {
        if (trial->type == TYPE_FLOAT)
            all_results.floats[field] = shmemx_float_accum_value(&accums[field]);
        else
            results[field] = shmemx_double_accum_value(&accums[field]);
    }
}

static void check_accumulators(struct recipe recipe)
{
    const struct trial trial = trial_create(recipe, (size_t)shmem_n_pes());
    memset(accums, 0, trial.nfields * sizeof *accums);
    set_hostile_controls();
    add_sample(accums, &trial.parts[shmem_my_pe()]);
    set_default_controls();
    shmemx_accum_reduce(SHMEM_TEAM_WORLD, accums, trial.nfields);
    read_accums(&trial);
    EXPECT(trial_agrees(&trial, OP_EXACT_SUM, results));
    trial_destroy(&trial);
}

/* a - b is the sum of a's terms, the opposites of b's, and +0. */
static void check_difference(struct recipe recipe)
{
    recipe.nfields = 1;
    const struct trial trial = trial_create(recipe, 2);
    const struct sample *second = &trial.parts[1];
    const size_t size = elem_size(recipe.type);
    shmemx_accum_t other = {0};
    shmemx_accum_init(accums);
    add_sample(accums, &trial.parts[0]);
    add_sample(&other, second);
    shmemx_accum_subtract(accums, &other);
    read_accums(&trial);

    double wanted;
    for (size_t i = 0; i < second->count; i++)
        second->values[i * size + size - 1] ^= (char)0x80;
    trial_result(&trial, OP_EXACT_SUM, 0, &wanted);
    const long double got = real_at(trial.type, results, 0);
    EXPECT(got == 0 ? real_at(trial.type, &wanted, 0) == 0 : memcmp(results, &wanted, size) == 0);
    trial_destroy(&trial);
}

static shmemx_accum_t holding(double x, double y)
{
    shmemx_accum_t accum = {0};
    shmemx_double_accum_add_dot(&accum, &x, &y, 1);
    return accum;
}

static bool difference_is(shmemx_accum_t accum, shmemx_accum_t other, double wanted)
{
    shmemx_accum_subtract(&accum, &other);
    const double got = shmemx_double_accum_value(&accum);
    return memcmp(&got, &wanted, sizeof got) == 0;
}

static void check_special_differences(void)
{
    const shmemx_accum_t empty = {0}, tiny = holding(0x1p-1074, 0x1p-1074);
    EXPECT(difference_is(empty, empty, 0.0));
    EXPECT(difference_is(holding(-0.0, 1), holding(0.0, 1), 0.0));
    EXPECT(difference_is(holding(-0.0, 1), empty, 0.0));
    EXPECT(difference_is(empty, holding(-0.0, 1), 0.0));
    EXPECT(difference_is(holding(1e308, 1e308), holding(1e308, 1e308), 0.0));
    EXPECT(difference_is(empty, tiny, -0.0));
    EXPECT(difference_is(holding(1, 1), holding(INFINITY, 1), -INFINITY));
    EXPECT(difference_is(holding(INFINITY, 1), holding(-INFINITY, 1), INFINITY));
    EXPECT(difference_is(holding(INFINITY, 1), holding(INFINITY, 1), NAN));
    EXPECT(difference_is(empty, holding(NAN, 1), NAN));

    shmemx_accum_t accum = holding(3, 0.1), still_empty = empty;
    shmemx_accum_subtract(&accum, &accum);
    EXPECT(difference_is(accum, empty, 0.0));
    shmemx_accum_subtract(&still_empty, &empty);
    EXPECT(memcmp(&still_empty, &empty, sizeof empty) == 0);
}

/* The last PE alone has a -0 in the second field, and every other element is masked out. */
static void check_nothing_against_minus_zero(shmemx_reduce_mode_t mode)
{
    const double values[2][3] = {{1, 2, 3}, {NAN, -0.0, 5}};
    const bool mask[2][3] = {{0}, {false, shmem_my_pe() == shmem_n_pes() - 1, false}};
    const shmemx_double_box_t box = {1, {3}, {*values, {1}, 3}, .mask = {mask, {1}, 3, 1}};
    shmemx_team_set_reduce_mode(SHMEM_TEAM_WORLD, mode);
    shmemx_global_sum_box(SHMEM_TEAM_WORLD, results, &box, 2);
    EXPECT(results[0] == 0 && !signbit(results[0]) && results[1] == 0 && signbit(results[1]));
}

static void check_strides_never_taken(void)
{
    const shmemx_double_box_t empty = {
        2, {0, 4}, .values = {results, {1, PTRDIFF_MAX}, PTRDIFF_MIN}};
    shmemx_global_max_box(SHMEM_TEAM_WORLD, results, &empty, 2);
    EXPECT(results[1] == -INFINITY);
}

static void misuse(const char *name)
{
    static const double values[8];
    shmemx_double_box_t box = {2, {2, 2}, .values = {values, {1, 4}, 2}};
    size_t nfields = 1;
    if (strcmp(name, "ndims") == 0)
        box.ndims = 0;
    else if (strcmp(name, "values") == 0)
        box.values.first = NULL;
    else if (strcmp(name, "mask") == 0)
        box.mask.first = values;
    else if (strcmp(name, "extent") == 0)
        box.extents[1] = (size_t)-1;
    else if (strcmp(name, "stride") == 0)
        box.values.strides[1] = PTRDIFF_MIN;
    else if (strcmp(name, "reach") == 0)
        box = (shmemx_double_box_t){2, {2, (size_t)1 << 32}, .values = {results, {1, 4}, 0}};
    else if (strcmp(name, "start") == 0)
        box = (shmemx_double_box_t){1, {2}, .values = {results, {-((ptrdiff_t)1 << 32)}, 0}};
    else if (strcmp(name, "weights") == 0)
        box.weights = box.values;
    else if (strcmp(name, "nfields") == 0)
        nfields += (size_t)shmem_my_pe();
    if (strcmp(name, "damaged") == 0) {
        accums[1].words[0] = 7;
        shmemx_accum_subtract(&accums[0], &accums[1]);
    }
    shmemx_global_max_box(SHMEM_TEAM_WORLD, results, strcmp(name, "box") ? &box : NULL, nfields);
}

int main(int argc, char **argv)
{
    shmem_init();
    seed_random(test_seed());
    if (argc > 1)
        misuse(argv[1]);
    for (int round = 0; round < ROUNDS && argc == 1; round++) {
        for (int mode = SHMEMX_REDUCE_FAST; mode <= SHMEMX_REDUCE_EXACT; mode++)
            check_reduction(recipe_for_round(round), mode, OP_SUM);
        check_reduction(recipe_for_round(round), round % 3, random_below(2) ? OP_MAX : OP_MIN);
        check_accumulators(recipe_for_round(round));
        check_difference(recipe_for_round(round));
    }
    check_special_differences();
    check_strides_never_taken();
    check_nothing_against_minus_zero(SHMEMX_REDUCE_ORDERED);
    check_nothing_against_minus_zero(SHMEMX_REDUCE_EXACT);
    printf("PE %d done\n", shmem_my_pe());
    shmem_finalize();
    return 0;
}
