/* Times how waits end after a stall that has put them to sleep. Usage: wake_up late | lock
 * The PEs compare their clocks, so all must be on one machine. */
#include <shmem.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "measure.h"

enum { STALL_MICROSECONDS = 100000 };

enum wait { BARRIER, SUM, WAIT_UNTIL, WAITS };

static void meet(enum wait wait, bool is_late, long round)
{
    static long flag;
    double value = 1;
    if (wait == BARRIER)
        shmem_barrier_all();
    else if (wait == SUM)
        shmem_double_sum_reduce(SHMEM_TEAM_WORLD, &value, &value, 1);
    else if (!is_late)
        shmem_long_wait_until(&flag, SHMEM_CMP_EQ, round);
    else
        for (int pe = 0; pe < shmem_my_pe(); pe++)
            shmem_long_p(&flag, round, pe);
}

/* The stall varies a little, so that it does not keep in step with any timer of the waiters. */
static double time_late_pe(enum wait wait, long round)
{
    const bool is_late = shmem_my_pe() == shmem_n_pes() - 1;
    double times[2] = {0};
    shmem_barrier_all();
    if (is_late) {
        usleep(STALL_MICROSECONDS + (useconds_t)(round * 137 % 1000));
        times[0] = seconds_now();
    }
    meet(wait, is_late, round);
    times[1] = seconds_now();
    shmem_double_max_reduce(SHMEM_TEAM_WORLD, times, times, 2);
    return times[1] - times[0];
}

static void time_late_pes(void)
{
    enum { ROUNDS = 31 };
    static const char *const names[] = {"barrier", "sum", "wait_until"};
    double seconds[WAITS][ROUNDS];
    for (int round = 0; round < ROUNDS; round++)
        for (enum wait wait = 0; wait < WAITS; wait++)
            seconds[wait][round] = time_late_pe(wait, round + 1);
    if (shmem_my_pe() != 0)
        return;
    printf("%14s %8s %8s\n", "", "median", "90%");
    for (enum wait wait = 0; wait < WAITS; wait++) {
        const double middle = median(seconds[wait], ROUNDS); /* sorts them */
        printf("%14s %8.1f %8.1f\n", names[wait], 1e6 * middle,
               1e6 * seconds[wait][ROUNDS * 9 / 10]);
    }
}

/* All PEs keep taking one lock. Each trial settles, is timed, stalls once, and is timed again. */
enum { TRIALS = 9, TIMED = 4000, BEFORE = 2000, STALL = BEFORE + TIMED, END = STALL + TIMED };

static void contend_for_lock(double *before, double *after)
{
    static long lock, turns;
    static double marks[4];
    turns = 0;
    shmem_barrier_all();
    for (long turn = 0; turn < END;) {
        shmem_set_lock(&lock);
        turn = shmem_long_atomic_fetch_inc(&turns, 0);
        if (turn == BEFORE || turn == STALL || turn == END)
            shmem_double_p(&marks[(turn - BEFORE) / TIMED], seconds_now(), 0);
        if (turn == STALL) {
            usleep(STALL_MICROSECONDS);
            shmem_double_p(&marks[3], seconds_now(), 0);
        }
        shmem_clear_lock(&lock);
    }
    shmem_barrier_all();
    *before = (marks[1] - marks[0]) / TIMED;
    *after = (marks[2] - marks[3]) / TIMED;
}

static void time_lock(void)
{
    double before[TRIALS], after[TRIALS];
    for (int trial = 0; trial < TRIALS; trial++)
        contend_for_lock(&before[trial], &after[trial]);
    if (shmem_my_pe() != 0)
        return;
    const double usual = median(before, TRIALS), stalled = median(after, TRIALS);
    printf("%8s %8s | after/before\n%8.1f %8.1f | %.2f\n", "before", "after", 1e6 * usual,
           1e6 * stalled, stalled / usual);
}

int main(int argc, char **argv)
{
    shmem_init();
    bind_to_core(shmem_my_pe(), shmem_n_pes());
    if (argc > 1 && strcmp(argv[1], "lock") == 0)
        time_lock();
    else
        time_late_pes();
    shmem_finalize();
    return 0;
}
