/* With Open MPI's shmem.h, this links too, but its comparison means another. */
#include <mpi.h>
#include <shmem.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    static long flag = 5;
    MPI_Init(&argc, &argv);
    shmem_init();
    printf("%s says %d\n", SHMEM_VENDOR_STRING, shmem_long_test(&flag, SHMEM_CMP_NE, 0));
    shmem_finalize();
    MPI_Finalize();
    return 0;
}
