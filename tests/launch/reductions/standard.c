/* Standard reductions and scans over all PEs, against the oracle. */
#include <string.h>

#include "cases.h"
#include "support/controls.h"
#include "support/problem.h"

static void solve_and_compare(const struct problem *problem, size_t count,
                              enum arrangement arrangement, unsigned controls)
{
    const void *dest = solve(problem, count, arrangement, controls, &agreed);
    const struct routine *routine = problem->routine;
    size_t bytes = count * routine->element->size;
    bool is_scan = routine->form == INSCAN || routine->form == EXSCAN;
    bool has_padding = routine->element->format == &long_double_format;
    if (problem->is_pinned)
        add_to_digest(dest, bytes);
    else if (!is_scan && !has_padding)
        expect_same_on_team(SHMEM_TEAM_WORLD, dest, bytes);
}

static enum arrangement any_arrangement(void)
{
    return (enum arrangement)random_below(&agreed, ARRANGEMENTS);
}

static void every_routine_in_every_mode(void)
{
    struct problem problem;
    FOR_EACH_MODE (mode) {
        struct group world = world_in_mode(mode);
        for (size_t i = 0; i < routine_count; i++) {
            const struct element *element = routines[i].element;
            pose(&problem, &routines[i], &world, EVERY_FLAVOUR, random_bits(&agreed));
            solve_and_compare(&problem, COLUMNS + random_size(&agreed, 30000 / element->size),
                              any_arrangement(), 0);
            if (element->format || thorough)
                solve_and_compare(&problem, 1 + random_below(&agreed, 7), any_arrangement(), 0);
        }
    }
}

/* Vector code decides for a block at a time, so it also needs inputs that are all of one kind. */
static void sums_of_every_flavour(void)
{
    static const char *const names[] = {"shmem_float_sum_reduce",      "shmem_double_sum_reduce",
                                        "shmem_longdouble_sum_reduce", "shmem_complexd_sum_reduce",
                                        "shmem_float_sum_exscan",      "shmem_double_sum_inscan"};
    struct problem problem;
    FOR_EACH_MODE (mode) {
        struct group world = world_in_mode(mode);
        int flavours = mode == SHMEMX_REDUCE_FAST ? WHOLE_RANGE : FLAVOURS;
        for (size_t i = 0; i < LENGTH(names); i++)
            for (int flavour = 0; flavour < flavours; flavour++) {
                pose(&problem, routine_named(names[i]), &world, flavour, random_bits(&agreed));
                solve_and_compare(&problem, COLUMNS + random_size(&agreed, 2000), ALL_HEAP, 0);
                solve_and_compare(&problem, 1, ALL_HEAP, 0);
            }
    }
}

/* If any order would pass, agreeing with the oracle would prove nothing. */
static void another_order_gives_other_bits(void)
{
    enum { COUNT = 200 };
    static double source[COUNT], ordered[COUNT], exact[COUNT];
    real values[COUNT][MAX_MEMBERS];
    for (size_t i = 0; i < COUNT; i++) {
        random_values(&agreed, &double_format, SPREAD, values[i], (size_t)n_pes);
        source[i] = (double)values[i][my_pe];
    }
    world_in_mode(SHMEMX_REDUCE_ORDERED);
    shmem_double_sum_reduce(SHMEM_TEAM_WORLD, ordered, source, COUNT);
    world_in_mode(SHMEMX_REDUCE_EXACT);
    shmem_double_sum_reduce(SHMEM_TEAM_WORLD, exact, source, COUNT);

    int unlike_exact = 0, unlike_forward = 0, unlike_backward = 0;
    for (size_t i = 0; i < COUNT; i++) {
        EXPECT(ordered[i] == tree_sum(&double_format, values[i], (size_t)n_pes));
        EXPECT(exact[i] == exact_dot(&double_format, values[i], NULL, (size_t)n_pes));
        double forward = 0, backward = 0;
        for (int pe = 0; pe < n_pes; pe++) {
            forward += (double)values[i][pe];
            backward += (double)values[i][n_pes - 1 - pe];
        }
        unlike_exact += ordered[i] != exact[i];
        unlike_forward += ordered[i] != forward;
        unlike_backward += ordered[i] != backward;
    }
    EXPECT(n_pes < 3 || (unlike_exact > COUNT / 20 && unlike_backward > COUNT / 20));
    EXPECT(n_pes < 4 || unlike_forward > COUNT / 20);
}

static void solve_size(shmemx_reduce_mode_t mode, const struct routine *routine, size_t count,
                       bool in_every_arrangement)
{
    struct problem problem;
    struct group world = world_in_mode(mode);
    /* Fast sums of other values are compared one by one, and hard exact sums are slow. */
    int flavour = mode == SHMEMX_REDUCE_FAST ? WHOLE_NUMBERS : SPREAD;
    if (count < 4096 && random_below(&agreed, 2))
        flavour = ANY_FLAVOUR;
    pose(&problem, routine, &world, flavour, random_bits(&agreed));
    if (!in_every_arrangement) {
        solve_and_compare(&problem, count, any_arrangement(), 0);
        return;
    }
    for (enum arrangement arrangement = 0; arrangement < ARRANGEMENTS; arrangement++)
        solve_and_compare(&problem, count, arrangement, 0);
}

