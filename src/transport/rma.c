#include "transport/rma.h"

#include <stdlib.h>

/* Device memory crosses the network in pieces of this size, through the host at both ends. */
#define DEVICE_PIECE (256 * KIB)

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

/* A payload is written to the device heap; an answer is read from it. The progress thread must not
 * wait for the program's kernels. */
static void answer_device_copy(const struct net_question *question, const void *payload,
                               size_t bytes, void *answer)
{
    const struct gpu_module *gpu = loaded_gpu();
    char *address = shmemi_memory.segments[SEGMENT_DEVICE].base + question->subject;
    shmemi_gpu_enter_home();
    if (bytes)
        gpu->engine.copy(address, payload, bytes);
    else
        gpu->engine.copy(answer, address, question->answer_bytes);
    gpu->leave();
}

void shmemi_rma_start(void)
{
    shmemi_net_answer_with(ASK_DEVICE_COPY, answer_device_copy);
}

/* A question is not ordered with requests, so it goes once they are complete. */
static void ask_device_copy(enum net_action action, struct target target, void *local, size_t bytes)
{
    struct net_op op = {0};
    shmemi_begin_quiet(target.pe, DEFAULT_CONTEXT, &op);
    shmemi_net_wait(WORKER_ONE_SIDED, &op);
    size_t sent = action == NET_PUT ? bytes : 0;
    struct net_question question = {ASK_DEVICE_COPY, (uint32_t)(bytes - sent), target.place.offset};
    shmemi_net_ask(target.pe, question, local, sent, local);
}

static void move_host_buffer(enum net_action action, const struct target *target, const void *local,
                             size_t bytes, bool waits)
{
    if (target->place.segment == SEGMENT_DEVICE) {
        ask_device_copy(action, *target, (void *)local, bytes);
        return;
    }
    struct net_op op = {0};
    struct net_request request = request_for(action, *target, local, bytes, waits ? &op : NULL);
    submit(target->pe, &request);
    shmemi_net_wait(WORKER_ONE_SIDED, &op);
}

/* The device that a transfer needs, or NO_DEVICE. */
static int device_for(struct target target, const void *local)
{
    int device = loaded_gpu() ? shmemi_device_of(NULL, local, "the local buffer") : NO_DEVICE;
    return device == NO_DEVICE && target.place.segment == SEGMENT_DEVICE
               ? shmemi_gpu_home(NO_DEVICE)
               : device;
}

static void copy_within_node(int device, void *dest, const void *source, size_t bytes)
{
    if (device == NO_DEVICE)
        copy_bytes(dest, source, bytes);
    else
        shmemi_gpu_copy(device, dest, source, bytes);
}

void shmemi_put_indirectly(struct target target, const void *source, size_t bytes, bool waits)
{
    int local_rank = shmemi_job.pes[target.pe].local_rank, device = device_for(target, source);
    if (local_rank >= 0) {
        copy_within_node(device, local_address(local_rank, target.place), source, bytes);
    } else if (device == NO_DEVICE) {
        move_host_buffer(NET_PUT, &target, source, bytes, waits);
    } else {
        char *piece = shmemi_allocate(min_size(bytes, DEVICE_PIECE), 1);
        for (size_t done = 0, length; done < bytes; done += length, target.place.offset += length) {
            length = min_size(bytes - done, DEVICE_PIECE);
            shmemi_gpu_copy(device, piece, (const char *)source + done, length);
            move_host_buffer(NET_PUT, &target, piece, length, true);
        }
        free(piece);
    }
}

void shmemi_get_indirectly(struct target target, void *dest, size_t bytes, bool waits)
{
    int local_rank = shmemi_job.pes[target.pe].local_rank, device = device_for(target, dest);
    if (local_rank >= 0) {
        copy_within_node(device, dest, local_address(local_rank, target.place), bytes);
    } else if (device == NO_DEVICE) {
        move_host_buffer(NET_GET, &target, dest, bytes, waits);
    } else {
        char *piece = shmemi_allocate(min_size(bytes, DEVICE_PIECE), 1);
        for (size_t done = 0, length; done < bytes; done += length, target.place.offset += length) {
            length = min_size(bytes - done, DEVICE_PIECE);
            move_host_buffer(NET_GET, &target, piece, length, true);
            shmemi_gpu_copy(device, (char *)dest + done, piece, length);
        }
        free(piece);
    }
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
    if (bytes && device_for(target, source) != NO_DEVICE) {
        shmemi_put_indirectly(target, source, bytes, waits);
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
    bool is_remote =
        shmemi_job.pes[first.pe].local_rank < 0 && device_for(first, local) == NO_DEVICE;
    for (ptrdiff_t i = 0; i < (ptrdiff_t)blocks.count; i++) {
        struct target target = first;
        target.place.offset += (size_t)(i * blocks.remote_stride);
        char *block = local + i * blocks.local_stride;
        if (is_remote) {
            struct net_request request = request_for(action, target, block, blocks.bytes, &op);
            request.more_follow = i + 1 < (ptrdiff_t)blocks.count;
            submit(target.pe, &request);
        } else if (action == NET_PUT) {
            rma_put(target, block, blocks.bytes, true);
        } else {
            rma_get(target, block, blocks.bytes, true);
        }
    }
    shmemi_net_wait(WORKER_ONE_SIDED, &op);
    order_loads();
}
