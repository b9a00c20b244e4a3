/* A program's own definition of a public name replaces the library's, which stays within reach
 * under its p name. The library itself never calls the replacement. */
#include <pshmem.h>
#include <shmem.h>

static int barriers, puts_of_long;

void shmem_barrier_all(void)
{
    barriers++;
    pshmem_barrier_all();
}

void shmem_long_p(long *dest, long value, int pe)
{
    puts_of_long++;
    pshmem_long_p(dest, value, pe);
}

int main(void)
{
    shmem_init();
    shmem_pcontrol(1, "ignored");
    long *target = shmem_calloc(1, sizeof *target);
    shmem_p(target, 42, shmem_my_pe());
    shmem_barrier_all();
    long arrived = shmem_long_g(target, shmem_my_pe());
    shmem_free(target);
    shmem_finalize();
    return !(arrived == 42 && barriers == 1 && puts_of_long == 1);
}