/* Algorithms switch on the number of bytes. The quick run samples the largest sizes, differently
 * for each number of PEs. */
static void sizes_around_powers_of_two(void)
{
    const struct routine *double_sum = routine_named("shmem_double_sum_reduce");
    for (size_t bytes = 8; bytes <= 4 << 20; bytes *= 2) {
        size_t count = bytes / sizeof(double);
        size_t counts[] = {count - 1, count, count + 1,
                           count + random_below(&agreed, count / 2 + 1)};
        for (size_t i = 0; i < LENGTH(counts); i++) {
            bool is_sampled = !thorough && bytes > 64 << 10;
            if (is_sampled && bytes > 512 << 10 && random_below(&agreed, 2))
                continue;
            shmemx_reduce_mode_t sample = (shmemx_reduce_mode_t)random_below(&agreed, 3);
            FOR_EACH_MODE (mode)
                if (!is_sampled || mode == sample)
                    solve_size(mode, double_sum, counts[i],
                               thorough || (!is_sampled && mode == sample));
        }
    }
}

static void other_routines_around_powers_of_two(void)
{
    size_t limit = thorough ? 4 << 20 : 1 << 20;
    for (size_t bytes = 16; bytes <= limit; bytes *= 2) {
        int repeats = thorough ? 12 : bytes > 128 << 10 ? 2 : 6;
        for (int i = 0; i < repeats; i++) {
            const struct routine *routine = random_routine(&agreed, i % 3 == 2);
            size_t count = bytes / routine->element->size - 1 + random_below(&agreed, 3);
            solve_size((shmemx_reduce_mode_t)random_below(&agreed, 3), routine, count, false);
        }
    }
}

/* Few calls that reach from one element to several pieces, for a forced algorithm or many PEs. */
static void every_length_of_sum_and_scan(void)
{
    static const char *const names[] = {"shmem_double_sum_reduce", "shmem_float_sum_reduce",
                                        "shmem_double_sum_inscan", "shmem_float_sum_exscan"};
    FOR_EACH_MODE (mode)
        for (size_t i = 0; i < LENGTH(names); i++) {
            const struct routine *routine = routine_named(names[i]);
            const size_t longest = i == 0 ? 1200 << 10 : 300 << 10;
            for (size_t bytes = longest; bytes >= routine->element->size; bytes /= 12)
                solve_size(mode, routine, bytes / routine->element->size, false);
            solve_size(mode, routine, 1, false);
        }
}

static void every_small_count(void)
{
    static const char *const names[] = {"shmem_uchar_sum_reduce", "shmem_float_sum_reduce",
                                        "shmem_double_sum_inscan"};
    struct problem problem;
    for (size_t i = 0; i < LENGTH(names); i++) {
        struct group world = world_in_mode(i == 1 ? SHMEMX_REDUCE_EXACT : SHMEMX_REDUCE_ORDERED);
        pose(&problem, routine_named(names[i]), &world, EVERY_FLAVOUR, random_bits(&agreed));
        for (size_t count = 1; count * problem.routine->element->size <= 136; count++)
            solve_and_compare(&problem, count, any_arrangement(), 0);
    }
}

static void count_of_zero_with_null_pointers(void)
{
    FOR_EACH_MODE (mode) {
        struct group world = world_in_mode(mode);
        for (size_t i = 0; i < routine_count; i++)
            if (routines[i].element->format || mode == SHMEMX_REDUCE_FAST)
                routines[i].call(&world, NULL, NULL, 0);
        solve_at_random(&world, 100, random_bits(&agreed), NULL);
    }
}

/* Each PE has controls of its own. */
static void callers_controls_do_not_matter(void)
{
    struct problem problem;
    FOR_EACH_MODE (mode) {
        struct group world = world_in_mode(mode);
        for (size_t i = 0; i < routine_count; i++) {
            const struct routine *routine = &routines[i];
            bool rounds = routine->operation == SUM || routine->operation == PROD;
            if (!routine->element->format || (rounds && mode == SHMEMX_REDUCE_FAST))
                continue;
            pose(&problem, routine, &world, EVERY_FLAVOUR, random_bits(&agreed));
            size_t counts[] = {1, COLUMNS + random_size(&agreed, 10000)};
            for (size_t j = 0; j < LENGTH(counts); j++)
                solve_and_compare(&problem, counts[j], any_arrangement(),
                                  (unsigned)random_below(&own, CONTROL_COMBINATIONS));
        }
    }
}

const struct test_case reduction_cases[] = {
    CASE(every_routine_in_every_mode),         CASE(sums_of_every_flavour),
    CASE(another_order_gives_other_bits),      CASE(every_small_count),
    CASE(every_length_of_sum_and_scan),        CASE(sizes_around_powers_of_two),
    CASE(other_routines_around_powers_of_two), CASE(count_of_zero_with_null_pointers),
    CASE(callers_controls_do_not_matter),      END_OF_CASES,
};
