#include "base/wait.h"

#include <sched.h>
#include <time.h>

/* A yield that takes this long has run something else. */
#define CROWDED_YIELD (2 * MICROSECOND)
/* Yielding still uses up a container's CPU quota, so a long wait sleeps. */
#define SLEEP_AFTER (2 * MILLISECOND)
#define LONGEST_SLEEP MILLISECOND
/* A sleep lengthens a wait by this fraction at most. */
enum { SLEEP_DIVISOR = 32 };

THREAD_LOCAL unsigned shmemi_spins_skipped;

void shmemi_wait_yield(struct waiter *waiter)
{
    uint64_t now = monotonic_now();
    if (!waiter->start)
        waiter->start = now;
    waiter->waited = now - waiter->start;
    if (waiter->waited < SLEEP_AFTER || waiter->stays_awake) {
        sched_yield();
        shmemi_spins_skipped = monotonic_now() - now > CROWDED_YIELD ? SPIN_LIMIT : 0;
        /* System calls in a row would slow a thread that shares this core. */
        waiter->spins = 0;
        return;
    }
    size_t length = min_size(waiter->waited / SLEEP_DIVISOR, LONGEST_SLEEP);
    nanosleep(&(struct timespec){.tv_nsec = (long)length}, NULL);
}

void shmemi_wait_after_failed_test(void)
{
    enum { TESTS_PER_YIELD = 256 };
    static THREAD_LOCAL unsigned failures;
    if (++failures % TESTS_PER_YIELD == 0)
        sched_yield();
}
