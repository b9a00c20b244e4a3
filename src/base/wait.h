/* Waiting for another PE: spin briefly, then offer the core to others, then sleep until woken. A
 * long wait also keeps the program's MPI going. */
#ifndef BASE_WAIT_H
#define BASE_WAIT_H

#include <time.h>

#include "base/bell.h"

#define MICROSECOND UINT64_C(1000)
#define MILLISECOND UINT64_C(1000000)
#define SECOND UINT64_C(1000000000)

/* Starts zeroed, for each wait. Times are in nanoseconds. */
struct waiter {
    unsigned spins;
    unsigned armed_state; /* of the bell, or 0 */
    uint64_t start;
    uint64_t waited;      /* roughly */
    uint64_t armed_at;    /* what it had waited by then */
    uint64_t awake_until; /* it does not sleep before it has waited this long */
    uint64_t patience;    /* nor before this, unless other threads want its core */
    bool stays_awake;     /* because the thread has work to do while it waits */
};

/* How many of its SPIN_LIMIT spins this thread leaves out: all, while others want its core. */
extern HIDDEN THREAD_LOCAL unsigned shmemi_spins_skipped;
enum { SPIN_LIMIT = 128 };

static inline uint64_t monotonic_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
}

static inline struct timespec timespec_of(uint64_t nanoseconds)
{
    return (struct timespec){(time_t)(nanoseconds / SECOND), (long)(nanoseconds % SECOND)};
}

/* A signal does not shorten it. */
static inline void sleep_for(uint64_t nanoseconds)
{
    for (struct timespec left = timespec_of(nanoseconds); nanosleep(&left, &left) != 0;)
        continue;
}

/* Offers the core and returns 0, or returns the longest that the caller should now sleep. */
uint64_t shmemi_yield_unless_sleepy(struct waiter *waiter);
/* Offers the core, or sleeps. The bell is the same throughout a wait, or NULL if nobody rings. */
void shmemi_wait_yield(struct waiter *waiter, struct bell *bell);

/* Programs test in loops, so a thread whose tests keep failing offers its core now and then. */
void shmemi_wait_after_failed_test(void);

/* Spins once, or returns false because it is time to yield. */
static inline bool wait_spin(struct waiter *waiter)
{
    if (waiter->spins++ + shmemi_spins_skipped >= SPIN_LIMIT) {
        waiter->spins = SPIN_LIMIT;
        return false;
    }
#ifdef __x86_64__
    __builtin_ia32_pause();
#else
    __asm__ volatile("isb" ::: "memory");
#endif
    return true;
}

/* Call between two looks at shared memory. */
static inline void wait_pause(struct waiter *waiter, struct bell *bell)
{
    if (UNLIKELY(!wait_spin(waiter)))
        shmemi_wait_yield(waiter, bell);
}

#endif
