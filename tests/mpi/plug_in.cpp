/* A part of a program that is loaded at run time, in C++. */
#include <shmemx_mpi.h>

extern "C" double count_ranks()
{
    const float ones[] = {1, 1};
    const shmemx_float_box_t box = {1, {1}, {ones, {1}, 1}, {}, {}};
    float sums[2] = {};
    shmemx_mpi_global_sum_box(MPI_COMM_WORLD, sums, &box, 2);
    return sums[1];
}
