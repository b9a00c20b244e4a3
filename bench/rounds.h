/* Timing contenders that are collective, in alternating rounds of one MPI job. */
#ifndef BENCH_ROUNDS_H
#define BENCH_ROUNDS_H

#include <math.h>
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>

#include "measure.h"

enum { MOST_CONTENDERS = 8, SPREAD = 20 };

struct contest {
    int ncontenders;
    void (*choose)(int contender);
    /* call counts up, and is the same on all ranks. */
    void (*run)(const void *work, int contender, uint64_t call);
};

static inline _Noreturn void fail(const char *message)
{
    fprintf(stderr, "%s\n", message);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    exit(EXIT_FAILURE);
}

static inline uint64_t hash(uint64_t stream, uint64_t index)
{
    uint64_t bits = (index + 1) * 0x9e3779b97f4a7c15U ^ stream * 0xd1342543de82ef95U;
    bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93U;
    bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93U;
    return bits ^ bits >> 32;
}

/* Of either sign, from 1 up to 2^SPREAD. */
static inline double random_value(uint64_t stream, uint64_t index)
{
    const uint64_t bits = hash(stream, index);
    const double value = ldexp(1 + (double)(bits >> 12) * 0x1p-52, (int)(bits % 2048 % SPREAD));
    return bits & 2048 ? -value : value;
}

/* The slowest rank's seconds for a call. An untimed call first fills the caches and aligns them. */
static inline double run_round(struct contest contest, const void *work, int contender, long calls)
{
    static uint64_t call;
    contest.choose(contender);
    contest.run(work, contender, call++);
    double start = seconds_now();
    for (long i = 0; i < calls; i++)
        contest.run(work, contender, call++);
    double seconds = (seconds_now() - start) / (double)calls;
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return seconds;
}

static inline void measure(struct contest contest, const void *work, double *medians)
{
    enum { ROUNDS = 21, MIN_CALLS = 2 };
    const double round_seconds = 0.004;
    const int count = contest.ncontenders;
    long calls[MOST_CONTENDERS];
    double seconds[MOST_CONTENDERS][ROUNDS];
    for (int c = 0; c < count; c++) {
        calls[c] = MIN_CALLS;
        for (int trial = 0; trial < 3; trial++)
            calls[c] = MIN_CALLS + (long)(round_seconds / run_round(contest, work, c, calls[c]));
    }
    for (int round = 0; round < ROUNDS; round++)
        for (int turn = 0; turn < count; turn++) {
            int c = round % 2 ? count - 1 - turn : turn;
            seconds[c][round] = run_round(contest, work, c, calls[c]);
        }
    for (int c = 0; c < count; c++)
        medians[c] = median(seconds[c], ROUNDS);
}

#endif
