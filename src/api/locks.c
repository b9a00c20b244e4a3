/* The lock routines. */
#include "api/check.h"
#include "transport/lock.h"

/* Locks have their homes on different PEs, among those that can see them. */
static struct lock check_lock(routine_t routine, long *address)
{
    enter(routine);
    struct target self = check_atomic_target(address, sizeof *address, shmemi_job.pe, "lock");
    struct lock lock = {self, self, (_Atomic uint32_t *)address + 1};
    lock.entry.place.offset += sizeof(uint32_t);
    lock.tail.pe = (int)(hash_word(0, self.place.offset) % (uint64_t)shmemi_job.npes);
    while (!is_reachable(self.place, lock.tail.pe))
        lock.tail.pe = (lock.tail.pe + 1) % shmemi_job.npes;
    return lock;
}

void shmemi_api_set_lock(routine_t routine, long *address)
{
    struct lock lock = check_lock(routine, address);
    shmemi_lock_set(&lock);
}

int shmemi_api_test_lock(routine_t routine, long *address)
{
    struct lock lock = check_lock(routine, address);
    return !shmemi_lock_try(&lock);
}

void shmemi_api_clear_lock(routine_t routine, long *address)
{
    struct lock lock = check_lock(routine, address);
    if (!shmemi_lock_is_in_use(&lock))
        shmemi_fail("lock (%p) is not held by this PE: set it before clearing it", (void *)address);
    shmemi_lock_clear(&lock);
}
