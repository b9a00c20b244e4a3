#include "transport/rma.h"

#include <stdlib.h>

#include "transport/device_access.h"

void shmemi_begin_quiet(int pe, uintptr_t context, struct net_op *op)
{
    struct net_peer *peer = shmemi_net_peer_in_use(pe);
    if (peer)
        shmemi_net->quiet(peer, context, op);
}

void shmemi_quiet_network(uintptr_t context)
{
    struct net_op op = {0};
    shmemi_net->quiet(NULL, context, &op);
    shmemi_net_wait(WORKER_ONE_SIDED, &op);
}

static inline struct net_request request_for(enum net_action action, struct target target,
                                             const void *local, size_t bytes, struct net_op *op)
{
    return (struct net_request){.action = action,
                                .place = target.place,
                                .bytes = bytes,
                                .local = (char *)local,
                                .context = target.context,
                                .op = op};
}

static inline struct net_request request_for_atomic(struct target target, struct update update,
                                                    void *old, struct net_op *op)
{
    struct net_request request = request_for(NET_ATOMIC, target, old, update.size, op);
    request.operation = update.operation;
    request.value = update.value;
    request.condition = update.condition;
    return request;
}

/* A program that outruns the network waits here. */
static void submit(int pe, struct net_request *request)
{
    struct net_peer *peer = shmemi_net_peer(pe);
    for (struct waiter waiter = {0}; !shmemi_net->submit(peer, request);)
        shmemi_net_pause(WORKER_ONE_SIDED, &waiter);
}

static void move_host_buffer(enum net_action action, const struct target *target, const void *local,
                             size_t bytes, bool waits)
{
    struct net_op op = {0};
    struct net_request request = request_for(action, *target, local, bytes, waits ? &op : NULL);
    submit(target->pe, &request);
    shmemi_net_wait(WORKER_ONE_SIDED, &op);
}

static void move_piece(enum net_action action, const struct target *target, void *piece,
                       size_t bytes)
{
    if (target->place.segment != SEGMENT_DEVICE) {
        move_host_buffer(action, target, piece, bytes, true);
        return;
    }
    /* A question is not ordered with requests, so it goes once they are complete. */
    if (shmemi_job.pes[target->pe].local_rank < 0) {
        struct net_op op = {0};
        shmemi_begin_quiet(target->pe, DEFAULT_CONTEXT, &op);
        shmemi_net_wait(WORKER_ONE_SIDED, &op);
    }
    shmemi_ask_device_copy(action, target->pe, target->place.offset, piece, bytes);
}

/* Unless the device can reach both ends, the data goes through the host in pieces. */
OUT_OF_LINE static void move_with_device(enum net_action action, int device, struct target target,
                                         char *local, size_t bytes)
{
    const bool is_put = action == NET_PUT;
    char *remote = target.place.segment == SEGMENT_DEVICE
                       ? shmemi_device_address(target.pe, target.place.offset)
                       : direct_address(target);
    if (remote) {
        shmemi_gpu_copy(device, is_put ? remote : local, is_put ? local : remote, bytes);
        return;
    }
    char *piece = shmemi_allocate(min_size(bytes, DEVICE_PIECE_BYTES), 1);
    for (size_t done = 0, length; done < bytes; done += length, target.place.offset += length) {
        length = min_size(bytes - done, DEVICE_PIECE_BYTES);
        if (is_put)
            shmemi_gpu_copy(device, piece, local + done, length);
        move_piece(action, &target, piece, length);
        if (!is_put)
            shmemi_gpu_copy(device, local + done, piece, length);
    }
    free(piece);
}

/* The device that a transfer needs, or NO_DEVICE. */
static inline int device_for(enum net_action action, struct target target, const void *local)
{
    int device = device_of_local(local, action == NET_PUT ? "source" : "dest");
    return device == NO_DEVICE && target.place.segment == SEGMENT_DEVICE
               ? shmemi_gpu_home(NO_DEVICE)
               : device;
}

void shmemi_put_indirectly(struct target target, const void *source, size_t bytes, bool waits)
{
    const int device = device_for(NET_PUT, target, source);
    if (UNLIKELY(device != NO_DEVICE))
        move_with_device(NET_PUT, device, target, (char *)source, bytes);
    else if (direct_address(target))
        copy_bytes(direct_address(target), source, bytes);
    else
        move_host_buffer(NET_PUT, &target, source, bytes, waits);
    if (direct_address(target))
        ring_bell(bell_of(target.pe));
}

void shmemi_get_indirectly(struct target target, void *dest, size_t bytes, bool waits)
{
    const int device = device_for(NET_GET, target, dest);
    if (UNLIKELY(device != NO_DEVICE))
        move_with_device(NET_GET, device, target, dest, bytes);
    else if (direct_address(target))
        copy_bytes(dest, direct_address(target), bytes);
    else
        move_host_buffer(NET_GET, &target, dest, bytes, waits);
}

void shmemi_atomic_remotely(struct target target, struct update update, void *old, bool waits)
{
    struct net_op op = {0};
    struct net_request request = request_for_atomic(target, update, old, waits ? &op : NULL);
    submit(target.pe, &request);
    shmemi_net_wait(WORKER_ONE_SIDED, &op);
}

void shmemi_put_signal_remotely(struct target target, const void *source, size_t bytes,
                                struct target flag, struct update signal, bool waits)
{
    struct net_op op = {0};
    struct net_request update = request_for_atomic(flag, signal, NULL, NULL);
    const int device = bytes ? device_for(NET_PUT, target, source) : NO_DEVICE;
    if (device != NO_DEVICE) {
        move_with_device(NET_PUT, device, target, (char *)source, bytes);
        shmemi_net->fence();
    } else if (bytes) {
        struct net_request put = request_for(NET_PUT, target, source, bytes, waits ? &op : NULL);
        put.more_follow = true;
        submit(target.pe, &put);
        update.ticket = put.ticket;
    }
    submit(flag.pe, &update);
    shmemi_net_wait(WORKER_ONE_SIDED, &op);
}

/* Over the network the blocks all travel at once, and are then waited for together. */
void shmemi_move_blocks(enum net_action action, struct target first, char *local,
                        struct blocks blocks)
{
    struct net_op op = {0};
    const int device = device_for(action, first, local);
    const bool is_remote = shmemi_job.pes[first.pe].local_rank < 0;
    for (ptrdiff_t i = 0; i < (ptrdiff_t)blocks.count; i++) {
        struct target target = first;
        target.place.offset += (size_t)(i * blocks.remote_stride);
        char *block = local + i * blocks.local_stride;
        if (UNLIKELY(device != NO_DEVICE)) {
            move_with_device(action, device, target, block, blocks.bytes);
        } else if (is_remote) {
            struct net_request request = request_for(action, target, block, blocks.bytes, &op);
            request.more_follow = i + 1 < (ptrdiff_t)blocks.count;
            submit(target.pe, &request);
        } else {
            char *remote = direct_address(target);
            copy_bytes(action == NET_PUT ? remote : block, action == NET_PUT ? block : remote,
                       blocks.bytes);
        }
    }
    if (action == NET_PUT && !is_remote)
        ring_bell(bell_of(first.pe));
    shmemi_net_wait(WORKER_ONE_SIDED, &op);
    order_loads();
}
