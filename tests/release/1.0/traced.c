/* One call of each kind that release 1.0 traces, in the job's mode. Use nothing newer here. */
#include <complex.h>
#include <math.h>
#include <shmemx.h>

#include "../../common/splitmix.h"

enum { COUNT = 3000, NKEYS = 17 };

static double x[COUNT], y[COUNT], results[COUNT];
static float floats[COUNT], float_results[COUNT];
static long double longs[2], long_results[2];
static int32_t keys[COUNT];

static void fill(void)
{
    uint64_t state = (uint64_t)shmem_my_pe();
    for (int i = 0; i < COUNT; i++) {
        x[i] = ldexp((double)(int64_t)splitmix_next(&state), i % 40 - 80);
        y[i] = ldexp((double)(int64_t)splitmix_next(&state), -63);
        floats[i] = (float)x[i];
        keys[i] = (int32_t)(splitmix_next(&state) % NKEYS);
    }
    longs[0] = x[0] / 3.0L;
    longs[1] = y[0] / 3.0L;
}

static void standard_routines(shmem_team_t team)
{
    shmem_double_sum_reduce(team, results, x, 1);
    shmem_double_sum_reduce(team, results, x, COUNT);
    shmem_double_prod_reduce(team, results, y, 5);
    shmem_double_max_reduce(team, results, x, COUNT);
    shmem_float_min_reduce(team, float_results, floats, COUNT);
    shmem_float_sum_inscan(team, float_results, floats, COUNT);
    shmem_double_sum_exscan(team, results, x, 3);
    shmem_longdouble_sum_reduce(team, long_results, longs, 2);
    shmem_complexd_prod_reduce(team, (double complex *)results, (double complex *)y, 4);
    shmem_complexf_sum_reduce(team, (float complex *)float_results, (float complex *)floats, 100);
}

static void extensions(shmem_team_t team)
{
    const size_t nlocal = COUNT / 3 - (size_t)shmem_my_pe();
    shmemx_double_global_sum(team, results, x, nlocal);
    shmemx_float_global_sum(team, float_results, floats, nlocal);
    shmemx_double_global_max(team, results, x, nlocal);
    shmemx_float_global_min(team, float_results, floats, nlocal);
    shmemx_double_global_dot(team, results, x, y, nlocal);
    shmemx_double_global_sum_fields(team, results, x, nlocal, 3, COUNT / 3);
    shmemx_double_global_dots(team, results, (const double *[]){x, y}, (const double *[]){y, y},
                              nlocal, 2);
    shmemx_double_sum_by_key(team, results, NKEYS, keys, x, nlocal);
    shmemx_float_sum_by_key(team, float_results, NKEYS, keys, floats, nlocal);

    shmemx_accum_t accums[3] = {0};
    shmemx_double_accum_add_array(&accums[0], x, nlocal, 2);
    shmemx_double_accum_add_dot(&accums[1], x, y, nlocal);
    shmemx_accum_reduce(team, accums, 3);
}

int main(void)
{
    static long sync[SHMEM_REDUCE_SYNC_SIZE];
    static double work[SHMEM_REDUCE_MIN_WRKDATA_SIZE];
    shmem_init();
    fill();

    const int npes = shmem_n_pes();
    shmem_team_t reversed;
    if (shmem_team_split_strided(SHMEM_TEAM_WORLD, npes - 1, -1, npes, NULL, 0, &reversed) != 0)
        shmem_global_exit(1);
    const shmem_team_t teams[] = {SHMEM_TEAM_WORLD, reversed, SHMEMX_TEAM_SELF};
    for (int i = 0; i < 3; i++) {
        standard_routines(teams[i]);
        extensions(teams[i]);
    }
    shmem_double_sum_to_all(results, x, 7, 0, 0, npes, work, sync);
    shmem_finalize();
    return 0;
}
