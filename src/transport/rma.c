#include "transport/rma.h"

#include <pthread.h>
#include <stdlib.h>

/* Device memory crosses the network in pieces of this size, through the host at both ends. */
#define DEVICE_PIECE (256 * KIB)

/* Operations that were left incomplete, and how many of them a flush has since covered. An
 * operation is counted once it is in a batch or done. All three are sequentially consistent. */
static atomic_uint_fast64_t started, flushed;
static atomic_uint current_batch;

/* Those that nobody waits for. A flush drains one batch while other threads fill the other. */
static struct net_op batches[2];

static struct net_op *unwatched(void)
{
    return &batches[current_batch % 2];
}

/* UCX's flush overlooks operations that are still queued for lack of resources. */
void shmemi_flush_network(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    uint_fast64_t needed = started;
    if (flushed >= needed)
        return;
    pthread_mutex_lock(&lock);
    if (flushed < needed) {
        uint_fast64_t covered = started;
        struct net_op op = {0};
        shmemi_net_wait(PLANE_ONE_SIDED, &batches[(current_batch + 1) % 2]);
        shmemi_net_wait(PLANE_ONE_SIDED, &batches[current_batch++ % 2]);
        shmemi_net->flush(&op);
        shmemi_net_wait(PLANE_ONE_SIDED, &op);
        flushed = covered;
    }
    pthread_mutex_unlock(&lock);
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

static void put_from_host(struct target target, const void *source, size_t bytes, bool waits)
{
    if (target.place.segment == SEGMENT_DEVICE) {
        shmemi_net_ask(target.pe, (struct net_question){ASK_DEVICE_COPY, 0, target.place.offset},
                       source, bytes, NULL);
        return;
    }
    struct net_op op = {0};
    shmemi_net->put(shmemi_net_peer(target.pe), target.place, source, bytes,
                    waits ? &op : unwatched());
    shmemi_net_wait(PLANE_ONE_SIDED, &op);
    started++;
}

static void get_to_host(struct target target, void *dest, size_t bytes, bool waits)
{
    if (target.place.segment == SEGMENT_DEVICE) {
        struct net_question question = {ASK_DEVICE_COPY, (uint32_t)bytes, target.place.offset};
        shmemi_net_ask(target.pe, question, NULL, 0, dest);
        return;
    }
    struct net_op op = {0};
    shmemi_net->get(shmemi_net_peer(target.pe), target.place, dest, bytes,
                    waits ? &op : unwatched());
    if (waits)
        shmemi_net_wait(PLANE_ONE_SIDED, &op);
    else
        started++;
}

/* The device that a transfer needs, or NO_DEVICE. */
static int device_for(struct target target, const void *local)
{
    int device = loaded_gpu() ? shmemi_device_of(local, "the local buffer") : NO_DEVICE;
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
    int slot = shmemi_job.pes[target.pe].slot, device = device_for(target, source);
    if (slot >= 0) {
        copy_within_node(device, address_in_slot(slot, target.place), source, bytes);
    } else if (device == NO_DEVICE) {
        put_from_host(target, source, bytes, waits);
    } else {
        char *piece = shmemi_allocate(min_size(bytes, DEVICE_PIECE), 1);
        for (size_t done = 0, length; done < bytes; done += length, target.place.offset += length) {
            length = min_size(bytes - done, DEVICE_PIECE);
            shmemi_gpu_copy(device, piece, (const char *)source + done, length);
            put_from_host(target, piece, length, true);
        }
        free(piece);
    }
}

void shmemi_get_indirectly(struct target target, void *dest, size_t bytes, bool waits)
{
    int slot = shmemi_job.pes[target.pe].slot, device = device_for(target, dest);
    if (slot >= 0) {
        copy_within_node(device, dest, address_in_slot(slot, target.place), bytes);
    } else if (device == NO_DEVICE) {
        get_to_host(target, dest, bytes, waits);
    } else {
        char *piece = shmemi_allocate(min_size(bytes, DEVICE_PIECE), 1);
        for (size_t done = 0, length; done < bytes; done += length, target.place.offset += length) {
            length = min_size(bytes - done, DEVICE_PIECE);
            get_to_host(target, piece, length, true);
            shmemi_gpu_copy(device, (char *)dest + done, piece, length);
        }
        free(piece);
    }
}

/* The processors are little-endian, so a short word is the start of a long one. */
uint64_t shmemi_atomic_remotely(struct target target, enum atomic_op operation, size_t size,
                                uint64_t value, uint64_t condition, bool fetches)
{
    struct net_op op = {0};
    uint64_t result = value;
    bool needs_result = fetches || operation == ATOMIC_SWAP; /* UCX has no plain set */
    shmemi_net->atomic(shmemi_net_peer(target.pe), target.place, operation, size,
                       operation == ATOMIC_COMPARE_SWAP ? &condition : &value,
                       needs_result ? &result : NULL, &op);
    shmemi_net_wait(PLANE_ONE_SIDED, &op);
    if (!needs_result)
        started++;
    return size == 8 ? result : (uint32_t)result;
}
