/* Starting and stopping UCX. */
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "build_id.h"
#include "transport/ucx/one_sided.h"

static message_handler *const handlers[MESSAGE_KINDS] = {
    [MESSAGE_FIRST_BATCH] = shmemi_ucx_on_batch, [MESSAGE_BATCH] = shmemi_ucx_on_batch,
    [MESSAGE_RECEIPT] = shmemi_ucx_on_receipt,   [MESSAGE_KEY_REQUEST] = shmemi_ucx_on_key_request,
    [MESSAGE_KEY] = shmemi_ucx_on_key,           [MESSAGE_QUESTION] = shmemi_ucx_on_question,
    [MESSAGE_ANSWER] = shmemi_ucx_on_answer,
};

static ucs_status_t make_workers(void)
{
    ucp_worker_params_t parameters = {
        .field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE,
        .thread_mode = UCS_THREAD_MODE_SERIALIZED,
    };
    ucs_status_t status = UCS_OK;
    for (int which = 0; which < WORKER_COUNT && status == UCS_OK; which++) {
        struct worker *worker = &shmemi_ucx.workers[which];
        worker->is_watched = false;
        status = ucp_worker_create(shmemi_ucx.context, &parameters, &worker->handle);
        if (status == UCS_OK)
            status = ucp_worker_get_efd(worker->handle, &worker->event_fd);
    }
    return status == UCS_OK ? shmemi_ucx_accept_messages(handlers) : status;
}

static const char *start(const struct net_setup *setup, void **address, size_t *bytes)
{
    shmemi_ucx.setup = *setup;
    shmemi_ucx.is_closing = false;
    shmemi_ucx_service_start();
    shmemi_ucx_watch_log();
    shmemi_ucx_begin_attempt(0);
    ucs_status_t status = shmemi_ucx_make_context();
    if (status == UCS_OK)
        status = shmemi_ucx_register_statics();
    if (status == UCS_OK)
        status = make_workers();
    if (status == UCS_OK)
        status = shmemi_ucx_pack_address(address, bytes);
    const char *refusal =
        shmemi_ucx_end_attempt(status, "start", "check UCX_TLS and UCX_NET_DEVICES");
    int error = refusal ? 0 : shmemi_ucx_progress_start();
    if (!error)
        return refusal;
    static char message[128];
    (void)snprintf(message, sizeof message,
                   "cannot start the progress thread (%s): raise ulimit -u, -v or -n",
                   strerror(error));
    return message;
}

static void stop(void)
{
    shmemi_ucx.is_closing = true;
    shmemi_ucx_progress_stop();
    for (int which = 0; which < WORKER_COUNT; which++) {
        if (shmemi_ucx.workers[which].handle)
            ucp_worker_destroy(shmemi_ucx.workers[which].handle);
        shmemi_ucx.workers[which].handle = NULL;
    }
    shmemi_ucx_forget_questions();
    shmemi_ucx_forget_peers();
    shmemi_ucx_service_stop();
    shmemi_ucx_remove_regions();
    if (shmemi_ucx.context)
        ucp_cleanup(shmemi_ucx.context);
    shmemi_ucx.context = NULL;
}

static void freeze(void)
{
    shmemi_ucx.is_closing = true;
    struct timespec deadline; /* a thread that has failed keeps its lock */
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += FREEZE_SECONDS;
    for (int which = 0; which < WORKER_COUNT; which++) {
        atomic_fetch_add_explicit(&shmemi_ucx.workers[which].contenders, 1, memory_order_relaxed);
        pthread_mutex_timedlock(&shmemi_ucx.workers[which].lock, &deadline);
    }
}

/* Runs before the destructors of the libraries that this module needs. */
__attribute__((destructor)) static void unload(void)
{
    if (shmemi_ucx.context)
        shmemi_ucx.setup.before_unload();
}

EXPORTED const struct net_module shmemi_net_module = {
    .interface_version = NET_INTERFACE_VERSION,
    .build_id = BUILD_ID,
    .start = start,
    .stop = stop,
    .freeze = freeze,
    .add_region = shmemi_ucx_add_region,
    .remove_last_region = shmemi_ucx_remove_last_region,
    .connect = shmemi_ucx_connect,
    .disconnect = shmemi_ucx_disconnect,
    .poll = shmemi_ucx_poll,
    .serve = shmemi_ucx_serve,
    .sleep_until_message = shmemi_ucx_sleep_until_message,
    .submit = shmemi_ucx_submit,
    .fence = shmemi_ucx_fence,
    .quiet = shmemi_ucx_quiet,
    .ask = shmemi_ucx_ask,
    .send = shmemi_ucx_send,
    .receive = shmemi_ucx_receive,
};
