/* One-sided requests: which way each travels, how many may be outstanding, fence and quiet.
 *
 * A fence sends nothing. It notes each peer's last batch and last put, and what comes later is held
 * back only where its way does not keep the order by itself:
 *
 *     earlier     later       the later one starts
 *     batch       batch       at once: the target goes by their numbers
 *     batch       transfer    after the receipt
 *     transfer    transfer    behind ucp_worker_fence, or where that will not do, after a flush
 *     transfer    batch       after a flush
 *
 * Everything waits only for what was submitted before it, and receipts, keys and answers wait for
 * nothing, so no set of PEs can wait for each other. */
#include <stdlib.h>

#include "transport/ucx/one_sided.h"

/* The memory that outstanding requests may hold. One slow peer leaves room for the others. */
#define MOST_BACKLOG_OF_PEER MIB
#define MOST_BACKLOG (16 * MIB)

/* A position in a peer's queues: how far a context's requests reach, or what a quiet waits for. */
struct milestone {
    LIST_ENTRY(milestone) link;
    struct position position;
    uintptr_t context;
    struct net_op *op;
};

/* The peers with incomplete requests, and those with an open batch. */
static struct peer_list busy, withholding;

/* The sum of the peers' backlogs. Written under the lock with release; a quiet that acquires 0 has
 * nothing to wait for. */
static atomic_size_t total_backlog;
/* From when that is too much until it has halved. */
static bool is_draining;

/* Relaxed: whatever orders a fence before a request in the program orders this as well. */
static atomic_uint_fast64_t fences;

bool shmemi_ucx_has_outstanding(void)
{
    return atomic_load_explicit(&total_backlog, memory_order_acquire) != 0;
}

static void count_backlog(struct net_peer *peer)
{
    size_t total = atomic_load_explicit(&total_backlog, memory_order_relaxed);
    atomic_store_explicit(&total_backlog, total + peer->backlog - peer->counted_backlog,
                          memory_order_release);
    peer->counted_backlog = peer->backlog;
    set_listed(&busy, &peer->busy, peer, peer->backlog != 0);
}

static struct position end_of_queues(const struct net_peer *peer)
{
    return (struct position){peer->batches.queued, peer->transfers.queued};
}

static void drop_reached(const struct net_peer *peer, struct milestone *milestone)
{
    for (struct milestone *next; milestone; milestone = next) {
        next = LIST_NEXT(milestone, link);
        if (milestone->position.batch > peer->batches.completed ||
            milestone->position.transfer > peer->transfers.completed)
            continue;
        LIST_REMOVE(milestone, link);
        finish_op(milestone->op);
        free(milestone);
    }
}

static void advance(struct net_peer *peer, bool keeps_batch_open)
{
    /* Batches go before transfers too, which keeps the program's order where the network does. */
    shmemi_ucx_send_batches(peer, keeps_batch_open);
    if (peer->transfers.completed < peer->transfers.queued) {
        shmemi_ucx_advance_transfers(peer);
        shmemi_ucx_send_batches(peer, keeps_batch_open);
    }
    shmemi_ucx_retire_batches(peer);
    count_backlog(peer);
    set_listed(&withholding, &peer->withholding, peer, peer->batches.open);
    drop_reached(peer, LIST_FIRST(&peer->contexts));
    drop_reached(peer, LIST_FIRST(&peer->quiets));
}

bool shmemi_ucx_dispatch(void)
{
    bool has_any = false;
    for (;; has_any = true) {
        has_any |= shmemi_ucx_send_receipts();
        if (LIST_EMPTY(&shmemi_ucx.ready))
            return has_any;
        struct net_peer *peer = LIST_FIRST(&shmemi_ucx.ready)->peer;
        set_listed(&shmemi_ucx.ready, &peer->ready, peer, false);
        advance(peer, false);
    }
}

/* Lets nothing up to that position wait for company, or for a quiet. */
static void hasten(struct net_peer *peer, struct position position)
{
    if (position.batch == peer->batches.queued)
        peer->batches.open = NULL;
    shmemi_ucx_want_flush(peer, position.transfer);
    mark_ready(peer);
}

void shmemi_ucx_close_batches(void)
{
    for (struct listing *entry = LIST_FIRST(&withholding); entry; entry = LIST_NEXT(entry, link))
        hasten(entry->peer, (struct position){entry->peer->batches.queued, 0});
}

static bool has_room(struct net_peer *peer)
{
    size_t total = atomic_load_explicit(&total_backlog, memory_order_relaxed);
    if (UNLIKELY(total >= MOST_BACKLOG && !is_draining))
        for (struct listing *entry = LIST_FIRST(&busy); entry; entry = LIST_NEXT(entry, link))
            hasten(entry->peer, end_of_queues(entry->peer));
    is_draining = total >= (is_draining ? MOST_BACKLOG / 2 : MOST_BACKLOG);
    if (UNLIKELY(peer->backlog >= MOST_BACKLOG_OF_PEER)) {
        hasten(peer, end_of_queues(peer));
        return false;
    }
    return !is_draining;
}

