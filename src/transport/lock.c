#include "transport/lock.h"

enum {
    SUCCESSOR = (1 << 28) - 1, /* the next PE in the queue, plus one */
    IS_GRANTED = 1 << 28,
    IS_IN_USE = 1 << 29, /* by one of this PE's threads; the others wait outside the queue */
};

/* More than it takes to wake a PE, on this node or another. */
#define SLOWEST_HAND_OVER (200 * MICROSECOND)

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

/* After a stall the whole queue sleeps, and each hand-over costs a wake-up. If the PEs that queue
 * up behind it slept too, that would never end, so they stay awake for as long as it can take. */
static uint32_t await(const struct lock *lock, uint32_t bits)
{
    for (struct waiter waiter = {0}; !(*lock->own_entry & bits); rma_pause(&waiter))
        waiter.patience = (uint64_t)shmemi_job.npes * SLOWEST_HAND_OVER;
    return *lock->own_entry & bits;
}

static uint32_t my_name(void)
{
    return (uint32_t)shmemi_job.pe + 1;
}

static bool claim_entry(const struct lock *lock)
{
    uint32_t unused = 0;
    return atomic_compare_exchange_strong(lock->own_entry, &unused, IS_IN_USE);
}

static void release_entry(const struct lock *lock)
{
    *lock->own_entry = 0;
    ring_bell(own_bell());
}

void shmemi_lock_set(const struct lock *lock)
{
    for (struct waiter waiter = {0}; !claim_entry(lock);)
        rma_pause(&waiter);
    uint32_t predecessor = update(lock->tail, ATOMIC_SWAP, my_name(), 0);
    if (predecessor) {
        tell(lock, predecessor, my_name());
        await(lock, IS_GRANTED);
    }
}

bool shmemi_lock_try(const struct lock *lock)
{
    if (claim_entry(lock)) {
        if (update(lock->tail, ATOMIC_COMPARE_SWAP, my_name(), 0) == 0)
            return true;
        release_entry(lock);
    }
    rma_after_failed_test();
    return false;
}

bool shmemi_lock_is_in_use(const struct lock *lock)
{
    return *lock->own_entry & IS_IN_USE;
}

void shmemi_lock_clear(const struct lock *lock)
{
    rma_quiet(DEFAULT_CONTEXT);
    uint32_t successor = *lock->own_entry & SUCCESSOR;
    if (!successor && update(lock->tail, ATOMIC_COMPARE_SWAP, 0, my_name()) != my_name())
        successor = await(lock, SUCCESSOR);
    release_entry(lock);
    if (successor)
        tell(lock, successor, IS_GRANTED);
}
