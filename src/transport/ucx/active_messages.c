/* What we rely on:
 * - A send is complete when its buffer is free. That says nothing of delivery, and neither does a
 *   flush, so whoever needs to know waits for a reply.
 * - Messages may overtake each other: a long one is delivered only once it has been reassembled.
 * - An eager message needs no buffer from the receiver, whose handler gets it whole.
 * - A handler may send, but must not call ucp_worker_progress.
 * - The endpoint for a reply lasts as long as the worker, unless we close it ourselves. */
#include "transport/ucx/active_messages.h"

#include <stdlib.h>

static bool names_sender(enum message_kind kind)
{
    return kind == MESSAGE_FIRST_BATCH || kind == MESSAGE_KEY_REQUEST || kind == MESSAGE_QUESTION;
}

bool shmemi_ucx_post(ucp_ep_h endpoint, enum message_kind kind, const void *data, size_t bytes,
                     ucp_request_param_t parameters, int pe)
{
    /* UCX gives us one endpoint for both directions, and it may be closed by now. */
    if (UNLIKELY(shmemi_ucx.is_closing))
        return false;
    before_sending();
    shmemi_ucx.workers[WORKER_ONE_SIDED].has_sent = true;
    parameters.op_attr_mask |= UCP_OP_ATTR_FIELD_FLAGS;
    parameters.flags = UCP_AM_SEND_FLAG_EAGER | (names_sender(kind) ? UCP_AM_SEND_FLAG_REPLY : 0);
    if (!shmemi_ucx_is_pending(ucp_am_send_nbx(endpoint, kind, NULL, 0, data, bytes, &parameters),
                               pe))
        return false;
    have_worker_rearmed(WORKER_ONE_SIDED);
    return true;
}

static void on_posted(void *request, ucs_status_t status, void *data)
{
    shmemi_ucx_release(request, status, -1);
    free(data);
}

void shmemi_ucx_post_and_free(ucp_ep_h endpoint, enum message_kind kind, void *data, size_t bytes,
                              int pe)
{
    if (!shmemi_ucx_post(endpoint, kind, data, bytes, with_callback(on_posted, data), pe))
        free(data);
} // NOLINT(clang-analyzer-unix.Malloc): on_posted frees it

static ucs_status_t on_message(void *handler, const void *header, size_t header_bytes, void *data,
                               size_t bytes, const ucp_am_recv_param_t *parameters)
{
    (void)header, (void)header_bytes;
    after_receiving();
    bool has_sender = parameters->recv_attr & UCP_AM_RECV_ATTR_FIELD_REPLY_EP;
    (*(message_handler **)handler)(data, bytes, has_sender ? parameters->reply_ep : NULL);
    return UCS_OK;
}

ucs_status_t shmemi_ucx_accept_messages(message_handler *const handlers[MESSAGE_KINDS])
{
    ucs_status_t status = UCS_OK;
    for (unsigned kind = 0; kind < MESSAGE_KINDS && status == UCS_OK; kind++) {
        ucp_am_handler_param_t parameters = {
            .field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID | UCP_AM_HANDLER_PARAM_FIELD_CB |
                          UCP_AM_HANDLER_PARAM_FIELD_ARG | UCP_AM_HANDLER_PARAM_FIELD_FLAGS,
            .id = kind,
            .flags = UCP_AM_FLAG_WHOLE_MSG,
            .cb = on_message,
            .arg = (void *)&handlers[kind],
        };
        status = ucp_worker_set_am_recv_handler(shmemi_ucx.workers[WORKER_ONE_SIDED].handle,
                                                &parameters);
    }
    return status;
}
