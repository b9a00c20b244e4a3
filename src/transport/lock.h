/* Distributed locks, as the queue of Mellor-Crummey and Scott: PEs are served in turn, and each
 * waits on its own memory. The lock's long is two words, both used by sequentially consistent
 * atomics only. The first, on the lock's home PE, is the last PE in the queue, plus one. The
 * second, on each PE, is that PE's place in the queue. */
#ifndef TRANSPORT_LOCK_H
#define TRANSPORT_LOCK_H

#include "transport/rma.h"

struct lock {
    struct target tail, entry;
    _Atomic uint32_t *own_entry;
};

void shmemi_lock_set(const struct lock *lock);
/* Returns whether this PE has got the lock. */
bool shmemi_lock_try(const struct lock *lock);
bool shmemi_lock_is_in_use(const struct lock *lock); /* by this PE */
void shmemi_lock_clear(const struct lock *lock);

#endif
