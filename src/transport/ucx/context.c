/* UCX's settings, and what transports it has. Only its printed descriptions tell the latter. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "transport/ucx/state.h"

enum subject { OF_CONFIG, OF_CONTEXT, OF_ENDPOINT };

/* The caller frees it. */
static char *describe(enum subject subject, void *handle)
{
    char *text = NULL;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    if (stream && subject == OF_CONFIG)
        ucp_config_print(handle, stream, NULL, UCS_CONFIG_PRINT_CONFIG);
    else if (stream && subject == OF_CONTEXT)
        ucp_context_print_info(handle, stream);
    else if (stream)
        ucp_ep_print_info(handle, stream);
    if (!stream || fclose(stream) != 0)
        shmemi_ucx_check(UCS_ERR_NO_MEMORY, -1);
    return text;
}

char *shmemi_ucx_describe_context(void)
{
    return describe(OF_CONTEXT, shmemi_ucx.context);
}

/* The most devices that any of these transports has, each being written transport/device. */
static int count_devices(const char *text, const char *const *transports)
{
    int most = 0;
    for (; text && *transports; transports++) {
        int count = 0;
        for (const char *found = text; (found = strstr(found, *transports)); found++)
            count++;
        most = max_int(most, count);
    }
    return most;
}

#define RDMA_TRANSPORTS "rc_verbs/", "rc_mlx5/", "dc_mlx5/", "srd/"

bool shmemi_ucx_has_rdma(ucp_ep_h endpoint)
{
    if (!shmemi_ucx.card_ports)
        return false;
    char *text = describe(OF_ENDPOINT, endpoint);
    bool has_rdma = count_devices(text, (const char *[]){RDMA_TRANSPORTS, NULL});
    free(text);
    return has_rdma;
}

/* UCX sends over TCP in pieces of 8 KiB, though it can receive 64. Older versions name a
 * transport's settings without the transport, and newer ones refuse that. */
static void lengthen_tcp_segments(ucp_config_t *config)
{
    if (ucp_config_modify(config, "TX_SEG_SIZE", "64K") != UCS_OK)
        (void)ucp_config_modify(config, "TCP_TX_SEG_SIZE", "64K");
}

/* With several rails, or with the protocols that are the default from version 1.16, puts take
 * different paths. UCX's fence is then a flush of the whole worker, and blocks. */
static bool has_weak_fence(ucp_config_t *config)
{
    char *text = describe(OF_CONFIG, config);
    bool is_weak = text && strstr(text, "PROTO_ENABLE=n\n") &&
                   (!strstr(text, "MAX_RMA_RAILS=") || strstr(text, "MAX_RMA_RAILS=1\n")) &&
                   !strstr(text, "FENCE_MODE=strong\n");
    free(text);
    return is_weak;
}

static ucs_status_t try_context(bool tunes_tcp)
{
    ucp_config_t *config;
    ucs_status_t status = ucp_config_read(NULL, NULL, &config);
    if (status != UCS_OK)
        return status;
    shmemi_ucx.has_weak_fence = has_weak_fence(config);
    if (tunes_tcp)
        lengthen_tcp_segments(config);
    ucp_params_t parameters = {
        .field_mask = UCP_PARAM_FIELD_FEATURES | UCP_PARAM_FIELD_ESTIMATED_NUM_EPS |
                      UCP_PARAM_FIELD_MT_WORKERS_SHARED,
        .features = UCP_FEATURE_TAG | UCP_FEATURE_RMA | UCP_FEATURE_AM | UCP_FEATURE_WAKEUP,
        .estimated_num_eps = (size_t)shmemi_ucx.setup.npes,
        .mt_workers_shared = 1,
    };
    status = ucp_init(&parameters, config, &shmemi_ucx.context);
    ucp_config_release(config);
    return status;
}

/* UCX warns of a setting that no transport takes, and only a context tells which it has. */
ucs_status_t shmemi_ucx_make_context(void)
{
    bool tunes_tcp = !getenv("UCX_TCP_TX_SEG_SIZE") && !getenv("UCX_TCP_RX_SEG_SIZE");
    ucs_status_t status = try_context(tunes_tcp);
    if (status != UCS_OK)
        return status;
    char *text = shmemi_ucx_describe_context();
    bool has_tcp = count_devices(text, (const char *[]){" tcp/", NULL});
    shmemi_ucx.card_ports =
        count_devices(text, (const char *[]){RDMA_TRANSPORTS, "ud_verbs/", "ud_mlx5/", NULL});
    free(text);
    if (!tunes_tcp || has_tcp)
        return UCS_OK;
    ucp_cleanup(shmemi_ucx.context);
    shmemi_ucx.context = NULL;
    return try_context(false);
}
