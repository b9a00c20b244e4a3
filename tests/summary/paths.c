/* Which way a sum goes, as the messages of each PE show, and that its bits are right either way.
 * For a power of two of nodes, so that every leader sends equally often in an allreduce. Usage:
 * paths [CASE...] */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/sends.h"
#include "support/values.h"

enum { MOST_PES = 8, MOST_LOCAL = 700, PAUSE = 4 };

static shmem_team_t team;
static int sends_of_an_allreduce, sends_of_a_scan;

/* A team without a history. */
static void start_team(shmemx_reduce_mode_t mode)
{
    long value = 0;
    EXPECT(n_pes <= MOST_PES);
    team = strided_team(SHMEM_TEAM_WORLD, 0, 1, n_pes);
    shmemx_team_set_reduce_mode(team, mode);
    sent = 0;
    shmem_long_sum_reduce(team, &value, &value, 1);
    sends_of_an_allreduce = sent;
    shmem_long_sum_exscan(team, &value, &value, 1);
    sends_of_a_scan = sent - sends_of_an_allreduce;
    EXPECT(my_pe > 0 || sends_of_an_allreduce > 0);
}

#define EXPECT_EXCHANGES(allreduces, scans) \
    EXPECT(sent == (allreduces)*sends_of_an_allreduce + (scans)*sends_of_a_scan)

static real *spread_values(size_t count)
{
    real *values = allocate(count, sizeof *values);
    random_values(&agreed, &double_format, SPREAD, values, count);
    return values;
}

/* Fields of the joined array lie one after the other in values. */
static void sum_fields(const real *values, const size_t *lengths, size_t nfields)
{
    size_t first = 0, total = 0, count = lengths[my_pe];
    for (int pe = 0; pe < n_pes; pe++) {
        first += pe < my_pe ? lengths[pe] : 0;
        total += lengths[pe];
    }
    double *x = allocate(nfields * count, sizeof *x), *sums = allocate(nfields, sizeof *sums);
    for (size_t i = 0; i < nfields * count; i++)
        x[i] = (double)values[i / count * total + first + i % count];
    sent_bytes = (size_t)(sent = 0);
    shmemx_double_global_sum_fields(team, sums, x, count, nfields, count);
    for (size_t f = 0; f < nfields; f++)
        EXPECT(is_answer(&double_format, &sums[f],
                         dot_in_mode(&double_format, shmemx_team_get_reduce_mode(team),
                                     values + f * total, NULL, total)));
    free(sums);
    free(x);
}

static void one_length_changes(void)
{
    real *values = spread_values((size_t)3 * MOST_PES * MOST_LOCAL);
    for (int changed = 0; changed < n_pes; changed++) {
        size_t lengths[MOST_PES] = {64, 64, 64, 64, 64, 64, 64, 64};
        start_team(SHMEMX_REDUCE_ORDERED);
        sum_fields(values, lengths, 3);
        EXPECT_EXCHANGES(1, 1);
        sum_fields(values, lengths, 3);
        EXPECT_EXCHANGES(1, 0);

        /* The guesses fail, and the subtrees of the new cut need more rows. */
        lengths[changed] = 127;
        sum_fields(values, lengths, 3);
        EXPECT_EXCHANGES(3, 1);
        for (int call = 0; call <= PAUSE; call++) {
            sum_fields(values, lengths, 3);
            EXPECT_EXCHANGES(1, call < PAUSE);
        }
        shmem_team_destroy(team);
    }
    free(values);
}

static void lengths_that_recur(void)
{
    static const size_t cuts[][MOST_PES] = {
        {9, 5, 0, 7, 1, 2, 3, 4}, {10, 5, 0, 7, 1, 2, 3, 4}, {0, 0, 0, 600}, {0}};
    real *values = spread_values(MOST_LOCAL);
    start_team(SHMEMX_REDUCE_ORDERED);
    for (size_t call = 0; call < 6 * LENGTH(cuts); call++) {
        sum_fields(values, cuts[call % LENGTH(cuts)], 1);
        if (call >= 4 * LENGTH(cuts))
            EXPECT_EXCHANGES(1, 0);
    }
    shmem_team_destroy(team);
    free(values);
}

