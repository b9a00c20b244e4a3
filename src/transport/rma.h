/* One-sided access to any PE's symmetric memory: by loads and stores within a node, otherwise over
 * the network. The arguments have been checked. */
#ifndef TRANSPORT_RMA_H
#define TRANSPORT_RMA_H

#include "base/copy.h"
#include "job/job.h"
#include "memory/gpu.h"
#include "transport/net.h"

/* A remote address. */
struct target {
    int pe;
    struct place place;
};

void shmemi_rma_start(void);

void shmemi_put_indirectly(struct target target, const void *source, size_t bytes, bool waits);
void shmemi_get_indirectly(struct target target, void *dest, size_t bytes, bool waits);
uint64_t shmemi_atomic_remotely(struct target target, enum atomic_op operation, size_t size,
                                uint64_t value, uint64_t condition, bool fetches);
/* Completes all that this PE has started over the network. */
void shmemi_flush_network(void);

/* NULL unless the processor can load and store there. */
static inline char *direct_address(struct target target)
{
    int slot = shmemi_job.pes[target.pe].slot;
    return LIKELY(slot >= 0 && is_host_segment(target.place.segment))
               ? address_in_slot(slot, target.place)
               : NULL;
}

/* Unless it waits, the local buffer is in use until the next quiet. */
static inline void rma_put(struct target target, const void *source, size_t bytes, bool waits)
{
    char *dest = direct_address(target);
    if (LIKELY(dest && !loaded_gpu()))
        copy_bytes(dest, source, bytes);
    else
        shmemi_put_indirectly(target, source, bytes, waits);
}

static inline void rma_get(struct target target, void *dest, size_t bytes, bool waits)
{
    const char *source = direct_address(target);
    if (LIKELY(source && !loaded_gpu()))
        copy_bytes(dest, source, bytes);
    else
        shmemi_get_indirectly(target, dest, bytes, waits);
    order_loads(); /* a get that has returned is over, whatever the program does next */
}

/* Sequentially consistent, so that an atomic can hand over data as a lock or a signal does. */
#define DEFINE_LOCAL_ATOMIC(name, word_type)                                              \
    static inline uint64_t name(void *address, enum atomic_op operation, word_type value, \
                                word_type condition)                                      \
    {                                                                                     \
        _Atomic(word_type) *word = address;                                               \
        switch (operation) {                                                              \
        case ATOMIC_READ:                                                                 \
            return atomic_load(word);                                                     \
        case ATOMIC_SWAP:                                                                 \
            return atomic_exchange(word, value);                                          \
        case ATOMIC_COMPARE_SWAP:                                                         \
            atomic_compare_exchange_strong(word, &condition, value);                      \
            return condition;                                                             \
        case ATOMIC_ADD:                                                                  \
            return atomic_fetch_add(word, value);                                         \
        case ATOMIC_AND:                                                                  \
            return atomic_fetch_and(word, value);                                         \
        case ATOMIC_OR:                                                                   \
            return atomic_fetch_or(word, value);                                          \
        default:                                                                          \
            return atomic_fetch_xor(word, value);                                         \
        }                                                                                 \
    }
DEFINE_LOCAL_ATOMIC(local_atomic_32, uint32_t)
DEFINE_LOCAL_ATOMIC(local_atomic_64, uint64_t)

/* On host memory. One that does not fetch is complete after the next quiet. */
static inline uint64_t rma_atomic(struct target target, enum atomic_op operation, size_t size,
                                  uint64_t value, uint64_t condition, bool fetches)
{
    char *address = direct_address(target);
    if (UNLIKELY(!address))
        return shmemi_atomic_remotely(target, operation, size, value, condition, fetches);
    return size == 8 ? local_atomic_64(address, operation, value, condition)
                     : local_atomic_32(address, operation, (uint32_t)value, (uint32_t)condition);
}

/* Call between two looks at local memory that other PEs write. */
static inline void rma_pause(struct waiter *waiter)
{
    if (shmemi_net)
        shmemi_net_pause(PLANE_ONE_SIDED, waiter);
    else
        wait_pause(waiter);
}

/* UCX orders operations only by completing them, when they may take different paths. */
static inline void rma_fence(void)
{
    if (shmemi_net)
        shmemi_flush_network();
    order_stores();
}

static inline void rma_quiet(void)
{
    if (shmemi_net)
        shmemi_flush_network();
    order_all_accesses();
}

#endif
