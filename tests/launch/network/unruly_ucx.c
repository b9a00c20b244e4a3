/* TCP and shared memory keep more order than UCX promises, and so hide mistakes. Linked into a
 * program, this stands between the library and UCX, and takes the liberties that a card may:
 * - An endpoint claims to do RDMA, so that short puts and gets become transfers too.
 * - A put is reported complete at once, but held back until a flush, and overtakes those held
 *   before it. Only a short put that comes first after a fence keeps its place.
 * - Active messages are held back for some polls, and overtake each other.
 * Only calls on the one-sided worker touch what is held, and the library's lock guards those. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <ucp/api/ucp.h>
#include <unistd.h>

#include "support/testing.h"

#define REAL(name) ((__typeof__(&(name)))real_function(#name))

struct held {
    struct held *next;
    ucp_ep_h endpoint;
    ucp_rkey_h key;
    uint64_t address;
    unsigned id, flags;
    size_t bytes;
    char data[];
};

static struct held *puts_held, *messages_held; /* latest first */
static _Atomic(ucp_worker_h) one_sided_worker; /* sequentially consistent */
static bool is_fenced;
static struct random chance;

static void *real_function(const char *name)
{
    static _Atomic(void *) library; /* sequentially consistent */
    if (!library)
        library = dlopen("libucp.so.0", RTLD_NOW | RTLD_NOLOAD);
    void *function = library ? dlsym(library, name) : NULL;
    EXPECT(function);
    return function;
}

static struct held *hold(struct held **list, ucp_ep_h endpoint, const void *data, size_t bytes)
{
    struct held *held = allocate(1, sizeof *held + bytes);
    *held = (struct held){.next = *list, .endpoint = endpoint, .bytes = bytes};
    memcpy(held->data, data, bytes);
    return *list = held;
}

static void on_gone(void *request, ucs_status_t status, void *held)
{
    (void)status;
    REAL(ucp_request_free)(request);
    free(held);
}

static void release(struct held **place)
{
    struct held *held = *place;
    *place = held->next;
    ucp_request_param_t parameters = {
        .op_attr_mask =
            UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA | UCP_OP_ATTR_FIELD_FLAGS,
        .cb.send = on_gone,
        .user_data = held,
        .flags = held->flags,
    };
    ucs_status_ptr_t request = held->key
                                   ? REAL(ucp_put_nbx)(held->endpoint, held->data, held->bytes,
                                                       held->address, held->key, &parameters)
                                   : REAL(ucp_am_send_nbx)(held->endpoint, held->id, NULL, 0,
                                                           held->data, held->bytes, &parameters);
    EXPECT(!UCS_PTR_IS_ERR(request));
    if (!request)
        free(held);
} // NOLINT(clang-analyzer-unix.Malloc): on_gone frees it

static void release_all(struct held **list, ucp_ep_h endpoint)
{
    while (*list) {
        if ((*list)->endpoint == endpoint)
            release(list);
        else
            list = &(*list)->next;
    }
}

/* The pretended card pins nothing. A sanitizer calls this before it is ready to check anything. */
__attribute__((no_sanitize("address", "thread", "undefined"))) int
getrlimit(__rlimit_resource_t resource, struct rlimit *limit)
{
    *limit = (struct rlimit){RLIM_INFINITY, RLIM_INFINITY};
    return resource == RLIMIT_MEMLOCK ? 0 : (int)syscall(SYS_prlimit64, 0, resource, NULL, limit);
}

void ucp_context_print_info(ucp_context_h context, FILE *stream)
{
    REAL(ucp_context_print_info)(context, stream);
    fputs("rc_verbs/pretended\n", stream);
}

void ucp_ep_print_info(ucp_ep_h ep, FILE *stream)
{
    (void)ep;
    fputs("rc_verbs/pretended\n", stream);
}

ucs_status_t ucp_worker_set_am_recv_handler(ucp_worker_h worker,
                                            const ucp_am_handler_param_t *param)
{
    one_sided_worker = worker;
    return REAL(ucp_worker_set_am_recv_handler)(worker, param);
}

ucs_status_t ucp_worker_fence(ucp_worker_h worker)
{
    (void)worker;
    is_fenced = true;
    return UCS_OK;
}

ucs_status_ptr_t ucp_put_nbx(ucp_ep_h ep, const void *buffer, size_t count, uint64_t remote_addr,
                             ucp_rkey_h rkey, const ucp_request_param_t *param)
{
    (void)param;
    struct held *put = hold(&puts_held, ep, buffer, count);
    put->key = rkey;
    put->address = remote_addr;
    if (is_fenced && count <= 4096) {
        /* To the end of the list, so that it leaves after all before it. */
        struct held **end = &puts_held;
        puts_held = put->next;
        while (*end)
            end = &(*end)->next;
        put->next = NULL;
        *end = put;
    }
    is_fenced = false;
    return NULL;
}

ucs_status_ptr_t ucp_ep_flush_nbx(ucp_ep_h ep, const ucp_request_param_t *param)
{
    release_all(&puts_held, ep);
    return REAL(ucp_ep_flush_nbx)(ep, param);
}

ucs_status_ptr_t ucp_am_send_nbx(ucp_ep_h ep, unsigned id, const void *header, size_t header_length,
                                 const void *buffer, size_t count, const ucp_request_param_t *param)
{
    EXPECT(!header && !header_length);
    struct held *message = hold(&messages_held, ep, buffer, count);
    message->id = id;
    message->flags = param->flags;
    if (random_below(&chance, 2))
        release(&messages_held);
    else
        REAL(ucp_worker_signal)(one_sided_worker);
    return NULL;
}

/* A card would send what it holds without being polled, so this counts as something to do. */
unsigned ucp_worker_progress(ucp_worker_h worker)
{
    bool has_work = worker == one_sided_worker && messages_held;
    if (has_work && random_below(&chance, 8) == 0)
        release(&messages_held);
    return REAL(ucp_worker_progress)(worker) + has_work;
}
