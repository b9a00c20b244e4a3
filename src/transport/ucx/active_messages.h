/* The active messages of the one-sided worker. Senders and handlers hold its lock. */
#ifndef TRANSPORT_UCX_ACTIVE_MESSAGES_H
#define TRANSPORT_UCX_ACTIVE_MESSAGES_H

#include "transport/ucx/state.h"

enum message_kind {
    MESSAGE_FIRST_BATCH, /* names its sender, which spares the others that */
    MESSAGE_BATCH,
    MESSAGE_RECEIPT,
    MESSAGE_KEY_REQUEST,
    MESSAGE_KEY,
    MESSAGE_QUESTION,
    MESSAGE_ANSWER,
    MESSAGE_KINDS
};

/* The data is not aligned, and lasts until the handler returns. Only some kinds have a sender. */
typedef void message_handler(const char *data, size_t bytes, ucp_ep_h sender);

ucs_status_t shmemi_ucx_accept_messages(message_handler *const handlers[MESSAGE_KINDS]);

/* Returns whether the data is still in use, until the callback. */
bool shmemi_ucx_post(ucp_ep_h endpoint, enum message_kind kind, const void *data, size_t bytes,
                     ucp_request_param_t parameters, int pe);
void shmemi_ucx_post_and_free(ucp_ep_h endpoint, enum message_kind kind, void *data, size_t bytes,
                              int pe);

message_handler shmemi_ucx_on_batch, shmemi_ucx_on_receipt, shmemi_ucx_on_key_request,
    shmemi_ucx_on_key, shmemi_ucx_on_question, shmemi_ucx_on_answer;

#endif
