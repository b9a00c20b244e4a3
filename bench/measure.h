/* Clock, median and CPU binding, shared by the benchmarks that launch PEs. */
#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

#include <sched.h>
#include <stdlib.h>
#include <time.h>

static inline double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static inline int compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static inline double median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_doubles);
    return values[count / 2];
}

/* Gives the calling thread a core of its own if there is one for each PE. The launcher cannot do
 * this on simulated nodes, which share their cores. */
static inline void bind_to_core(int pe, int npes)
{
    cpu_set_t allowed, chosen;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0 || CPU_COUNT(&allowed) < npes)
        return;
    CPU_ZERO(&chosen);
    for (int cpu = 0, index = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &allowed) && index++ == pe)
            CPU_SET(cpu, &chosen);
    sched_setaffinity(0, sizeof chosen, &chosen);
}

/* Before start-up, this binds the library's threads too, as a launcher's binding does. */
static inline void bind_process_to_core(int npes)
{
    const char *rank = getenv("PMIX_RANK");
    if (rank)
        bind_to_core((int)strtol(rank, NULL, 10), npes);
}

#endif
