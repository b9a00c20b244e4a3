/* One sum in each of the three modes.
 *
 *     oshcc modes.c -o modes && oshrun -n 4 ./modes
 *
 * The reduction is the standard one. A program needs no change to use a mode: set
 * SHMEM_REDUCE_MODE. This one switches with shmemx_team_set_reduce_mode to show all three. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include <shmem.h>
#include <shmemx.h>

/* These add up to 2. Near 2^53 doubles are too far apart to hold every 1, so the order matters. */
static const double terms[] = {1.0, 0x1p53, 1.0, -0x1p53};

static const struct {
    shmemx_reduce_mode_t mode;
    const char *name;
    const char *promise;
} modes[] = {
    {SHMEMX_REDUCE_FAST, "fast", "any order"},
    {SHMEMX_REDUCE_ORDERED, "ordered", "one fixed tree"},
    {SHMEMX_REDUCE_EXACT, "exact", "the true sum, rounded once"},
};

int main(void)
{
    shmem_init();
    int me = shmem_my_pe();

    static double term, sum;
    term = terms[me % 4];
    if (me == 0)
        printf("The sum of 1, 2^53, 1, -2^53, ... with one term on each of %d PEs:\n",
               shmem_n_pes());

    for (size_t i = 0; i < sizeof modes / sizeof *modes; i++) {
        shmemx_team_set_reduce_mode(SHMEM_TEAM_WORLD, modes[i].mode);
        shmem_double_sum_reduce(SHMEM_TEAM_WORLD, &sum, &term, 1);

        uint64_t bits;
        memcpy(&bits, &sum, sizeof bits);
        if (me == 0)
            printf("%-8s 0x%016" PRIx64 "  %-18.17g %s\n", modes[i].name, bits, sum,
                   modes[i].promise);
    }

    shmem_finalize();
    return 0;
}
