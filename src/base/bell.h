/* A bell wakes the threads that sleep until some memory changes. Whoever changes that memory rings
 * it afterwards, which costs one load unless somebody has armed it.
 *
 * No fence lies between the change and that load, since it would cost every put and every round.
 * So a ring can miss a thread that arms the bell while the change is still in the ringer's store
 * buffer. Sleeps therefore have a limit, and the first after arming is short. */
#ifndef BASE_BELL_H
#define BASE_BELL_H

#include "base/common.h"
#include "base/futex.h"

/* Starts zeroed. */
struct bell {
    /* A futex, which is odd while armed and grows by one with each change. Ringers load it relaxed,
     * and all changes are sequentially consistent. */
    atomic_uint state;
};

/* Returns the state to sleep on. Look at the memory once more before sleeping. */
static inline unsigned arm_bell(struct bell *bell)
{
    return atomic_fetch_or(&bell->state, 1) | 1;
}

/* Returns whether the bell has rung since it was armed. */
static inline bool sleep_on_bell(struct bell *bell, unsigned armed_state,
                                 const struct timespec *longest)
{
    futex_wait(&bell->state, armed_state, longest);
    return bell->state != armed_state;
}

__attribute__((cold, noinline, unused)) static void wake_sleepers(struct bell *bell)
{
    unsigned state = bell->state;
    if (state & 1 && atomic_compare_exchange_strong(&bell->state, &state, state + 1))
        futex_wake_all(&bell->state);
}

static inline void ring_bell(struct bell *bell)
{
    atomic_signal_fence(memory_order_seq_cst);
    if (UNLIKELY(atomic_load_explicit(&bell->state, memory_order_relaxed) & 1))
        wake_sleepers(bell);
}

#endif
