#include "base/wait.h"

#include <sched.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

#include "base/mpi_progress.h"

/* A yield that takes this much longer than two idle system calls has run something else. */
#define CROWDED_YIELD (2 * MICROSECOND)
/* Yielding still uses up a container's CPU quota, so a long wait sleeps. */
#define SLEEP_AFTER (2 * MILLISECOND)
/* A store through shmem_ptr, or by a network card, rings no bell. */
#define LONGEST_SLEEP MILLISECOND
#define FIRST_SLEEP (50 * MICROSECOND)
/* A ring may be about other memory, such as the data that comes before a flag. Staying awake after
 * one also spares a stream of puts a system call for each. */
#define AWAKE_AFTER_RING (500 * MICROSECOND)
/* MPI is driven all through a wait that has lasted this long. A PE that serves other nodes keeps
 * starting its wait again, so MPI also gets a turn at an interval. */
#define DRIVE_MPI_AFTER (50 * MICROSECOND)
#define DRIVE_MPI_EVERY MILLISECOND
/* A sleep that nobody ends lengthens a wait by this fraction at most. */
enum { SLEEP_DIVISOR = 32 };

THREAD_LOCAL unsigned shmemi_spins_skipped;

/* It varies tenfold with the kernel's defences against speculation. */
static uint64_t system_call_time(void)
{
    enum { SAMPLES = 8 };
    static _Atomic uint64_t known; /* relaxed: any thread's measurement will do */
    uint64_t least = atomic_load_explicit(&known, memory_order_relaxed);
    if (LIKELY(least))
        return least;
    least = MILLISECOND;
    for (int sample = 0; sample < SAMPLES; sample++) {
        uint64_t start = monotonic_now();
        (void)getppid();
        least = min_size(least, monotonic_now() - start + 1);
    }
    atomic_store_explicit(&known, least, memory_order_relaxed);
    return least;
}

/* Returns whether MPI was driven. Such a wait does not sleep, as MPI's own do not: a long message
 * moves only a little for each call. */
static bool drive_mpi_if_due(const struct waiter *waiter, uint64_t now)
{
    static THREAD_LOCAL uint64_t driven_at;
    if (waiter->waited < DRIVE_MPI_AFTER && now - driven_at < DRIVE_MPI_EVERY)
        return false;
    driven_at = now;
    return shmemi_drive_mpi();
}

static bool is_sleepy(const struct waiter *waiter)
{
    const bool is_crowded = shmemi_spins_skipped != 0;
    return waiter->waited >= max_size(SLEEP_AFTER, waiter->awake_until) && !waiter->stays_awake &&
           (is_crowded || waiter->waited >= waiter->patience);
}

uint64_t shmemi_yield_unless_sleepy(struct waiter *waiter)
{
    uint64_t now = monotonic_now();
    if (!waiter->start)
        waiter->start = now;
    waiter->waited = now - waiter->start;
    if (waiter->waited >= SLEEP_AFTER)
        shmemi_look_for_mpi();
    const bool drives_mpi = UNLIKELY(program_has_mpi()) && drive_mpi_if_due(waiter, now);
    if (is_sleepy(waiter) && !drives_mpi)
        return min_size(waiter->waited / SLEEP_DIVISOR, LONGEST_SLEEP);
    if (drives_mpi)
        now = monotonic_now();
    sched_yield();
    uint64_t taken = monotonic_now() - now;
    shmemi_spins_skipped = taken > CROWDED_YIELD + 2 * system_call_time() ? SPIN_LIMIT : 0;
    /* System calls in a row would slow a thread that shares this core. */
    waiter->spins = 0;
    return 0;
}

static void sleep_until_rung(struct waiter *waiter, struct bell *bell, uint64_t length)
{
    if (!waiter->armed_state) {
        waiter->armed_state = arm_bell(bell);
        waiter->armed_at = waiter->waited;
        return;
    }
    const bool is_first = waiter->waited < waiter->armed_at + FIRST_SLEEP;
    const struct timespec longest = timespec_of(is_first ? FIRST_SLEEP : length);
    if (sleep_on_bell(bell, waiter->armed_state, &longest)) {
        waiter->armed_state = 0;
        waiter->awake_until = monotonic_now() - waiter->start + AWAKE_AFTER_RING;
    }
}

void shmemi_wait_yield(struct waiter *waiter, struct bell *bell)
{
    const uint64_t length = shmemi_yield_unless_sleepy(waiter);
    if (length && bell)
        sleep_until_rung(waiter, bell, length);
    else if (length)
        sleep_for(length);
}

void shmemi_wait_after_failed_test(void)
{
    enum { TESTS_PER_YIELD = 256, TESTS_PER_SEARCH = 1 << 16 };
    static THREAD_LOCAL unsigned failures;
    drive_mpi_while_polling();
    if (++failures % TESTS_PER_YIELD != 0)
        return;
    if (failures % TESTS_PER_SEARCH == 0)
        shmemi_look_for_mpi();
    sched_yield();
}
