/* A plain sum of these values is 0. With WITH_TEAM, a team sums them too. */
#include <shmemx_mpi.h>
#include <stdio.h>
#ifdef WITH_TEAM
#include <shmemx.h>
#endif

int main(int argc, char **argv)
{
    const double x[] = {1e30, 1, -1e30};
    double sum;
    MPI_Init(&argc, &argv);
    shmemx_mpi_double_global_sum(MPI_COMM_WORLD, &sum, x, 3);
#ifdef WITH_TEAM
    shmemx_accum_t accum = {0};
    shmem_init();
    shmemx_double_accum_add(&accum, sum / shmem_n_pes());
    shmemx_accum_reduce(SHMEM_TEAM_WORLD, &accum, 1);
    sum = shmemx_double_accum_value(&accum);
    shmem_finalize();
#endif
    printf("sum %g\n", sum);
    MPI_Finalize();
    return 0;
}
