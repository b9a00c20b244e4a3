/* Every rank gets the error, whichever of them is at fault, and the communicator stays usable.
 * Usage: errors [fatal] */
#include <shmemx_mpi.h>
#include <stdbool.h>

#include "../box/expect.h"

static int rank, size, handled;
static MPI_Comm comm;
static double x[40], results[40];

static void count_error(MPI_Comm *where, int *error, ...)
{
    (void)where, (void)error;
    handled++;
}

static void expect_class(int error, int wanted)
{
    int class;
    MPI_Error_class(error, &class);
    EXPECT(class == wanted && handled == 1);
    for (size_t i = 0; i < sizeof results / sizeof *results; i++)
        EXPECT(results[i] == 0);
    handled = 0;

    double one = 1, sum = 0;
    EXPECT(shmemx_mpi_global_sum(comm, &sum, &one, 1) == MPI_SUCCESS && sum == size);
}

static void one_rank_misuses(bool is_odd_one)
{
    const double *values = is_odd_one ? NULL : x;
    expect_class(shmemx_mpi_global_sum(comm, results, values, 3), MPI_ERR_BUFFER);
    expect_class(shmemx_mpi_global_sum_fields(comm, results, values, 1, 40, 1), MPI_ERR_BUFFER);
    expect_class(shmemx_mpi_global_dots(comm, results, is_odd_one ? NULL : &values, &values, 2, 1),
                 MPI_ERR_BUFFER);
    expect_class(shmemx_mpi_global_max(comm, results, x, is_odd_one ? (size_t)-1 : 1),
                 MPI_ERR_COUNT);
    expect_class(shmemx_mpi_global_sum_fields(comm, results, x, 2, 2, is_odd_one ? 1 : 2),
                 MPI_ERR_COUNT);

    const shmemx_double_box_t box = {is_odd_one ? 5 : 1, {2}, .values = {x, {1}, 2}};
    expect_class(shmemx_mpi_global_sum_box(comm, results, &box, 1), MPI_ERR_COUNT);

    shmemx_accum_t accums[2] = {0};
    accums[1].words[40] = is_odd_one;
    expect_class(shmemx_mpi_accum_reduce(comm, accums, 2), MPI_ERR_BUFFER);
}

static void ranks_disagree(bool is_odd_one)
{
    static const size_t counts[][2] = {{1, 2}, {1, 40}, {39, 40}, {0, 1}};
    shmemx_accum_t accum = {0};
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++)
        expect_class(shmemx_mpi_global_sum_fields(comm, results, x, 1, counts[i][is_odd_one], 1),
                     MPI_ERR_COUNT);
    expect_class(is_odd_one ? shmemx_mpi_global_max(comm, results, x, 1)
                            : shmemx_mpi_global_sum(comm, results, x, 1),
                 MPI_ERR_COUNT);
    float single = 1;
    expect_class(is_odd_one ? shmemx_mpi_global_sum(comm, &single, &single, 1)
                            : shmemx_mpi_global_sum(comm, results, x, 1),
                 MPI_ERR_COUNT);
    expect_class(is_odd_one ? shmemx_mpi_accum_reduce(comm, &accum, 1)
                            : shmemx_mpi_global_dot(comm, results, x, x, 1),
                 MPI_ERR_COUNT);
}

/* Each is sound, with the largest last limb that the format allows. */
static void total_overflows(void)
{
    shmemx_accum_t accum = {{1 | UINT64_C(3) << 32}};
    accum.words[135] = UINT64_C(1) << 31;
    expect_class(shmemx_mpi_accum_reduce(comm, &accum, 1), MPI_ERR_BUFFER);
}

static void wrong_communicators(MPI_Errhandler handler)
{
    MPI_Comm half, inter;
    MPI_Comm_split(comm, rank == 0, 0, &half);
    MPI_Intercomm_create(half, 0, comm, rank == 0, 0, &inter);
    MPI_Comm_set_errhandler(inter, handler);
    expect_class(shmemx_mpi_global_sum(inter, results, x, 1), MPI_ERR_COMM);
    MPI_Comm_free(&inter);
    MPI_Comm_free(&half);

    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
    expect_class(shmemx_mpi_global_sum(MPI_COMM_NULL, results, x, 1), MPI_ERR_COMM);
}

int main(int argc, char **argv)
{
    MPI_Errhandler handler;
    MPI_Init(&argc, &argv);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    for (size_t i = 0; i < sizeof x / sizeof *x; i++)
        x[i] = 1;
    if (argc > 1) {
        shmemx_mpi_global_sum_fields(comm, results, x, 1, 1 + (size_t)rank, 1);
        printf("the handler returned\n");
        MPI_Finalize();
        return 0;
    }
    MPI_Comm_create_errhandler(count_error, &handler);
    MPI_Comm_set_errhandler(comm, handler);
    one_rank_misuses(rank == size - 1);
    ranks_disagree(rank == size - 1);
    total_overflows();
    wrong_communicators(handler);
    MPI_Errhandler_free(&handler);
    MPI_Comm_free(&comm);
    MPI_Finalize();
    printf("PE %d done\n", rank);
    return 0;
}
