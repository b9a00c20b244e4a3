/* What we rely on:
 * - A context opens the devices, but only a worker listens or connects.
 * - Its description has lines such as "#  resource 1  :  md 1  dev 1  flags -- tcp/lo". */
#include "transport/ucx/survey.h"

#include <stdlib.h>
#include <string.h>

#include "build_id.h"
#include "transport/ucx/state.h"

static void list_resources(void (*found)(const char *transport))
{
    char *text = shmemi_ucx_describe_context();
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
        if (strstr(line, " resource "))
            found(strrchr(line, ' ') + 1);
    free(text);
}

static const char *list_transports(void (*found)(const char *transport),
                                   void (*fail)(const char *message))
{
    static const struct address_map no_memory;
    shmemi_ucx.setup = (struct net_setup){.npes = 1, .segments = no_memory.segments, .fail = fail};
    shmemi_ucx_watch_log();
    shmemi_ucx_begin_attempt(0);
    ucs_status_t status = shmemi_ucx_make_context();
    if (status == UCS_OK) {
        list_resources(found);
        status = shmemi_ucx_may_pin() ? UCS_OK : UCS_ERR_EXCEEDS_LIMIT;
        ucp_cleanup(shmemi_ucx.context);
        shmemi_ucx.context = NULL;
    }
    return shmemi_ucx_end_attempt(status, "start", "check UCX_TLS and UCX_NET_DEVICES");
}

EXPORTED const struct net_survey shmemi_net_survey = {
    .interface_version = NET_SURVEY_VERSION,
    .build_id = BUILD_ID,
    .ucx_version = ucp_get_version_string,
    .list_transports = list_transports,
};
