/* In the common subset of C and C++. A plain sum of these values is 0. */
#include <shmem.h>
#include <stdio.h>

int main(void)
{
    static double values[] = {1e30, 1, -1e30}, sum;
    shmem_init();
    shmem_double_sum_reduce(SHMEM_TEAM_WORLD, &sum, &values[shmem_my_pe() % 3], 1);
    printf("sum %g.\n", sum);
    shmem_finalize();
    return 0;
}
