/* diverge PLANT: ten steps of reductions, with a difference planted in step 5.
 *   none     nothing
 *   bit      PE 2's input is off by its lowest bit
 *   order    the values of a global sum come in another order
 *   crash    PE 1 is killed
 *   spread   in all runs of this kind, a sum over four PEs depends on the order of addition
 *   kinds    instead, one call of each kind
 *   accum    instead, one reduction of accumulators; accum_parts has the same sums from other
 *            terms, and in accum_bit PE 1's sum is off by its lowest bit
 *   long     instead, many steps */
#include <math.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>

#include <shmem.h>
#include <shmemx.h>

enum { STEPS = 10, PLANTED_STEP = 5, COUNT = 64, TERMS = 12 };

static const char *plant;
static double x[COUNT], sum;

static bool planted(const char *name, int step)
{
    return step == PLANTED_STEP && strcmp(plant, name) == 0;
}

static void run_step(int step)
{
    static const double spread[] = {1, 0x1p53, 1, -0x1p53};
    int me = shmem_my_pe(), npes = shmem_n_pes();
    if (planted("crash", step) && me == 1)
        raise(SIGKILL);

    /* These add up to the same on any number of PEs. */
    for (int i = 0; i < COUNT; i++)
        x[i] = me == 0 ? step + i - (npes - 1) : 1;
    if (planted("bit", step) && me == 2)
        x[COUNT - 1] = nextafter(x[COUNT - 1], 2);
    if (planted("spread", step))
        x[0] = spread[me % 4];
    shmem_double_sum_reduce(SHMEM_TEAM_WORLD, x, x, COUNT); /* the standard sum */

    double terms[TERMS] = {1, 0x1p53, 1, -0x1p53};
    if (planted("order", step)) {
        terms[1] = 1;
        terms[2] = 0x1p53;
    }
    size_t share = TERMS / npes;
    shmemx_double_global_sum(SHMEM_TEAM_WORLD, &sum, terms + me * share, share); /* global */
}

static void call_each_kind(void)
{
    static long sync[SHMEM_REDUCE_SYNC_SIZE], integer;
    static long double wide[2];
    static double work[SHMEM_REDUCE_MIN_WRKDATA_SIZE], y[COUNT];
    const double *vectors[] = {x, y};
    const int32_t keys[] = {2, 0};
    shmem_team_t copy;
    for (int i = 0; i < SHMEM_REDUCE_SYNC_SIZE; i++)
        sync[i] = SHMEM_SYNC_VALUE;
    shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, shmem_n_pes(), NULL, 0, &copy);

    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, &integer, &integer, 1);
    shmem_longdouble_prod_reduce(SHMEM_TEAM_WORLD, wide, wide, 2);
    shmem_double_sum_inscan(copy, y, x, 3);
    shmem_double_max_to_all(y, x, 4, 0, 0, shmem_n_pes(), work, sync);
    for (int i = 0; i < 2; i++)
        shmem_double_min_to_all(y, x, 4, shmem_my_pe(), 0, 1, work, sync);
    shmemx_double_global_dot(SHMEMX_TEAM_SELF, &sum, x, y, COUNT);
    shmemx_double_global_dots(SHMEM_TEAM_SHARED, work, vectors, vectors, COUNT, 2);
    shmemx_double_global_sum_fields(SHMEM_TEAM_WORLD, y, x, 2, 5, 4);
    shmemx_double_sum_by_key(SHMEM_TEAM_WORLD, y, 3, keys, x, 2);
    shmem_team_destroy(copy);
}

static void reduce_accumulators(void)
{
    shmemx_accum_t accums[2];
    double terms[] = {1, 0, 0};
    if (strcmp(plant, "accum_parts") == 0)
        memcpy(terms, (double[]){0x1p53, -1, 2 - 0x1p53}, sizeof terms);
    if (strcmp(plant, "accum_bit") == 0 && shmem_my_pe() == 1)
        terms[0] = nextafter(1, 2);
    shmemx_accum_init(&accums[0]);
    shmemx_accum_init(&accums[1]);
    for (int i = 0; i < 3; i++)
        shmemx_accum_add(&accums[1], terms[i]);
    shmemx_accum_reduce(SHMEM_TEAM_WORLD, accums, 2); /* accumulators */
}

int main(int argc, char **argv)
{
    plant = argc > 1 ? argv[1] : "none";
    shmem_init();
    if (strcmp(plant, "kinds") == 0)
        call_each_kind();
    else if (strncmp(plant, "accum", 5) == 0)
        reduce_accumulators();
    else
        for (int step = 0; step < (strcmp(plant, "long") == 0 ? 5000 * STEPS : STEPS); step++)
            run_step(step);
    shmem_finalize();
    return 0;
}
