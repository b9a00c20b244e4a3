/* Times single atomics from PE 0 on PE 1, while that waits in the library, computes or sleeps. Each
 * PE is bound to a core before it starts, so it shares that with its progress thread. */
#include <shmem.h>
#include <stdio.h>
#include <unistd.h>

#include "measure.h"

enum activity { WAITS, COMPUTES, SLEEPS, ACTIVITIES };
enum { ROUNDS = 10, CALLS_PER_ROUND = 400, CALLS = ROUNDS * CALLS_PER_ROUND };

static long counter, turns_over;
static double seconds[ACTIVITIES][CALLS];

static void be_target(enum activity activity, long turn)
{
    if (activity == WAITS)
        shmem_long_wait_until(&turns_over, SHMEM_CMP_GE, turn);
    while (*(volatile long *)&turns_over < turn)
        if (activity == SLEEPS)
            usleep(20000);
}

static void be_origin(double *times, long turn)
{
    for (int call = 0; call < CALLS_PER_ROUND; call++) {
        double start = seconds_now();
        shmem_long_atomic_fetch_add(&counter, 1, 1);
        times[call] = seconds_now() - start;
    }
    shmem_long_atomic_set(&turns_over, turn, 1);
}

int main(void)
{
    bind_process_to_core(2);
    shmem_init();
    long turn = 0;
    for (int round = 0; round < ROUNDS; round++) {
        for (enum activity activity = 0; activity < ACTIVITIES; activity++) {
            shmem_barrier_all();
            if (shmem_my_pe() == 0)
                be_origin(seconds[activity] + round * CALLS_PER_ROUND, ++turn);
            else
                be_target(activity, ++turn);
        }
    }
    if (shmem_my_pe() == 0) {
        static const char *const names[] = {"waits", "computes", "sleeps"};
        double waiting = median(seconds[WAITS], CALLS);
        printf("%14s %8s %8s %8s | 90%% / median of waits\n", "the target", "median", "90%", "99%");
        for (enum activity activity = 0; activity < ACTIVITIES; activity++) {
            double *times = seconds[activity], middle = median(times, CALLS); /* sorts them */
            printf("%14s %8.1f %8.1f %8.1f | %.2f\n", names[activity], 1e6 * middle,
                   1e6 * times[CALLS * 9 / 10], 1e6 * times[CALLS * 99 / 100],
                   times[CALLS * 9 / 10] / waiting);
        }
    }
    shmem_finalize();
    return 0;
}
