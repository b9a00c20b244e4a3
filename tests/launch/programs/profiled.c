/* A profiler replaces public routines. It must see the program's calls, and none of the library's.
 */
#include <pshmem.h>
#include <stdio.h>

#include "support/testing.h"

static int barriers, puts_seen, reductions, queries;

void shmem_barrier_all(void)
{
    barriers++;
    pshmem_barrier_all();
}

int shmem_my_pe(void)
{
    queries++;
    return pshmem_my_pe();
}

void shmem_long_put(long *dest, const long *source, size_t nelems, int pe)
{
    puts_seen++;
    pshmem_long_put(dest, source, nelems, pe);
}

int shmem_long_sum_reduce(shmem_team_t team, long *dest, const long *source, size_t nreduce)
{
    reductions++;
    return pshmem_long_sum_reduce(team, dest, source, nreduce);
}

int main(void)
{
    shmem_init();
    shmem_pcontrol(1);
    shmem_pcontrol(2, "more", 3.0);
    my_pe = shmem_my_pe();
    n_pes = shmem_n_pes();
    long *value = allocate_symmetric(1, sizeof *value);
    const long one = 1;
    shmem_put(value, &one, 1, (my_pe + 1) % n_pes);
    shmem_barrier_all();
    shmem_sum_reduce(SHMEM_TEAM_WORLD, value, value, 1);
    EXPECT(*value == n_pes);
    shmem_free(value);
    shmem_finalize();
    EXPECT(barriers == 1 && puts_seen == 1 && reductions == 1 && queries == 1);
    printf("PE %d done\n", my_pe);
    return 0;
}
