/* Results worked out on paper, which hold the oracle to account as well as the library. */
#include <complex.h>
#include <float.h>
#include <math.h>
#include <string.h>

#include "cases.h"
#include "support/controls.h"
#include "support/routines.h"

enum { COUNT = 131 }; /* a vector body and a tail */

static uint64_t bits_of(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static const struct example {
    enum operation operation;
    int count;
    double values[7];
    double ordered, exact;
} examples[] = {
    {SUM, 4, {1, 0x1p53, 1, -0x1p53}, 1, 2},
    {SUM, 3, {0.1, 0.2, 0.3}, 0x1.3333333333334p-1, 0.6},
    {SUM, 3, {1e308, 1e308, -1e308}, INFINITY, 1e308},
    {SUM, 3, {1, 0x1p-53, 0x1p-1074}, 1, 1 + 0x1p-52},
    {SUM, 2, {DBL_MAX, 0x1p970}, INFINITY, INFINITY},
    {SUM, 3, {DBL_MAX, 0x1p970, -0x1p-1074}, INFINITY, DBL_MAX},
    {SUM, 7, {0x1p53, 1, 1, 0, 1, 1, 1}, 0x1p53 + 4, 0x1p53 + 4},
    {SUM, 6, {0x1p53, 0, 0, 0, 1, 1}, 0x1p53 + 2, 0x1p53 + 2},
    {SUM, 5, {1, 0, 0x1p53, 0, -0x1p53}, 0, 1},
    {SUM, 2, {-0.0, -0.0}, -0.0, -0.0},
    {SUM, 3, {-0.0, 0.0, -0.0}, 0.0, 0.0},
    {SUM, 2, {-1, 1}, 0.0, 0.0},
    {SUM, 2, {INFINITY, -INFINITY}, NAN, NAN},
    {SUM, 3, {-1e308, -1e308, INFINITY}, NAN, INFINITY},
    {SUM, 1, {-NAN}, NAN, NAN},
    {PROD, 4, {1e200, 1e200, 1e-200, 1e-200}, NAN, NAN},
    {MAX, 4, {1, 2, NAN, 4}, NAN, NAN},
    {MAX, 2, {-0.0, 0.0}, 0.0, 0.0},
    {MAX, 2, {0x1p-1074, 0x1p-1073}, 0x1p-1073, 0x1p-1073},
    {MIN, 2, {0.0, -0.0}, -0.0, -0.0},
    {MIN, 2, {-0.0, 0.0}, -0.0, -0.0},
    {MIN, 1, {-NAN}, NAN, NAN},
};

static const char *const double_routines[] = {
    [MAX] = "shmem_double_max_reduce",
    [MIN] = "shmem_double_min_reduce",
    [SUM] = "shmem_double_sum_reduce",
    [PROD] = "shmem_double_prod_reduce",
};

static void check_example(const struct example *example, shmem_team_t team)
{
    static double source[COUNT], dest[COUNT];
    FOR_EACH_MODE (mode) {
        if (mode == SHMEMX_REDUCE_FAST && example->operation >= SUM)
            continue;
        shmemx_team_set_reduce_mode(team, mode);
        struct group group = group_of_team(team);
        for (size_t i = 0; i < COUNT; i++)
            source[i] = example->values[group.rank];
        routine_named(double_routines[example->operation])->call(&group, dest, source, COUNT);
        double expected = mode == SHMEMX_REDUCE_EXACT ? example->exact : example->ordered;
        for (size_t i = 0; i < COUNT; i++)
            if (bits_of(dest[i]) != (isnan(expected) ? 0x7ff8ULL << 48 : bits_of(expected)))
                FAIL("example %td, %s: %a, not %a", example - examples, mode_names[mode], dest[i],
                     expected);
    }
}

static void worked_examples(void)
{
    for (int size = 1; size <= n_pes && size <= 7; size++) {
        shmem_team_t team = strided_team(SHMEM_TEAM_WORLD, n_pes - size, 1, size);
        for (size_t i = 0; i < LENGTH(examples); i++)
            if (examples[i].count == size && team != SHMEM_TEAM_INVALID)
                check_example(&examples[i], team);
        shmem_team_destroy(team);
    }
}

static struct answer oracles_answer(const struct example *example, shmemx_reduce_mode_t mode)
{
    const size_t count = (size_t)example->count;
    real values[LENGTH(example->values)];
    for (size_t i = 0; i < LENGTH(values); i++)
        values[i] = example->values[i];
    if (example->operation == SUM)
        return dot_in_mode(&double_format, mode, values, NULL, count);
    if (example->operation == PROD)
        return (struct answer){tree_product(&double_format, values, count), 0};
    return (struct answer){(example->operation == MAX ? maximum : minimum)(values, count), 0};
}

static void oracle_agrees_with_the_examples(void)
{
    for (size_t i = 0; i < LENGTH(examples); i++) {
        const struct example *example = &examples[i];
        EXPECT(is_answer(&double_format, &example->ordered,
                         oracles_answer(example, SHMEMX_REDUCE_ORDERED)));
        EXPECT(is_answer(&double_format, &example->exact,
                         oracles_answer(example, SHMEMX_REDUCE_EXACT)));
    }
}

static void integers_wrap_and_unsigned_compare_as_unsigned(void)
{
    static short shorts[COUNT];
    static unsigned char bytes[COUNT];
    static uint64_t words[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        shorts[i] = (short)(my_pe < 2 ? 16384 : 0);
        bytes[i] = my_pe == 0 ? 0x80 : 0x7f;
        words[i] = my_pe == 0 ? 1ULL << 63 : INT64_MAX;
    }
    shmem_sum_reduce(SHMEM_TEAM_WORLD, shorts, shorts, COUNT);
    shmem_max_reduce(SHMEM_TEAM_WORLD, bytes, bytes, COUNT);
    shmem_max_reduce(SHMEM_TEAM_WORLD, words, words, COUNT);
    for (size_t i = 0; i < COUNT; i++) {
        EXPECT(shorts[i] == (n_pes == 1 ? 16384 : -32768));
        EXPECT(bytes[i] == 0x80 && words[i] == 1ULL << 63);
    }
}

/* (1 + e)(1 - e) - 1 is -e^2 if fused, and 0 if each operation is rounded. */
static void complex_product_is_not_fused(void)
{
    shmem_team_t pair = strided_team(SHMEM_TEAM_WORLD, 0, 1, n_pes > 1 ? 2 : 1);
    static double _Complex values[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        values[i] = (my_pe == 0 ? 1 + 0x1p-30 : 1 - 0x1p-30) + (double _Complex)I;
    if (pair != SHMEM_TEAM_INVALID) {
        shmemx_team_set_reduce_mode(pair, SHMEMX_REDUCE_ORDERED);
        shmem_prod_reduce(pair, values, values, COUNT);
        for (size_t i = 0; n_pes > 1 && i < COUNT; i++)
            EXPECT(creal(values[i]) == 0 && cimag(values[i]) == 2);
    }
    shmem_team_destroy(pair);
}

static void fast_sums_use_the_callers_rounding(void)
{
    static double source[COUNT], dest[COUNT];
    world_in_mode(SHMEMX_REDUCE_FAST);
    for (size_t i = 0; i < COUNT; i++)
        source[i] = my_pe == 0 ? 1 : my_pe == n_pes - 1 ? 0x1p-80 : 0;
    set_controls(ROUND_UP);
    shmem_double_sum_reduce(SHMEM_TEAM_WORLD, dest, source, COUNT);
    expect_controls_kept();
    for (size_t i = 0; i < COUNT; i++)
        EXPECT(dest[i] == (n_pes == 1 ? 1 : 1 + 0x1p-52));
}

static void dots_round_once_in_exact_mode(void)
{
    static const struct {
        double x[3], y[3], exact;
    } dots[] = {
        {{1e200, 1e200, 3}, {1e200, -1e200, 5}, 15},
        {{0x1p-538, 0x1p-538, 0x1p-538}, {0x1p-538, 0x1p-538, 0x1p-538}, 0x1p-1074},
        {{-1e-200, 0, 0}, {1e-200, 0, 0}, -0.0},
        {{-0.0, 0.0, -1}, {1, -1, 0.0}, -0.0},
        {{1 + 0x1p-30, 1, 0}, {1 - 0x1p-30, -1, 0}, -0x1p-60},
        {{INFINITY, 1, 1}, {0, 1, 1}, NAN},
        {{-INFINITY, 1e300, 1}, {1e-300, 1e300, 1}, -INFINITY},
    };
    world_in_mode(SHMEMX_REDUCE_EXACT);
    size_t first = 3 * (size_t)my_pe / (size_t)n_pes;
    size_t count = 3 * (size_t)(my_pe + 1) / (size_t)n_pes - first;
    for (size_t i = 0; i < LENGTH(dots); i++) {
        double result = 1;
        shmemx_global_dot(SHMEM_TEAM_WORLD, &result, dots[i].x + first, dots[i].y + first, count);
        if (bits_of(result) != bits_of(dots[i].exact))
            FAIL("dot %zu is %a, not %a", i, result, dots[i].exact);
    }
}

static void results_of_nothing(void)
{
    FOR_EACH_MODE (mode) {
        world_in_mode(mode);
        double results[4] = {1, 1, 1, 1};
        EXPECT(shmemx_double_global_sum(SHMEM_TEAM_WORLD, &results[0], NULL, 0) == 0);
        EXPECT(shmemx_double_global_dot(SHMEM_TEAM_WORLD, &results[1], NULL, NULL, 0) == 0);
        EXPECT(shmemx_double_global_max(SHMEM_TEAM_WORLD, &results[2], NULL, 0) == 0);
        EXPECT(shmemx_double_global_min(SHMEM_TEAM_WORLD, &results[3], NULL, 0) == 0);
        EXPECT(bits_of(results[0]) == 0 && bits_of(results[1]) == 0);
        EXPECT(results[2] == -INFINITY && results[3] == INFINITY);

        EXPECT(shmemx_double_sum_by_key(SHMEM_TEAM_WORLD, results, 4, NULL, NULL, 0) == 0);
        EXPECT(bits_of(results[2]) == 0 && bits_of(results[3]) == 0);
        EXPECT(shmemx_double_sum_by_key(SHMEM_TEAM_WORLD, NULL, 0, NULL, NULL, 0) == 0);
        EXPECT(shmemx_double_global_sum_fields(SHMEM_TEAM_WORLD, NULL, NULL, 0, 0, 0) == 0);
        EXPECT(shmemx_double_global_dots(SHMEM_TEAM_WORLD, NULL, NULL, NULL, 0, 0) == 0);
        EXPECT(shmemx_accum_reduce(SHMEM_TEAM_WORLD, NULL, 0) == 0);
    }
}

const struct test_case known_value_cases[] = {
    CASE(oracle_agrees_with_the_examples),
    CASE(worked_examples),
    CASE(integers_wrap_and_unsigned_compare_as_unsigned),
    CASE(complex_product_is_not_fused),
    CASE(fast_sums_use_the_callers_rounding),
    CASE(dots_round_once_in_exact_mode),
    CASE(results_of_nothing),
    END_OF_CASES,
};