static void a_field_takes_a_few_words(void)
{
    enum { FIELDS = 100, LOCAL = 50 };
    const size_t lengths[MOST_PES] = {LOCAL, LOCAL, LOCAL, LOCAL, LOCAL, LOCAL, LOCAL, LOCAL};
    real *values = spread_values((size_t)FIELDS * LOCAL * MOST_PES);
    for (int is_exact = 0; is_exact < 2; is_exact++) {
        start_team(is_exact ? SHMEMX_REDUCE_EXACT : SHMEMX_REDUCE_ORDERED);
        sum_fields(values, lengths, FIELDS);
        sum_fields(values, lengths, FIELDS);
        EXPECT_EXCHANGES(1, 0);
        EXPECT(sent_bytes <= (size_t)sent * FIELDS * (is_exact ? 4 : 10) * sizeof(double));
        shmem_team_destroy(team);
    }
    free(values);
}

/* Pairs that cancel, one half on PE 0 and the other on the last. The sum is 1 + 2^-53 + nudge. */
static void fill_near_tie(real *values, size_t total, real nudge)
{
    for (size_t i = 0; i < total / 2; i++) {
        values[i] = i < 3 ? 0 : ldexp(1 + (double)i * 0x1.3579p-31, -25 - (int)(i % 30));
        values[total - 1 - i] = -values[i];
    }
    values[0] = 1;
    values[1] = 0x1p-53;
    values[total - 1] = nudge;
}

static void near_a_tie(void)
{
    static const size_t lengths[MOST_PES] = {600, 600, 600, 600, 600, 600, 600, 600};
    const size_t total = 600 * (size_t)n_pes;
    real *values = allocate(total, sizeof *values);
    int paths[2][2] = {0};
    for (int exponent = -86; exponent < -62; exponent++) {
        const int side = exponent & 1;
        start_team(SHMEMX_REDUCE_EXACT);
        fill_near_tie(values, total, ldexp(side ? 1 : -1, exponent));
        sum_fields(values, lengths, 1);
        /* Every leader must have done as PE 0 has. */
        static int exchanges;
        const int own_sent = sent;
        exchanges = my_pe == 0 ? sent / sends_of_an_allreduce : 0;
        shmem_int_max_reduce(team, &exchanges, &exchanges, 1);
        EXPECT(own_sent == exchanges * sends_of_an_allreduce && exchanges <= 2);
        paths[side][exchanges - 1]++;
        shmem_team_destroy(team);
    }
    EXPECT(paths[0][0] && paths[0][1] && paths[1][0] && paths[1][1]);

    /* After a failure, calls go straight to accumulators for a while. */
    start_team(SHMEMX_REDUCE_EXACT);
    for (int call = 0; call < PAUSE + 3; call++) {
        fill_near_tie(values, total, call ? 0x1p-56 : 0);
        sum_fields(values, lengths, 1);
        EXPECT_EXCHANGES(call ? 1 : 2, 0);
        EXPECT(sent == 0 || (sent_bytes / (size_t)sent == 32) == (call > PAUSE));
    }
    shmem_team_destroy(team);
    free(values);
}

static void zeros_take_one_exchange(void)
{
    real *values = allocate((size_t)3 * MOST_PES * MOST_LOCAL, sizeof *values);
    start_team(SHMEMX_REDUCE_EXACT);
    for (size_t local = 0; local <= MOST_LOCAL; local += MOST_LOCAL / 2) {
        const size_t lengths[MOST_PES] = {local, local}, total = 2 * local;
        for (size_t i = 0; i < total; i++) {
            values[i] = 0;
            values[total + i] = -0.0L;
            /* Short values that cancel are known to do so. */
            values[2 * total + i] = local < MOST_LOCAL ? (i < local ? 0.1 : -0.1) : 0;
        }
        sum_fields(values, lengths, 3);
        EXPECT_EXCHANGES(1, 0);
        EXPECT(sent_bytes == (size_t)sent * 3 * 32);
    }
    shmem_team_destroy(team);
    free(values);
}

