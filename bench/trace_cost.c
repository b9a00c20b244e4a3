/* The time of a call, for bench/trace-cost to take with and without a trace. The stack is deep
 * enough to fill every record's callers. The slowest PE's median of a few rounds counts. */
#include <shmemx.h>
#include <shmemx_mpi.h>
#include <stdio.h>

#include "measure.h"

enum { ROUNDS = 9, DEPTH = 8, LONGEST = 1000000 };
enum routine { SUM_REDUCE, GLOBAL_SUM, MPI_GLOBAL_SUM };

static const struct row {
    const char *name;
    enum routine routine;
    size_t count;
    int calls;
} rows[] = {
    {"shmem_double_sum_reduce", SUM_REDUCE, 1, 2000},
    {"shmem_double_sum_reduce", SUM_REDUCE, 1000, 1000},
    {"shmem_double_sum_reduce", SUM_REDUCE, LONGEST, 5},
    {"shmemx_double_global_sum", GLOBAL_SUM, 1000, 2000},
    {"shmemx_double_global_sum", GLOBAL_SUM, LONGEST, 20},
    {"shmemx_mpi_double_global_sum", MPI_GLOBAL_SUM, 1000, 2000},
    {"shmemx_mpi_double_global_sum", MPI_GLOBAL_SUM, LONGEST, 20},
};

static double x[LONGEST], results[LONGEST];

__attribute__((noinline)) static void call_at_depth(const struct row *row, int depth)
{
    if (depth)
        call_at_depth(row, depth - 1);
    else
        for (int i = 0; i < row->calls; i++) {
            if (row->routine == SUM_REDUCE)
                shmem_sum_reduce(SHMEM_TEAM_WORLD, results, x, row->count);
            else if (row->routine == GLOBAL_SUM)
                shmemx_global_sum(SHMEM_TEAM_WORLD, results, x, row->count);
            else
                shmemx_mpi_global_sum(MPI_COMM_WORLD, results, x, row->count);
        }
    __asm__ volatile(""); /* no tail call */
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    shmem_init();
    bind_to_core(shmem_my_pe(), shmem_n_pes());
    for (int i = 0; i < LONGEST; i++)
        x[i] = 1.0 / (i % 1009 + shmem_my_pe() + 1);
    for (const struct row *row = rows; row < rows + sizeof rows / sizeof *rows; row++) {
        double times[ROUNDS], slowest;
        for (int round = 0; round < ROUNDS; round++) {
            shmem_barrier_all();
            const double start = seconds_now();
            call_at_depth(row, DEPTH);
            times[round] = (seconds_now() - start) / row->calls;
        }
        const double own = median(times, ROUNDS);
        MPI_Reduce(&own, &slowest, 1, MPI_DOUBLE, MPI_MAX, 0, MPI_COMM_WORLD);
        if (shmem_my_pe() == 0)
            printf("%s %zu %.2f\n", row->name, row->count, 1e6 * slowest);
    }
    shmem_finalize();
    MPI_Finalize();
    return 0;
}
