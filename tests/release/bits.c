/* Prints the job's mode, then results that a library built with unsafe flags would get wrong. */
#include <fenv.h>
#include <float.h>
#include <math.h>
#include <stdio.h>

#include <shmem.h>
#include <shmemx.h>

static void print_controls(void)
{
    volatile double smallest = DBL_MIN, subnormal = 0x1p-1074;
    volatile long double epsilon = LDBL_EPSILON;
    int intact =
        fegetround() == FE_TONEAREST && smallest / 2 != 0 && subnormal > 0 && 1 + epsilon > 1;
    if (shmem_my_pe() == 0)
        printf("controls %s\n", intact ? "intact" : "changed");
}

static void print(const char *name, double value)
{
    if (shmem_my_pe() == 0)
        printf("%s %a\n", name, value);
}

static double over_pes(int (*reduce)(shmem_team_t, double *, const double *, size_t), double first,
                       double second, double third)
{
    static double value;
    value = (double[]){first, second, third}[shmem_my_pe()];
    reduce(SHMEM_TEAM_WORLD, &value, &value, 1);
    return value;
}

int main(void)
{
    enum { COUNT = 4096 };
    static double x[COUNT], result;
    shmem_init();
    print("mode", shmemx_team_get_reduce_mode(SHMEM_TEAM_WORLD));

    shmemx_team_set_reduce_mode(SHMEM_TEAM_WORLD, SHMEMX_REDUCE_ORDERED);
    print("nan", over_pes(shmem_double_max_reduce, 1, NAN, 2));
    print("zero", over_pes(shmem_double_min_reduce, 0.0, -0.0, 0.0));
    print("subnormal", over_pes(shmem_double_sum_reduce, 0x1p-1074, 0x1p-1074, 0));
    /* The tree makes 1 of each group of four, and their true sum is 2. */
    for (int i = 0; i < COUNT; i++)
        x[i] = (double[]){1, 0x1p53, 1, -0x1p53}[i % 4];
    shmemx_double_global_sum(SHMEM_TEAM_WORLD, &result, x, COUNT);
    print("tree", result);
    /* A fused multiply-add would keep the 2^-60 that rounding the first product loses. */
    shmemx_double_global_dot(SHMEM_TEAM_WORLD, &result, (double[]){1 + 0x1p-30, -1 - 0x1p-29},
                             (double[]){1 + 0x1p-30, 1}, shmem_my_pe() == 0 ? 2 : 0);
    print("unfused", result);

    shmemx_team_set_reduce_mode(SHMEM_TEAM_WORLD, SHMEMX_REDUCE_EXACT);
    print("sticky", over_pes(shmem_double_sum_reduce, 1, 0x1p-53, 0x1p-1074));
    for (int i = 0; i < COUNT; i++)
        x[i] = (double[]){0x1p20 + 0x1p-20, 0x1p-40, -0x1p20, 0}[i % 4];
    shmemx_double_global_sum(SHMEM_TEAM_WORLD, &result, x, COUNT);
    print("exact", result);

    print_controls();
    shmem_finalize();
    return 0;
}
