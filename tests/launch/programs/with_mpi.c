/* MPI and OpenSHMEM in one program.
 * Usage: with_mpi FIRST_TO_START FIRST_TO_END, each "mpi" or "shmem" */
#include <mpi.h>
#include <shmem.h>
#include <stdio.h>
#include <string.h>

static int mpi_sum_of_ones(void)
{
    int sum = 1;
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    return sum;
}

static int shmem_sum_of_ones(void)
{
    static int sum;
    sum = 0;
    shmem_barrier_all();
    shmem_int_p(&sum, 1, (shmem_my_pe() + 1) % shmem_n_pes());
    shmem_barrier_all();
    shmem_int_sum_reduce(SHMEM_TEAM_WORLD, &sum, &sum, 1);
    return sum;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    if (strcmp(argv[1], "mpi") == 0) {
        MPI_Init(&argc, &argv);
        shmem_init();
    } else {
        shmem_init();
        MPI_Init(&argc, &argv);
    }

    int rank, size;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int wrong = rank != shmem_my_pe() || size != shmem_n_pes();
    for (int round = 0; round < 3; round++) {
        wrong |= mpi_sum_of_ones() != size;
        wrong |= shmem_sum_of_ones() != size;
    }

    if (strcmp(argv[2], "mpi") == 0) {
        MPI_Finalize();
        wrong |= shmem_sum_of_ones() != size;
        shmem_finalize();
    } else {
        shmem_finalize();
        wrong |= mpi_sum_of_ones() != size;
        MPI_Finalize();
    }
    if (!wrong)
        printf("PE %d done\n", rank);
    return wrong;
}
