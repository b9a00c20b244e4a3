/* Distributed locks, as the queue of Mellor-Crummey and Scott: PEs are served in turn, and each
 * waits on its own memory. The lock's long is two words, both used by sequentially consistent
 * atomics only. The first, on the lock's home PE, is the last PE in the queue, plus one. The
 * second, on each PE, is that PE's place in the queue. */
#include "api/check.h"

enum {
    SUCCESSOR = (1 << 28) - 1, /* the next PE in the queue, plus one */
    IS_GRANTED = 1 << 28,
    IS_IN_USE = 1 << 29, /* by one of this PE's threads; the others wait outside the queue */
};

struct lock {
    struct target tail, entry;
    _Atomic uint32_t *own_entry;
};

static uint32_t update(struct target target, enum atomic_op operation, uint32_t value,
                       uint32_t condition)
{
    return (uint32_t)rma_fetch(target, (struct update){operation, sizeof value, value, condition});
}

static void tell(const struct lock *lock, uint32_t pe_plus_one, uint32_t news)
{
    update((struct target){(int)pe_plus_one - 1, lock->entry.place, DEFAULT_CONTEXT}, ATOMIC_OR,
           news, 0);
}

static uint32_t await(const struct lock *lock, uint32_t bits)
{
    for (struct waiter waiter = {0}; !(*lock->own_entry & bits);)
        rma_pause(&waiter);
    return *lock->own_entry & bits;
}

static uint32_t my_name(void)
{
    return (uint32_t)shmemi_job.pe + 1;
}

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

static bool claim_entry(const struct lock *lock)
{
    uint32_t unused = 0;
    return atomic_compare_exchange_strong(lock->own_entry, &unused, IS_IN_USE);
}

void shmemi_api_set_lock(routine_t routine, long *address)
{
    struct lock lock = check_lock(routine, address);
    for (struct waiter waiter = {0}; !claim_entry(&lock);)
        rma_pause(&waiter);
    uint32_t predecessor = update(lock.tail, ATOMIC_SWAP, my_name(), 0);
    if (predecessor) {
        tell(&lock, predecessor, my_name());
        await(&lock, IS_GRANTED);
    }
}

int shmemi_api_test_lock(routine_t routine, long *address)
{
    struct lock lock = check_lock(routine, address);
    if (claim_entry(&lock)) {
        if (update(lock.tail, ATOMIC_COMPARE_SWAP, my_name(), 0) == 0)
            return 0;
        *lock.own_entry = 0;
    }
    rma_after_failed_test();
    return 1;
}

void shmemi_api_clear_lock(routine_t routine, long *address)
{
    struct lock lock = check_lock(routine, address);
    if (!(*lock.own_entry & IS_IN_USE))
        shmemi_fail("lock (%p) is not held by this PE: set it before clearing it", (void *)address);
    rma_quiet(DEFAULT_CONTEXT);
    uint32_t successor = *lock.own_entry & SUCCESSOR;
    if (!successor && update(lock.tail, ATOMIC_COMPARE_SWAP, 0, my_name()) != my_name())
        successor = await(&lock, SUCCESSOR);
    *lock.own_entry = 0;
    if (successor)
        tell(&lock, successor, IS_GRANTED);
}
