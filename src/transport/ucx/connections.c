/* Addresses, and the endpoints made from them. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "transport/ucx/state.h"

/* The workers' addresses and then the segments' keys follow this, each padded to 8 bytes. */
enum { PIECES = PLANE_COUNT + NET_SEGMENTS };
struct address {
    uint64_t bases[NET_SEGMENTS];
    size_t piece_bytes[PIECES];
};

static size_t piece_offset(const struct address *address, int piece)
{
    size_t offset = sizeof *address;
    for (int i = 0; i < piece; i++)
        offset += round_up(address->piece_bytes[i], 8);
    return offset;
}

void shmemi_ucx_check(ucs_status_t status, const char *action, int pe)
{
    if (status == UCS_OK || shmemi_ucx.is_closing)
        return;
    char message[256], other[32] = "another PE";
    if (pe >= 0)
        (void)snprintf(other, sizeof other, "PE %d", pe);
    (void)snprintf(message, sizeof message,
                   "cannot %s %s (UCX: %s): if it is still running, check the network, "
                   "UCX_NET_DEVICES and UCX_TLS",
                   action, other, ucs_status_string(status));
    shmemi_ucx.setup.fail(message);
}

ucs_status_t shmemi_ucx_pack_address(void **address, size_t *bytes)
{
    struct address head = {0};
    ucp_address_t *workers[PLANE_COUNT] = {0};
    void *keys[NET_SEGMENTS] = {0};
    ucs_status_t status = UCS_OK;
    for (int i = 0; i < PLANE_COUNT && status == UCS_OK; i++)
        status =
            ucp_worker_get_address(shmemi_ucx.planes[i].worker, &workers[i], &head.piece_bytes[i]);
    for (int i = 0; i < NET_SEGMENTS && status == UCS_OK; i++) {
        head.bases[i] = (uintptr_t)shmemi_ucx.setup.segments[i].base;
        if (shmemi_ucx.registrations[i])
            status = ucp_rkey_pack(shmemi_ucx.context, shmemi_ucx.registrations[i], &keys[i],
                                   &head.piece_bytes[PLANE_COUNT + i]);
    }
    *bytes = piece_offset(&head, PIECES);
    char *packed = *address = status == UCS_OK ? calloc(*bytes, 1) : NULL;
    if (packed)
        memcpy(packed, &head, sizeof head);
    for (int i = 0; i < PIECES; i++) {
        const void *piece = i < PLANE_COUNT ? workers[i] : keys[i - PLANE_COUNT];
        if (packed && piece)
            memcpy(packed + piece_offset(&head, i), piece, head.piece_bytes[i]);
        if (piece && i < PLANE_COUNT)
            ucp_worker_release_address(shmemi_ucx.planes[i].worker, workers[i]);
        else if (piece)
            ucp_rkey_buffer_release(keys[i - PLANE_COUNT]);
    }
    return status == UCS_OK && !packed ? UCS_ERR_NO_MEMORY : status;
}

static void on_broken_connection(void *peer, ucp_ep_h endpoint, ucs_status_t status)
{
    (void)endpoint;
    shmemi_ucx_check(status, "reach", ((struct net_peer *)peer)->pe);
}

/* UCX's handling of failed peers is not asked for: it breaks atomics in some versions, and the
 * launcher ends a job that loses a PE. */
static void make_endpoint(struct net_peer *peer, enum net_plane which, const void *address)
{
    ucp_ep_params_t parameters = {
        .field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS | UCP_EP_PARAM_FIELD_ERR_HANDLER,
        .address = address,
        .err_handler = {on_broken_connection, peer},
    };
    shmemi_ucx_check(
        ucp_ep_create(shmemi_ucx.planes[which].worker, &parameters, &peer->endpoints[which]),
        "reach", peer->pe);
}

struct net_peer *shmemi_ucx_connect(int pe, const void *address)
{
    const struct address *head = address;
    const char *packed = address;
    size_t kept_bytes = head->piece_bytes[PLANE_MESSAGES];
    struct net_peer *peer = calloc(1, sizeof *peer + kept_bytes);
    if (!peer) {
        shmemi_ucx_check(UCS_ERR_NO_MEMORY, "reach", pe);
        return NULL;
    }
    peer->pe = pe;
    peer->message_address =
        memcpy(peer + 1, packed + piece_offset(head, PLANE_MESSAGES), kept_bytes);
    struct plane *plane = enter_plane(PLANE_ONE_SIDED);
    make_endpoint(peer, PLANE_ONE_SIDED, packed + piece_offset(head, PLANE_ONE_SIDED));
    for (int i = 0; i < NET_SEGMENTS; i++) {
        peer->bases[i] = head->bases[i];
        if (head->piece_bytes[PLANE_COUNT + i])
            shmemi_ucx_check(ucp_ep_rkey_unpack(peer->endpoints[PLANE_ONE_SIDED],
                                                packed + piece_offset(head, PLANE_COUNT + i),
                                                &peer->keys[i]),
                             "address the memory of", pe);
    }
    leave_plane(plane);
    return peer;
}

ucp_ep_h shmemi_ucx_message_endpoint(struct net_peer *peer)
{
    if (UNLIKELY(!peer->endpoints[PLANE_MESSAGES]))
        make_endpoint(peer, PLANE_MESSAGES, peer->message_address);
    return peer->endpoints[PLANE_MESSAGES];
}

void shmemi_ucx_disconnect(struct net_peer *peer, struct net_op ops[PLANE_COUNT])
{
    shmemi_ucx.is_closing = true;
    for (int which = 0; which < PLANE_COUNT; which++) {
        struct plane *plane = enter_plane(which);
        for (int i = 0; i < NET_SEGMENTS && which == PLANE_ONE_SIDED; i++)
            if (peer->keys[i])
                ucp_rkey_destroy(peer->keys[i]);
        ucp_request_param_t parameters = shmemi_ucx_parameters(&ops[which]);
        ucp_ep_h endpoint = peer->endpoints[which];
        shmemi_ucx_track(endpoint ? ucp_ep_close_nbx(endpoint, &parameters) : NULL, &ops[which],
                         peer->pe);
        leave_plane(plane);
    }
}

void shmemi_ucx_forget(struct net_peer *peer)
{
    free(peer);
}
