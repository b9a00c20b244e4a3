/* A correct program, for building with sanitizers.
 * Usage: correct [finalize | leak | exit | global_exit] */
#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LEAKS = 100 };

int main(int argc, char **argv)
{
    static long visits, total;
    const char *ending = argc > 1 ? argv[1] : "";
    shmem_init();
    const int me = shmem_my_pe(), npes = shmem_n_pes();
    long *word = shmem_calloc(1, sizeof *word);
    shmem_long_p(word, 1, (me + 1) % npes);
    shmem_long_atomic_inc(&visits, (me + 1) % npes);
    shmem_long_wait_until(word, SHMEM_CMP_EQ, 1);
    shmem_barrier_all();
    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, &total, &visits, 1);
    if (total == npes)
        printf("PE %d done\n", me);
    shmem_free(word);
    if (strcmp(ending, "global_exit") == 0 && me == 0)
        shmem_global_exit(0);
    if (strcmp(ending, "exit") != 0)
        shmem_finalize();
    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc)
    for (int leak = 0; strcmp(ending, "leak") == 0 && leak < LEAKS; leak++)
        printf("%p\n", malloc(1));
    return 0;
}
