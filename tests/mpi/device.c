/* GPU memory over a communicator, on the stand-in, with and without a SHMEM job beside it.
 * Usage: device [shmem] */
#include <cuda_runtime.h>
#include <shmemx.h>
#include <shmemx_mpi.h>
#include <stdbool.h>

#include "../box/expect.h"

enum { COUNT = 3000, FIELDS = 5, EACH = COUNT / FIELDS };

static double *on_device(const double *values, size_t count)
{
    void *memory;
    EXPECT(cudaMalloc(&memory, count * sizeof *values) == cudaSuccess);
    EXPECT(cudaMemcpy(memory, values, count * sizeof *values, cudaMemcpyDefault) == cudaSuccess);
    return memory;
}

static void expect_on_device(const double *device, const double *wanted, size_t count)
{
    double got[FIELDS];
    EXPECT(cudaMemcpy(got, device, count * sizeof *got, cudaMemcpyDefault) == cudaSuccess);
    for (size_t i = 0; i < count; i++)
        EXPECT(got[i] == wanted[i]);
}

int main(int argc, char **argv)
{
    static double x[COUNT];
    const bool has_team = argc > 1;
    double wanted[FIELDS] = {0}, on_host[FIELDS], got;
    int rank;
    MPI_Init(&argc, &argv);
    if (has_team)
        shmem_init();
    MPI_Comm comm = MPI_COMM_WORLD;
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    MPI_Comm_rank(comm, &rank);
    for (int i = 0; i < COUNT; i++)
        x[i] = 1.0 / (i + rank + 1);
    x[0] = 1e150; /* the first field takes the long way */
    x[1] = -1e150;
    /* The last rank keeps its values on the host. */
    double *device = on_device(x, COUNT), *results = on_device(wanted, FIELDS);
    const double *values = rank == 2 ? x : device;
    EXPECT(shmemx_cuda_set_stream(NULL) == 0);

    shmemx_mpi_global_sum_fields(comm, wanted, x, EACH, FIELDS, EACH);
    shmemx_mpi_global_sum_fields(comm, results, values, EACH, FIELDS, EACH);
    expect_on_device(results, wanted, FIELDS);
    if (has_team) {
        shmemx_team_set_reduce_mode(SHMEM_TEAM_WORLD, SHMEMX_REDUCE_EXACT);
        shmemx_global_sum_fields(SHMEM_TEAM_WORLD, on_host, x, EACH, FIELDS, EACH);
        shmemx_global_sum_fields(SHMEM_TEAM_WORLD, results, values, EACH, FIELDS, EACH);
        expect_on_device(results, wanted, FIELDS);
        const shmemx_double_box_t halves = {1, {COUNT / 2}, .values = {values, {2}, 1}};
        shmemx_global_sum_box(SHMEM_TEAM_WORLD, results, &halves, 2);
        shmem_finalize();
    }

    shmemx_mpi_global_dot(comm, wanted, x + 2, x + 3, COUNT - 3);
    shmemx_mpi_global_dot(comm, &got, values + 2, x + 3, COUNT - 3);
    EXPECT(got == wanted[0]);
    shmemx_mpi_global_min(comm, &got, values, COUNT);
    EXPECT(got == -1e150);

    shmemx_double_box_t box = {1, {COUNT / 2}, .values = {x, {2}, 1}};
    shmemx_mpi_global_sum_box(comm, wanted, &box, 2);
    shmemx_mpi_global_sum_box(comm, results, &box, 2);
    expect_on_device(results, wanted, 2);
    box.values.first = values;
    EXPECT(shmemx_mpi_global_sum_box(comm, results + 2, &box, 2) == MPI_SUCCESS);
    expect_on_device(results + 2, wanted, 2);

    cudaFree(device);
    cudaFree(results);
    MPI_Finalize();
    printf("PE %d done\n", rank);
    return 0;
}
