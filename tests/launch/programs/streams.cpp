/* Leaves a line in std::cout's own buffer on every PE, and has PE 0 end the job. */
#include <iostream>
#include <shmem.h>

int main()
{
    std::ios::sync_with_stdio(false);
    shmem_init();
    std::cout << "PE " << shmem_my_pe() << " done\n";
    shmem_barrier_all();
    if (shmem_my_pe() == 0)
        shmem_global_exit(0);
    shmem_barrier_all();
    return 1;
}
