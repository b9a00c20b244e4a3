/* Batches, at their origin. A batch is complete when its receipt has come and UCX has let go of it.
 *
 * UCX's own atomics are not used. One that fetches nothing is reported done while it is still
 * queued, where a worker's flush overlooks it; and a card's are not coherent with those that the
 * target node's own PEs do. Nor are its short puts where it emulates them, since it does so with
 * memcpy, which stores a word twice. */
#include <stdlib.h>
#include <string.h>

#include "transport/ucx/one_sided.h"

/* Counting what it sends and what it fetches. */
#define FULL_BATCH (16 * KIB)

/* So many leave an idle queue at once. Later requests gather while any batch is under way. */
enum { PROMPT_BATCHES = 3 };

enum { LEAST_CAPACITY = 128 };

struct buffer {
    char *start;
    size_t length, capacity;
};

/* Where something that was fetched goes. */
struct destination {
    char *address;
    size_t bytes;
    struct net_op *op;
};

struct batch {
    STAILQ_ENTRY(batch) link;
    struct batch_header header;
    struct buffer message, destinations;
    uint64_t after_transfer;
    size_t backlog;
    bool is_being_sent, awaits_results;
};

/* The last one to be retired, if it was small. Most requests then need no allocation. */
static struct batch *spare;

static inline void append(struct buffer *buffer, const void *data, size_t bytes)
{
    size_t length = buffer->length + bytes;
    if (length > buffer->capacity) {
        buffer->capacity = max_size(max_size(2 * buffer->capacity, length), LEAST_CAPACITY);
        buffer->start = shmemi_ucx_reallocate(buffer->start, buffer->capacity);
    }
    memcpy(buffer->start + buffer->length, data, bytes);
    buffer->length = length;
}

static struct batch *open_batch(struct net_peer *peer, uint64_t after_transfer)
{
    struct batch_queue *queue = &peer->batches;
    struct batch *batch = spare ? spare : shmemi_ucx_allocate(sizeof *batch);
    spare = NULL;
    batch->message.length = batch->destinations.length = batch->backlog = 0;
    batch->header = (struct batch_header){peer, ++queue->queued, (uint32_t)shmemi_ucx.setup.pe, 0};
    batch->after_transfer = after_transfer;
    append(&batch->message, &batch->header, sizeof batch->header);
    STAILQ_INSERT_TAIL(&queue->incomplete, batch, link);
    if (!queue->unsent)
        queue->unsent = batch;
    return queue->open = batch;
}

bool shmemi_ucx_add_record(struct net_peer *peer, const struct net_request *request, size_t bytes,
                           uint64_t after_transfer)
{
    struct batch *batch = peer->batches.open;
    /* Earlier records must not come to wait for a transfer, which may be waiting for them. */
    if (!batch || (after_transfer > batch->after_transfer &&
                   after_transfer > peer->transfers.last_put.flushed))
        batch = open_batch(peer, after_transfer);

    bool fetches = request->action != NET_PUT && request->local;
    struct record record = {request->place.offset,       (uint32_t)bytes,
                            (uint8_t)request->action,    (uint8_t)request->place.segment,
                            (uint8_t)request->operation, fetches};
    append(&batch->message, &record, sizeof record);
    if (request->action == NET_PUT)
        append(&batch->message, request->local, bytes);
    if (request->action == NET_ATOMIC)
        append(&batch->message, (uint64_t[]){request->value, request->condition},
               sizeof(uint64_t[2]));
    if (fetches) {
        begin_op(request->op);
        append(&batch->destinations, &(struct destination){request->local, bytes, request->op},
               sizeof(struct destination));
        batch->header.result_bytes += (uint32_t)bytes;
        batch->awaits_results = true;
    }

    size_t backlog = BOOKKEEPING_BYTES + batch->message.capacity + batch->destinations.capacity +
                     batch->header.result_bytes;
    peer->backlog += backlog - batch->backlog;
    batch->backlog = backlog;
    bool is_full = batch->message.length + batch->header.result_bytes >= FULL_BATCH;
    if (is_full)
        peer->batches.open = NULL;
    return is_full;
}

static void on_sent(void *request, ucs_status_t status, void *argument)
{
    struct batch *batch = argument;
    shmemi_ucx_release(request, status, batch->header.target->pe);
    batch->is_being_sent = false;
    mark_ready(batch->header.target);
}

/* An open batch that stays behind leaves when a receipt comes, so it needs no timer. */
void shmemi_ucx_send_batches(struct net_peer *peer, bool keeps_open)
{
    struct batch_queue *queue = &peer->batches;
    for (struct batch *batch; (batch = queue->unsent);) {
        if (batch->after_transfer > peer->transfers.last_put.flushed)
            return;
        if (batch == queue->open) {
            bool is_prompt = batch->header.number <= queue->last_idle + PROMPT_BATCHES;
            if (keeps_open || (!is_prompt && queue->executed < queue->sent))
                return;
            queue->open = NULL;
        }
        queue->unsent = STAILQ_NEXT(batch, link);
        queue->sent++;
        memcpy(batch->message.start, &batch->header, sizeof batch->header);
        enum message_kind kind = queue->sent == 1 ? MESSAGE_FIRST_BATCH : MESSAGE_BATCH;
        batch->is_being_sent =
            shmemi_ucx_post(peer->endpoints[WORKER_ONE_SIDED], kind, batch->message.start,
                            batch->message.length, with_callback(on_sent, batch), peer->pe);
    }
}

static void deliver_results(struct batch *batch, const char *results)
{
    const struct destination *destinations = (const void *)batch->destinations.start;
    for (size_t i = 0; i < batch->destinations.length / sizeof *destinations; i++) {
        memcpy(destinations[i].address, results, destinations[i].bytes);
        results += destinations[i].bytes;
        finish_op(destinations[i].op);
    }
    batch->awaits_results = false;
}

void shmemi_ucx_on_receipt(const char *data, size_t bytes, ucp_ep_h sender)
{
    (void)sender;
    struct receipt receipt;
    memcpy(&receipt, data, sizeof receipt);
    struct batch_queue *queue = &receipt.target->batches;
    queue->executed = max_size(queue->executed, receipt.number);
    if (bytes > sizeof receipt) {
        struct batch *batch = STAILQ_FIRST(&queue->incomplete);
        while (batch->header.number != receipt.number)
            batch = STAILQ_NEXT(batch, link);
        deliver_results(batch, data + sizeof receipt);
    }
    mark_ready(receipt.target);
}

static void recycle(struct batch *batch)
{
    if (!spare && batch->message.capacity + batch->destinations.capacity <= 2 * LEAST_CAPACITY) {
        spare = batch;
        return;
    }
    free(batch->message.start);
    free(batch->destinations.start);
    free(batch);
}

void shmemi_ucx_retire_batches(struct net_peer *peer)
{
    struct batch_queue *queue = &peer->batches;
    while (queue->completed < queue->executed) {
        struct batch *batch = STAILQ_FIRST(&queue->incomplete);
        if (batch->is_being_sent || batch->awaits_results)
            return;
        STAILQ_REMOVE_HEAD(&queue->incomplete, link);
        queue->completed++;
        peer->backlog -= batch->backlog;
        recycle(batch);
    }
    if (queue->completed == queue->queued)
        queue->last_idle = queue->completed;
}
