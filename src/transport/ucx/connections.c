/* Addresses, and the endpoints made from them.
 *
 * What we rely on:
 * - A new endpoint takes operations at once, and queues them until the peer's worker has answered.
 *   Only TCP's connect blocks, for a round trip between the kernels, and with our lock held.
 * - Closing one flushes it first, which needs the peer's worker. If the peer uses it too, it lives
 *   on unseen until the worker is destroyed.
 * - Closing a transport's last endpoint takes that out of the worker's events, until the worker is
 *   next polled. Other PEs still need it to close theirs, so each close wakes the progress
 *   thread. */
#include <stdlib.h>
#include <string.h>

#include "transport/ucx/one_sided.h"

/* The workers' addresses follow this, each padded to 8 bytes. */
struct address {
    size_t worker_bytes[WORKER_COUNT];
};

/* Guarded by the one-sided worker's lock. */
static SLIST_HEAD(, net_peer) peers;

static size_t worker_offset(const struct address *address, int which)
{
    size_t offset = sizeof *address;
    for (int i = 0; i < which; i++)
        offset += round_up(address->worker_bytes[i], 8);
    return offset;
}

ucs_status_t shmemi_ucx_pack_address(void **address, size_t *bytes)
{
    struct address head = {0};
    char *packed = NULL;
    for (int which = 0; which < WORKER_COUNT; which++) {
        ucp_worker_h worker = shmemi_ucx.workers[which].handle;
        ucp_address_t *piece;
        ucs_status_t status = ucp_worker_get_address(worker, &piece, &head.worker_bytes[which]);
        if (status != UCS_OK) {
            free(packed);
            return status;
        }
        size_t offset = worker_offset(&head, which);
        *bytes = worker_offset(&head, which + 1);
        packed = shmemi_ucx_reallocate(packed, *bytes);
        memset(packed + offset, 0, *bytes - offset);
        memcpy(packed + offset, piece, head.worker_bytes[which]);
        ucp_worker_release_address(worker, piece);
    }
    *address = memcpy(packed, &head, sizeof head);
    return UCS_OK;
}

static void on_broken_connection(void *peer, ucp_ep_h endpoint, ucs_status_t status)
{
    (void)endpoint;
    shmemi_ucx_check(status, ((struct net_peer *)peer)->pe);
}

/* UCX's handling of failed peers is not asked for: it rules out some transports, and the launcher
 * ends a job that loses a PE. */
static void make_endpoint(struct net_peer *peer, enum net_worker which, const void *address)
{
    ucp_ep_params_t parameters = {
        .field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS | UCP_EP_PARAM_FIELD_ERR_HANDLER,
        .address = address,
        .err_handler = {on_broken_connection, peer},
    };
    shmemi_ucx_check(
        ucp_ep_create(shmemi_ucx.workers[which].handle, &parameters, &peer->endpoints[which]),
        peer->pe);
}

struct net_peer *shmemi_ucx_connect(int pe, const void *address)
{
    const struct address *head = address;
    const char *packed = address;
    size_t kept_bytes = head->worker_bytes[WORKER_MESSAGES];
    struct net_peer *peer = shmemi_ucx_allocate(sizeof *peer + kept_bytes);
    peer->pe = pe;
    peer->message_address =
        memcpy(peer + 1, packed + worker_offset(head, WORKER_MESSAGES), kept_bytes);
    STAILQ_INIT(&peer->batches.incomplete);
    STAILQ_INIT(&peer->transfers.incomplete);

    struct worker *worker = enter_worker(WORKER_ONE_SIDED);
    SLIST_INSERT_HEAD(&peers, peer, link);
    make_endpoint(peer, WORKER_ONE_SIDED, packed + worker_offset(head, WORKER_ONE_SIDED));
    peer->has_rdma = shmemi_ucx_has_rdma(peer->endpoints[WORKER_ONE_SIDED]);
    have_worker_rearmed(WORKER_ONE_SIDED);
    leave_worker(worker);
    return peer;
}

ucp_ep_h shmemi_ucx_message_endpoint(struct net_peer *peer)
{
    if (UNLIKELY(!peer->endpoints[WORKER_MESSAGES]))
        make_endpoint(peer, WORKER_MESSAGES, peer->message_address);
    return peer->endpoints[WORKER_MESSAGES];
}

static void finish_closing(struct net_op *op)
{
    finish_op(op);
    wake_progress_thread();
}

static void on_closed(void *request, ucs_status_t status, void *op)
{
    shmemi_ucx_release(request, status, -1);
    finish_closing(op);
}

void shmemi_ucx_disconnect(struct net_peer *peer, struct net_op ops[WORKER_COUNT])
{
    shmemi_ucx.is_closing = true;
    for (int which = 0; which < WORKER_COUNT; which++) {
        struct worker *worker = enter_worker(which);
        if (which == WORKER_ONE_SIDED)
            shmemi_ucx_drop_keys(peer);
        ucp_request_param_t parameters = with_callback(on_closed, &ops[which]);
        ucp_ep_h endpoint = peer->endpoints[which];
        begin_op(&ops[which]);
        if (!endpoint || !shmemi_ucx_is_pending(ucp_ep_close_nbx(endpoint, &parameters), peer->pe))
            finish_closing(&ops[which]);
        leave_worker(worker);
    }
}

void shmemi_ucx_forget_peers(void)
{
    for (struct net_peer *peer; (peer = SLIST_FIRST(&peers));) {
        SLIST_REMOVE_HEAD(&peers, link);
        free(peer);
    }
}
