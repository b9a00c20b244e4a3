/* Puts and gets that UCX carries itself. They start in the order in which they were queued.
 *
 * What we rely on:
 * - A get is complete when its data is here. A put is complete, for UCX, when its source is free.
 * - An endpoint's flush covers the puts that have left UCX's queues; a worker's may overlook those
 *   still in them. So we flush endpoints, and only once all their puts are complete for UCX.
 * - That flush is UCT_FLUSH_FLAG_LOCAL. For an emulated put it waits until the target has stored
 *   the data, but on a card only until the target's card has it. On PCIe a read may not pass
 *   earlier writes, so reading one byte back through that card, afterwards, proves the rest.
 * - Where UCX turns on PCIe's relaxed ordering, as on AMD EPYC, writes pass each other.
 *   ucp_worker_fence makes one write strict: the next fragment of a put to leave UCX's queues,
 *   unless a get leaves first and uses the fence up. So it orders a flag behind its data if nothing
 *   else is in flight. Anything longer waits for a flush, and so does all where the fence would
 *   block.
 * - Nothing orders a put and an active message, which may take different paths. */
#include <stdlib.h>

#include "transport/ucx/one_sided.h"

/* A question or a batch waits behind no more than this. */
#define MOST_BYTES_IN_FLIGHT (8 * MIB)
#define LONGEST_TRANSFER (2 * MIB)

struct transfer {
    STAILQ_ENTRY(transfer) link;
    struct net_peer *peer;
    uint64_t number;
    struct position after;
    bool is_put, is_done_here;
    int region;
    size_t offset, bytes;
    char *local;
    struct net_op *op;
};

static bool suits_ucx_fence(const struct transfer *transfer)
{
    return shmemi_ucx.has_weak_fence && transfer->is_put && transfer->bytes <= ONE_FRAGMENT;
}

static size_t bytes_left_in(int region, const char *address)
{
    struct extent extent = shmemi_ucx_region_extent(region);
    return (size_t)(extent.base + extent.size - address);
}

size_t shmemi_ucx_add_transfer(struct net_peer *peer, const struct net_request *request, int region,
                               struct position after)
{
    const char *address = own_address(request->place);
    size_t bytes = min_size(request->bytes, LONGEST_TRANSFER);
    bytes = min_size(bytes, bytes_left_in(region, address));
    /* For a local buffer that spans two regions, UCX would pin both a second time. */
    int local_region = shmemi_ucx_region_at(request->local);
    if (local_region != NO_REGION)
        bytes = min_size(bytes, bytes_left_in(local_region, request->local));

    struct transfer_queue *queue = &peer->transfers;
    struct transfer *transfer = shmemi_ucx_reallocate(NULL, sizeof *transfer);
    *transfer = (struct transfer){
        .peer = peer,
        .number = ++queue->queued,
        .after = after,
        .is_put = request->action == NET_PUT,
        .region = region,
        .offset = (size_t)(address - shmemi_ucx_region_extent(region).base),
        .bytes = bytes,
        .local = request->local,
        .op = request->op,
    };
    begin_op(request->op);
    STAILQ_INSERT_TAIL(&queue->incomplete, transfer, link);
    if (!queue->unstarted)
        queue->unstarted = transfer;
    if (transfer->is_put)
        queue->last_put.queued = transfer->number;
    if (!suits_ucx_fence(transfer))
        shmemi_ucx_want_flush(peer, after.transfer);
    peer->backlog += BOOKKEEPING_BYTES;
    return bytes;
}

static void finish_here(struct transfer *transfer)
{
    struct transfer_queue *queue = &transfer->peer->transfers;
    transfer->is_done_here = true;
    queue->bytes_in_flight -= transfer->bytes;
    queue->puts_in_flight -= transfer->is_put;
    finish_op(transfer->op);
}

static void on_transferred(void *request, ucs_status_t status, void *argument)
{
    struct transfer *transfer = argument;
    shmemi_ucx_release(request, status, transfer->peer->pe);
    finish_here(transfer);
    mark_ready(transfer->peer);
}

static bool is_pending(ucs_status_ptr_t request, const struct net_peer *peer)
{
    if (!shmemi_ucx_is_pending(request, peer->pe))
        return false;
    have_worker_rearmed(WORKER_ONE_SIDED);
    return true;
}

