/* Starting and stopping UCX. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "build_id.h"
#include "transport/ucx/state.h"

struct ucx shmemi_ucx = {
    .planes = {{.lock = PTHREAD_MUTEX_INITIALIZER}, {.lock = PTHREAD_MUTEX_INITIALIZER}},
};

/* UCX sends over TCP in pieces of 8 KiB, though it can receive 64. Older versions name a
 * transport's settings without the transport, and newer ones refuse that. */
static void lengthen_tcp_segments(ucp_config_t *config)
{
    if (ucp_config_modify(config, "TX_SEG_SIZE", "64K") != UCS_OK)
        (void)ucp_config_modify(config, "TCP_TX_SEG_SIZE", "64K");
}

static ucs_status_t try_context(bool tunes_tcp)
{
    ucp_config_t *config;
    ucs_status_t status = ucp_config_read(NULL, NULL, &config);
    if (status != UCS_OK)
        return status;
    /* A node's own PEs use the processor's atomics, with which a card's may not be coherent. */
    status = ucp_config_modify(config, "ATOMIC_MODE", "cpu");
    if (tunes_tcp)
        lengthen_tcp_segments(config);
    ucp_params_t parameters = {
        .field_mask = UCP_PARAM_FIELD_FEATURES | UCP_PARAM_FIELD_ESTIMATED_NUM_EPS |
                      UCP_PARAM_FIELD_MT_WORKERS_SHARED,
        .features = UCP_FEATURE_TAG | UCP_FEATURE_RMA | UCP_FEATURE_AMO32 | UCP_FEATURE_AMO64 |
                    UCP_FEATURE_AM | UCP_FEATURE_WAKEUP,
        .estimated_num_eps = (size_t)shmemi_ucx.setup.npes,
        .mt_workers_shared = 1,
    };
    if (status == UCS_OK)
        status = ucp_init(&parameters, config, &shmemi_ucx.context);
    ucp_config_release(config);
    return status;
}

static bool context_has_tcp(void)
{
    char *text = NULL;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    if (!stream)
        return false;
    ucp_context_print_info(shmemi_ucx.context, stream);
    bool has_tcp = fclose(stream) == 0 && strstr(text, " tcp/");
    free(text);
    return has_tcp;
}

/* UCX warns of a setting that no transport takes, and only a context tells which it has. */
static ucs_status_t make_context(void)
{
    bool tunes_tcp = !getenv("UCX_TCP_TX_SEG_SIZE") && !getenv("UCX_TCP_RX_SEG_SIZE");
    ucs_status_t status = try_context(tunes_tcp);
    if (status != UCS_OK || !tunes_tcp || context_has_tcp())
        return status;
    ucp_cleanup(shmemi_ucx.context);
    shmemi_ucx.context = NULL;
    return try_context(false);
}

static ucs_status_t make_workers(void)
{
    ucp_worker_params_t parameters = {
        .field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE,
        .thread_mode = UCS_THREAD_MODE_SERIALIZED,
    };
    ucs_status_t status = UCS_OK;
    for (int which = 0; which < PLANE_COUNT && status == UCS_OK; which++) {
        struct plane *plane = &shmemi_ucx.planes[which];
        status = ucp_worker_create(shmemi_ucx.context, &parameters, &plane->worker);
        if (status == UCS_OK)
            status = ucp_worker_get_efd(plane->worker, &plane->event_fd);
    }
    return status == UCS_OK ? shmemi_ucx_accept_questions() : status;
}

static ucs_status_t register_segments(void)
{
    ucs_status_t status = UCS_OK;
    for (int segment = 0; segment < NET_SEGMENTS && status == UCS_OK; segment++) {
        ucp_mem_map_params_t parameters = {
            .field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UCP_MEM_MAP_PARAM_FIELD_LENGTH |
                          UCP_MEM_MAP_PARAM_FIELD_FLAGS,
            .address = shmemi_ucx.setup.segments[segment].base,
            .length = shmemi_ucx.setup.segments[segment].size,
            .flags = UCP_MEM_MAP_NONBLOCK,
        };
        if (parameters.length)
            status =
                ucp_mem_map(shmemi_ucx.context, &parameters, &shmemi_ucx.registrations[segment]);
    }
    return status;
}

static const char *explain(const char *action, const char *reason, const char *remedy)
{
    static char message[256];
    (void)snprintf(message, sizeof message, "UCX cannot %s (%s): %s", action, reason, remedy);
    return message;
}

static const char *start(const struct net_setup *setup, void **address, size_t *bytes)
{
    shmemi_ucx.setup = *setup;
    shmemi_ucx.is_closing = false;
    ucs_status_t status = make_context();
    if (status == UCS_OK)
        status = make_workers();
    if (status != UCS_OK)
        return explain("start", ucs_status_string(status),
                       "check UCX_TLS, UCX_NET_DEVICES and ulimit -n");
    status = register_segments();
    if (status == UCS_OK)
        status = shmemi_ucx_pack_address(address, bytes);
    if (status != UCS_OK)
        return explain("register symmetric memory", ucs_status_string(status),
                       "raise ulimit -l, or lower SHMEM_SYMMETRIC_SIZE");
    int error = shmemi_ucx_progress_start();
    return error ? explain("have its thread", strerror(error), "raise ulimit -u, -v or -n") : NULL;
}

static void stop(void)
{
    shmemi_ucx.is_closing = true;
    shmemi_ucx_progress_stop();
    for (int which = 0; which < PLANE_COUNT; which++) {
        if (shmemi_ucx.planes[which].worker)
            ucp_worker_destroy(shmemi_ucx.planes[which].worker);
        shmemi_ucx.planes[which].worker = NULL;
    }
    for (int segment = 0; segment < NET_SEGMENTS; segment++) {
        if (shmemi_ucx.registrations[segment])
            ucp_mem_unmap(shmemi_ucx.context, shmemi_ucx.registrations[segment]);
        shmemi_ucx.registrations[segment] = NULL;
    }
    if (shmemi_ucx.context)
        ucp_cleanup(shmemi_ucx.context);
    shmemi_ucx.context = NULL;
}

static void freeze(void)
{
    shmemi_ucx.is_closing = true;
    struct timespec deadline; /* a thread that has failed keeps its lock */
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec++;
    for (int which = 0; which < PLANE_COUNT; which++)
        pthread_mutex_timedlock(&shmemi_ucx.planes[which].lock, &deadline);
}

/* Runs before the destructors of the libraries that this module needs. */
__attribute__((destructor)) static void unload(void)
{
    if (shmemi_ucx.context)
        shmemi_ucx.setup.before_unload();
}

__attribute__((visibility("default"))) const struct net_module shmemi_net_module = {
    .interface_version = NET_INTERFACE_VERSION,
    .build_id = BUILD_ID,
    .start = start,
    .stop = stop,
    .freeze = freeze,
    .connect = shmemi_ucx_connect,
    .disconnect = shmemi_ucx_disconnect,
    .forget = shmemi_ucx_forget,
    .poll = shmemi_ucx_poll,
    .put = shmemi_ucx_put,
    .get = shmemi_ucx_get,
    .atomic = shmemi_ucx_atomic,
    .flush = shmemi_ucx_flush,
    .ask = shmemi_ucx_ask,
    .send = shmemi_ucx_send,
    .receive = shmemi_ucx_receive,
};