/* Needs SHMEM_ALGORITHM=estimates, and 4 PEs or more. In place, so that an undecided element must
 * keep its value for the second exchange. */
static void elementwise_sums(void)
{
    enum { COUNT = 200, HARD = 77 };
    real *values = spread_values((size_t)COUNT * MOST_PES);
    double mine[COUNT];
    start_team(SHMEMX_REDUCE_EXACT);
    for (int has_hard_one = 0; has_hard_one < 2; has_hard_one++) {
        if (has_hard_one)
            memcpy(values + (size_t)HARD * MOST_PES, (real[MOST_PES]){1, 0x1p-53, 0x1p-300},
                   MOST_PES * sizeof *values);
        for (size_t i = 0; i < COUNT; i++)
            mine[i] = (double)values[i * MOST_PES + (size_t)my_pe];
        sent_bytes = (size_t)(sent = 0);
        shmem_double_sum_reduce(team, mine, mine, COUNT);
        EXPECT_EXCHANGES(1 + has_hard_one, 0);
        EXPECT(has_hard_one || sent_bytes == (size_t)sent * COUNT * 32);
        for (size_t i = 0; i < COUNT; i++)
            EXPECT(mine[i] ==
                   exact_dot(&double_format, values + i * MOST_PES, NULL, (size_t)n_pes));
    }
    shmem_team_destroy(team);
    free(values);
}

/* Calls work through so many at a time, and remember what happened in between. */
static void more_than_a_batch(void)
{
    enum { FIELDS = 2100, ELEMENTS = 70000 };
    const size_t lengths[MOST_PES] = {2, 0, 1, 1};
    real *values = allocate((size_t)4 * FIELDS, sizeof *values);
    for (size_t f = 0; f < FIELDS; f++)
        memcpy(values + 4 * f, (real[]){1 + (real)f * 0x1p-52L, 0x1p-53, 0, f % 3 ? 0 : 0x1p-300},
               4 * sizeof *values);
    FOR_EACH_MODE (mode) {
        start_team(mode);
        sum_fields(values, lengths, FIELDS);
        shmem_team_destroy(team);
    }
    free(values);

    double *sums = allocate(ELEMENTS, sizeof *sums);
    start_team(SHMEMX_REDUCE_EXACT);
    for (int is_hard = 0; is_hard < 2; is_hard++) {
        for (size_t i = 0; i < ELEMENTS; i++)
            sums[i] =
                (double[MOST_PES]){0x1p53, 1, is_hard ? 0x1p-300 : 0.5, 2.0 * (double)i}[my_pe];
        shmem_double_sum_reduce(team, sums, sums, ELEMENTS);
        for (size_t i = 0; i < ELEMENTS; i++)
            EXPECT(sums[i] == 0x1p53 + 2.0 * (double)(i + 1));
    }
    shmem_team_destroy(team);
    free(sums);
}

static void results_over_the_values(void)
{
    enum { FIELDS = 1500 };
    static double x[2 * FIELDS];
    FOR_EACH_MODE (mode) {
        start_team(mode);
        for (size_t i = 0; i < LENGTH(x); i++)
            x[i] = 1;
        shmemx_double_global_sum_fields(team, x + FIELDS, x, 2, FIELDS, 2);
        for (size_t f = 0; f < FIELDS; f++)
            EXPECT(x[FIELDS + f] == 2 * n_pes);
        shmem_team_destroy(team);
    }
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(one_length_changes), CASE(lengths_that_recur),      CASE(a_field_takes_a_few_words),
        CASE(near_a_tie),         CASE(zeros_take_one_exchange), CASE(elementwise_sums),
        CASE(more_than_a_batch),  CASE(results_over_the_values), END_OF_CASES};
    return run_cases(argc, argv, SHMEM_THREAD_SINGLE,
                     (const struct test_case *const[]){cases, NULL});
}
