/* One-sided access to any PE's symmetric memory: by loads and stores within a node, otherwise over
 * the network. The arguments have been checked. */
#ifndef TRANSPORT_RMA_H
#define TRANSPORT_RMA_H

#include "base/copy.h"
#include "job/job.h"
#include "memory/gpu.h"
#include "memory/own.h"
#include "transport/net.h"

/* A remote address, and the context in which it is used. */
struct target {
    int pe;
    struct place place;
    uintptr_t context;
};

/* An atomic on a word of size bytes. */
struct update {
    enum atomic_op operation;
    size_t size;
    uint64_t value, condition;
};

/* Equal blocks, with strides in bytes. */
struct blocks {
    size_t count, bytes;
    ptrdiff_t local_stride, remote_stride;
};

void shmemi_put_indirectly(struct target target, const void *source, size_t bytes, bool waits);
void shmemi_get_indirectly(struct target target, void *dest, size_t bytes, bool waits);
void shmemi_atomic_remotely(struct target target, struct update update, void *old, bool waits);
void shmemi_put_signal_remotely(struct target target, const void *source, size_t bytes,
                                struct target flag, struct update signal, bool waits);
/* A strided put or get. Returns when the local buffer is free or filled. */
void shmemi_move_blocks(enum net_action action, struct target first, char *local,
                        struct blocks blocks);

/* Starts to complete what the context has sent that PE; op then tells. */
void shmemi_begin_quiet(int pe, uintptr_t context, struct net_op *op);
void shmemi_quiet_network(uintptr_t context);

/* NULL unless the processor can load and store there. */
static inline char *direct_address(struct target target)
{
    int local_rank = shmemi_job.pes[target.pe].local_rank;
    return LIKELY(local_rank >= 0 && is_host_segment(target.place.segment))
               ? local_address(local_rank, target.place)
               : NULL;
}

/* For a PE of this node. Taken before a store, it reuses what direct_address has loaded. */
static inline struct bell *bell_of(int pe)
{
    return &shmemi_bells[shmemi_job.pes[pe].local_rank];
}

/* Unless it waits, the local buffer is in use until the next quiet. */
static inline void rma_put(struct target target, const void *source, size_t bytes, bool waits)
{
    char *dest = direct_address(target);
    if (UNLIKELY(!dest || may_meet_gpu_memory())) {
        shmemi_put_indirectly(target, source, bytes, waits);
        return;
    }
    struct bell *bell = bell_of(target.pe);
    copy_bytes(dest, source, bytes);
    ring_bell(bell);
}

static inline void rma_get(struct target target, void *dest, size_t bytes, bool waits)
{
    const char *source = direct_address(target);
    if (LIKELY(source && !may_meet_gpu_memory()))
        copy_bytes(dest, source, bytes);
    else
        shmemi_get_indirectly(target, dest, bytes, waits);
    order_loads(); /* a get that has returned is over, whatever the program does next */
}

static inline uint64_t direct_atomic(int pe, char *address, struct update update)
{
    struct bell *bell = bell_of(pe);
    const uint64_t old =
        local_atomic(address, update.operation, update.size, update.value, update.condition);
    if (update.operation != ATOMIC_READ)
        ring_bell(bell);
    return old;
}

/* On host memory. Unless old is NULL, the word's old value goes there: at once if it waits, and
 * otherwise by the next quiet. */
static inline void rma_atomic(struct target target, struct update update, void *old, bool waits)
{
    char *address = direct_address(target);
    if (UNLIKELY(!address)) {
        shmemi_atomic_remotely(target, update, old, waits);
        return;
    }
    uint64_t word = direct_atomic(target.pe, address, update);
    if (old) /* the processors are little-endian, so a short word is the start of a long one */
        copy_bytes(old, &word, update.size);
}

static inline uint64_t rma_fetch(struct target target, struct update update)
{
    char *address = direct_address(target);
    if (LIKELY(address))
        return direct_atomic(target.pe, address, update);
    uint64_t old = 0;
    shmemi_atomic_remotely(target, update, &old, true);
    return old;
}

/* bytes may be 0. */
static inline void rma_put_signal(struct target target, const void *source, size_t bytes,
                                  struct target flag, struct update signal, bool waits)
{
    if (UNLIKELY(!direct_address(flag))) {
        shmemi_put_signal_remotely(target, source, bytes, flag, signal, waits);
        return;
    }
    if (bytes)
        rma_put(target, source, bytes, waits);
    rma_atomic(flag, signal, NULL, false);
}

/* Call between two looks at local memory that other PEs write. */
static inline void rma_pause(struct waiter *waiter)
{
    if (shmemi_net)
        shmemi_net_pause(WORKER_ONE_SIDED, waiter);
    else
        wait_pause(waiter, own_bell());
}

/* Call when a test has failed, since the program is likely to try again. */
static inline void rma_after_failed_test(void)
{
    serve_other_nodes();
    shmemi_wait_after_failed_test();
}

/* For all contexts. */
static inline void rma_fence(void)
{
    if (shmemi_net)
        shmemi_net->fence();
    order_stores();
}

static inline void rma_quiet(uintptr_t context)
{
    if (shmemi_net)
        shmemi_quiet_network(context);
    order_all_accesses();
}

#endif
