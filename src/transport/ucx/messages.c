/* The collectives' messages, by UCX's tag matching.
 *
 * What we rely on:
 * - Messages with one tag, from one endpoint, match receives in the order in which both were
 *   posted.
 * - A send is complete when its buffer is free, and a receive when its buffer is filled. Either may
 *   leave an acknowledgement unsent that the other side needs, so the progress thread looks in. */
#include <stdlib.h>
#include <string.h>

#include "transport/ucx/state.h"

struct copy {
    struct net_op *op;
    char data[];
};

static void on_sent(void *request, ucs_status_t status, void *op)
{
    shmemi_ucx_release(request, status, -1);
    finish_op(op);
}

static void on_received(void *request, ucs_status_t status, const ucp_tag_recv_info_t *info,
                        void *op)
{
    (void)info;
    after_receiving();
    on_sent(request, status, op);
}

static void on_copy_sent(void *request, ucs_status_t status, void *copy)
{
    on_sent(request, status, ((struct copy *)copy)->op);
    free(copy);
}

void shmemi_ucx_send(struct net_peer *peer, uint64_t tag, const void *data, size_t bytes,
                     struct net_op *op)
{
    ucp_request_param_t parameters = with_callback(on_sent, op);
    struct copy *copy = NULL;
    if (UNLIKELY(!shmemi_ucx_can_send_from(data, bytes))) {
        copy = shmemi_ucx_reallocate(NULL, sizeof *copy + bytes);
        copy->op = op;
        data = memcpy(copy->data, data, bytes);
        parameters = with_callback(on_copy_sent, copy);
    }
    begin_op(op);
    before_sending();
    struct worker *worker = enter_worker(WORKER_MESSAGES);
    ucp_ep_h endpoint = shmemi_ucx_message_endpoint(peer);
    if (!shmemi_ucx_is_pending(ucp_tag_send_nbx(endpoint, data, bytes, tag, &parameters),
                               peer->pe)) {
        finish_op(op);
        free(copy);
    }
    have_worker_rearmed(WORKER_MESSAGES);
    leave_worker(worker);
}

void shmemi_ucx_receive(uint64_t tag, void *data, size_t bytes, struct net_op *op)
{
    ucp_request_param_t parameters = with_callback(on_sent, op);
    parameters.cb.recv = on_received;
    begin_op(op);
    struct worker *worker = enter_worker(WORKER_MESSAGES);
    if (!shmemi_ucx_is_pending(
            ucp_tag_recv_nbx(worker->handle, data, bytes, tag, UINT64_MAX, &parameters), -1)) {
        after_receiving();
        finish_op(op);
    }
    have_worker_rearmed(WORKER_MESSAGES);
    leave_worker(worker);
}
