/* Times what an MPI code pays for exact sums: dot products, and a masked, weighted sum of a field
 * inside its halo. The yardstick is a plain vector loop followed by MPI_Allreduce. A team does the
 * same work in each mode. All alternate in one process. */
#include "model.h"

#include <math.h>
#include <shmemx.h>
#include <shmemx_mpi.h>

#include "rounds.h"
#include "solver.h"

/* The team's contenders have the values of their modes. */
enum { COMM = 3, PLAIN, CONTENDERS };
enum { LONGEST_DOT = 1000000 };

struct work {
    const char *name;
    size_t length;  /* of a dot product, or 0 for the model */
    size_t nfields; /* 1, or LEVELS for a sum of each */
};

static _Alignas(64) struct model model;
static _Alignas(64) double x[LONGEST_DOT], y[LONGEST_DOT];
static double results[LEVELS];
static plain_sums_fn *plain_dot;
static plain_levels_fn *plain_model;

/* An island widens with depth, and one other point in ten is dry. Dry points hold NaN. */
static void make_data(uint64_t rank)
{
    for (size_t i = 0; i < LONGEST_DOT; i++) {
        x[i] = random_value(4 * rank, i);
        y[i] = random_value(4 * rank + 1, i);
    }
    for (int k = 0; k < LEVELS; k++)
        for (int j = 0; j < HEIGHT; j++)
            for (int i = 0; i < WIDTH; i++) {
                const uint64_t index = (uint64_t)(k * HEIGHT + j) * WIDTH + (uint64_t)i;
                const bool is_wet = (i - 20) * (i - 20) + (j - 10) * (j - 10) > 100 + 10 * k &&
                                    hash(4 * rank + 2, index) % 10 != 0;
                model.wet[k][j][i] = is_wet;
                model.values[k][j][i] = is_wet ? random_value(4 * rank + 3, index) : NAN;
                model.area[j][i] = 1e9 * cos(0.02 * j + 0.001 * i);
            }
}

static void sum_plainly(const struct work *work)
{
    if (work->length) {
        plain_dot(results, x, y, work->length, 1);
    } else {
        plain_model(results, &model);
        for (int k = 1; k < LEVELS && work->nfields == 1; k++)
            results[0] += results[k];
    }
    MPI_Allreduce(MPI_IN_PLACE, results, (int)work->nfields, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static void sum_model(const struct work *work, int contender)
{
    enum { LEVEL = HEIGHT * WIDTH };
    const shmemx_double_box_t box = {
        .ndims = work->nfields == 1 ? 3 : 2,
        .extents = {NX, NY, LEVELS},
        .values = {&model.values[0][HALO][HALO], {1, WIDTH, LEVEL}, LEVEL},
        .weights = {&model.area[HALO][HALO], {1, WIDTH, 0}, 0},
        .mask = {&model.wet[0][HALO][HALO], {1, WIDTH, LEVEL}, LEVEL, sizeof(int32_t)},
    };
    if (contender == COMM)
        shmemx_mpi_global_sum_box(MPI_COMM_WORLD, results, &box, work->nfields);
    else
        shmemx_global_sum_box(SHMEM_TEAM_WORLD, results, &box, work->nfields);
}

static void sum(const void *given, int contender, uint64_t call)
{
    const struct work *work = given;
    (void)call;
    if (contender == PLAIN)
        sum_plainly(work);
    else if (!work->length)
        sum_model(work, contender);
    else if (contender == COMM)
        shmemx_mpi_global_dot(MPI_COMM_WORLD, results, x, y, work->length);
    else
        shmemx_global_dot(SHMEM_TEAM_WORLD, results, x, y, work->length);
}

static void choose(int contender)
{
    if (contender < COMM)
        shmemx_team_set_reduce_mode(SHMEM_TEAM_WORLD, (shmemx_reduce_mode_t)contender);
}

static void check(const struct work *work)
{
    sum(work, COMM, 0);
    const double exact = results[work->nfields - 1];
    for (int contender = 0; contender < CONTENDERS; contender++) {
        choose(contender);
        sum(work, contender, 0);
        if (!(fabs(results[work->nfields - 1] - exact) <= 1e-10 * fabs(exact)))
            fail("model: the contenders disagree");
    }
}

int main(int argc, char **argv)
{
    static const struct work works[] = {{"dot:100", 100, 1},     {"dot:1000", 1000, 1},
                                        {"dot:10000", 10000, 1}, {"dot:1000000", LONGEST_DOT, 1},
                                        {"60x64x48", 0, 1},      {"each level", 0, LEVELS}};
    MPI_Init(&argc, &argv);
    shmem_init();
    const int rank = shmem_my_pe();
    bind_to_core(rank, shmem_n_pes());
    make_data((uint64_t)rank);
    plain_dot = plain_sums_for(false);
    plain_model = plain_levels();

    if (rank == 0)
        printf("%12s %9s %9s | comm/plain | fast/plain ordered/plain exact/plain\n", "work",
               "plain", "comm");
    for (const struct work *work = works; work < works + sizeof works / sizeof *works; work++) {
        double t[CONTENDERS];
        check(work);
        measure((struct contest){CONTENDERS, choose, sum}, work, t);
        if (rank == 0)
            printf("%12s %9.2f %9.2f | %10.2f | %10.2f %13.2f %11.2f\n", work->name, 1e6 * t[PLAIN],
                   1e6 * t[COMM], t[COMM] / t[PLAIN], t[0] / t[PLAIN], t[1] / t[PLAIN],
                   t[2] / t[PLAIN]);
    }
    shmem_finalize();
    MPI_Finalize();
    return 0;
}