static void start(struct transfer *transfer)
{
    struct net_peer *peer = transfer->peer;
    struct transfer_queue *queue = &peer->transfers;
    if (transfer->after.transfer > queue->last_put.flushed)
        shmemi_ucx_check(ucp_worker_fence(shmemi_ucx.workers[WORKER_ONE_SIDED].handle), peer->pe);

    queue->unstarted = STAILQ_NEXT(transfer, link);
    queue->bytes_in_flight += transfer->bytes;
    ucp_ep_h endpoint = peer->endpoints[WORKER_ONE_SIDED];
    struct remote_region region = peer->regions[transfer->region];
    uint64_t address = region.base + transfer->offset;
    ucp_request_param_t parameters = with_callback(on_transferred, transfer);
    ucs_status_ptr_t request;
    if (transfer->is_put) {
        queue->puts_in_flight++;
        queue->last_put.started = transfer->number;
        queue->last_put_region = transfer->region;
        request = ucp_put_nbx(endpoint, transfer->local, transfer->bytes, address, region.key,
                              &parameters);
    } else {
        request = ucp_get_nbx(endpoint, transfer->local, transfer->bytes, address, region.key,
                              &parameters);
    }
    if (!is_pending(request, peer))
        finish_here(transfer);
}

void shmemi_ucx_want_flush(struct net_peer *peer, uint64_t transfer)
{
    struct transfer_queue *queue = &peer->transfers;
    queue->flush_wanted = max_size(queue->flush_wanted, min_size(transfer, queue->last_put.queued));
}

static bool may_start(const struct transfer *transfer)
{
    const struct net_peer *peer = transfer->peer;
    const struct transfer_queue *queue = &peer->transfers;
    bool is_idle = !queue->bytes_in_flight && queue->flush == NOT_FLUSHING;
    return peer->regions[transfer->region].key && queue->bytes_in_flight < MOST_BYTES_IN_FLIGHT &&
           transfer->after.batch <= peer->batches.executed &&
           (transfer->after.transfer <= queue->last_put.flushed ||
            (suits_ucx_fence(transfer) && is_idle));
}

static void finish_flush_step(struct net_peer *peer)
{
    struct transfer_queue *queue = &peer->transfers;
    queue->flush = queue->flush == FLUSHING && peer->has_rdma ? MUST_READ_BACK : NOT_FLUSHING;
    if (queue->flush == NOT_FLUSHING)
        queue->last_put.flushed = queue->last_put.being_flushed;
}

static void on_flush_step(void *request, ucs_status_t status, void *argument)
{
    struct net_peer *peer = argument;
    shmemi_ucx_release(request, status, peer->pe);
    finish_flush_step(peer);
    mark_ready(peer);
}

static void flush(struct net_peer *peer)
{
    struct transfer_queue *queue = &peer->transfers;
    ucp_request_param_t parameters = with_callback(on_flush_step, peer);
    queue->flush = FLUSHING;
    queue->last_put.being_flushed = queue->last_put.started;
    if (!is_pending(ucp_ep_flush_nbx(peer->endpoints[WORKER_ONE_SIDED], &parameters), peer))
        finish_flush_step(peer);
}

static void read_back(struct net_peer *peer)
{
    struct transfer_queue *queue = &peer->transfers;
    struct remote_region region = peer->regions[queue->last_put_region];
    ucp_request_param_t parameters = with_callback(on_flush_step, peer);
    queue->flush = READING_BACK;
    if (!is_pending(ucp_get_nbx(peer->endpoints[WORKER_ONE_SIDED], &queue->byte_read_back, 1,
                                region.base, region.key, &parameters),
                    peer))
        finish_flush_step(peer);
}

static void retire(struct net_peer *peer)
{
    struct transfer_queue *queue = &peer->transfers;
    for (struct transfer *transfer; (transfer = STAILQ_FIRST(&queue->incomplete));) {
        if (!transfer->is_done_here ||
            (transfer->is_put && transfer->number > queue->last_put.flushed))
            return;
        STAILQ_REMOVE_HEAD(&queue->incomplete, link);
        queue->completed++;
        peer->backlog -= BOOKKEEPING_BYTES;
        free(transfer);
    }
}

/* While a flush is due, nothing else starts, or a stream of puts would keep it waiting for ever. */
void shmemi_ucx_advance_transfers(struct net_peer *peer)
{
    struct transfer_queue *queue = &peer->transfers;
    for (;;) {
        bool is_flush_due =
            queue->flush == NOT_FLUSHING &&
            min_size(queue->flush_wanted, queue->last_put.started) > queue->last_put.flushed;
        if (queue->flush == MUST_READ_BACK)
            read_back(peer);
        else if (is_flush_due && !queue->puts_in_flight)
            flush(peer);
        else if (!is_flush_due && queue->unstarted && may_start(queue->unstarted))
            start(queue->unstarted);
        else
            break;
    }
    retire(peer);
}