/* The region for a request that should be a transfer, or NO_REGION. A short one is, if a card can
 * do it without the target's processor, and that processor is not at work for us anyway. But short
 * puts are mostly flags and their data, which only a batch or a weak fence orders cheaply. */
static int region_for_transfer(struct net_peer *peer, const struct net_request *request)
{
    bool is_long = request->bytes >= LONG_REQUEST;
    bool suits_card = peer->has_rdma && !request->more_follow &&
                      peer->batches.completed == peer->batches.queued &&
                      (request->action == NET_GET || shmemi_ucx.has_weak_fence);
    if (request->action == NET_ATOMIC || (!is_long && !suits_card))
        return NO_REGION;
    if (request->action == NET_PUT && !shmemi_ucx_can_send_from(request->local, request->bytes))
        return NO_REGION;
    int region = shmemi_ucx_region_at(own_address(request->place));
    return region != NO_REGION && (shmemi_ucx_has_key(peer, region) || is_long) ? region
                                                                                : NO_REGION;
}

static struct milestone *find_context(const struct net_peer *peer, uintptr_t context)
{
    struct milestone *milestone = LIST_FIRST(&peer->contexts);
    while (milestone && milestone->context != context)
        milestone = LIST_NEXT(milestone, link);
    return milestone;
}

/* Only the queue that the piece went to counts, so that its quiet ignores the other. */
static void extend_context(struct net_peer *peer, uintptr_t context, bool is_transfer)
{
    struct milestone *milestone = find_context(peer, context);
    if (!milestone) {
        milestone = shmemi_ucx_allocate(sizeof *milestone);
        milestone->context = context;
        LIST_INSERT_HEAD(&peer->contexts, milestone, link);
    }
    if (is_transfer)
        milestone->position.transfer = peer->transfers.queued;
    else
        milestone->position.batch = peer->batches.queued;
}

/* Queues as much of the request as makes one transfer or one record. Returns whether that has
 * filled a batch. */
static bool queue_piece(struct net_peer *peer, struct net_request *request)
{
    size_t bytes;
    bool fills_batch = false;
    int region = region_for_transfer(peer, request);
    if (region != NO_REGION) {
        peer->batches.open = NULL;
        bytes = shmemi_ucx_add_transfer(peer, request, region, peer->fenced);
        request->ticket = peer->transfers.queued;
    } else {
        uint64_t after =
            max_size(peer->fenced.transfer, request->action == NET_ATOMIC ? request->ticket : 0);
        bytes = min_size(request->bytes, LONG_REQUEST);
        shmemi_ucx_want_flush(peer, after);
        fills_batch = shmemi_ucx_add_record(peer, request, bytes, after);
    }
    if (request->context != DEFAULT_CONTEXT)
        extend_context(peer, request->context, region != NO_REGION);
    request->bytes -= bytes;
    if (request->bytes) {
        request->place.offset += bytes;
        request->local += bytes;
    }
    return fills_batch;
}

bool shmemi_ucx_queue(struct net_peer *peer, struct net_request *request)
{
    uint64_t fences_now = atomic_load_explicit(&fences, memory_order_relaxed);
    if (peer->fences_seen != fences_now) {
        peer->fences_seen = fences_now;
        peer->fenced = (struct position){peer->batches.queued, peer->transfers.last_put.queued};
    }
    bool fills_batch = false;
    while (request->bytes && has_room(peer))
        fills_batch |= queue_piece(peer, request);
    bool is_awaited = request->op && request->action != NET_PUT && !request->more_follow;
    if (is_awaited)
        peer->batches.open = NULL;
    advance(peer, request->more_follow && !request->bytes);
    return fills_batch;
}

void shmemi_ucx_fence(void)
{
    atomic_fetch_add_explicit(&fences, 1, memory_order_relaxed);
}

static void quiet_peer(struct net_peer *peer, uintptr_t context, struct net_op *op)
{
    const struct milestone *reach = context == DEFAULT_CONTEXT ? NULL : find_context(peer, context);
    if (!peer->backlog || (context != DEFAULT_CONTEXT && !reach))
        return;
    struct milestone *quiet = shmemi_ucx_allocate(sizeof *quiet);
    quiet->position = reach ? reach->position : end_of_queues(peer);
    quiet->op = op;
    begin_op(op);
    LIST_INSERT_HEAD(&peer->quiets, quiet, link);
    hasten(peer, quiet->position);
}

void shmemi_ucx_quiet(struct net_peer *peer, uintptr_t context, struct net_op *op)
{
    if (!shmemi_ucx_has_outstanding())
        return;
    struct worker *worker = enter_worker(WORKER_ONE_SIDED);
    if (peer)
        quiet_peer(peer, context, op);
    else
        for (struct listing *entry = LIST_FIRST(&busy); entry; entry = LIST_NEXT(entry, link))
            quiet_peer(entry->peer, context, op);
    shmemi_ucx_dispatch();
    leave_worker(worker);
}
