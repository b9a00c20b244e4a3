/* A shared library that starts OpenSHMEM in its constructor, and has main too. PE 1 exits with a
 * failure while the others wait for it outside any collective. */
#include <shmem.h>

__attribute__((constructor)) static void start(void)
{
    shmem_init();
}

int main(void)
{
    int *never = shmem_calloc(1, sizeof *never);
    if (shmem_my_pe() == 1)
        return 3;
    shmem_int_wait_until(never, SHMEM_CMP_NE, 0);
    return 0;
}
