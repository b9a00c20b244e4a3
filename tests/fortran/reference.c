/* The C routines on packed arrays, which the Fortran calls must agree with. With OVER_MPI they take
 * a communicator's handle, and otherwise they are over SHMEM_TEAM_WORLD. */
#include <stdbool.h>

#ifdef OVER_MPI
#include <shmemx_mpi.h>
#define GLOBAL(routine, ...) shmemx_mpi_global_##routine(MPI_Comm_f2c(handle), __VA_ARGS__)
#else
#include <shmemx.h>
#define GLOBAL(routine, ...) ((void)handle, shmemx_global_##routine(SHMEM_TEAM_WORLD, __VA_ARGS__))
#endif

double reference_dot(int handle, const double *x, const double *y, int n);
double reference_extreme(int handle, const double *x, int n, bool is_max);
float reference_float_sum(int handle, const float *x, int n);

double reference_dot(int handle, const double *x, const double *y, int n)
{
    double result;
    GLOBAL(dot, &result, x, y, (size_t)n);
    return result;
}

double reference_extreme(int handle, const double *x, int n, bool is_max)
{
    double result;
    if (is_max)
        GLOBAL(max, &result, x, (size_t)n);
    else
        GLOBAL(min, &result, x, (size_t)n);
    return result;
}

float reference_float_sum(int handle, const float *x, int n)
{
    float result;
    GLOBAL(sum, &result, x, (size_t)n);
    return result;
}
