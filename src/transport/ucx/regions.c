/* Registered memory: the static segments, and the heap in stretches as it comes into use. A region
 * has the same number on every PE, and a peer's key to it is fetched when first needed.
 *
 * What we rely on:
 * - Registering pins every page, even with UCP_MEM_MAP_NONBLOCK, unless the card pages on demand.
 * - UCX merges registrations that overlap, and pins them anew. Ours only touch.
 * - UCX registers a long local buffer by itself, in version 1.13 always for writing, and then fails
 *   if it is read-only. */
#include <linux/futex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "transport/ucx/one_sided.h"

struct region {
    struct extent extent;
    ucp_mem_h registration;
};

/* Only one thread at a time changes these, and it holds the lock. */
static struct region *regions;
static int region_count;

/* Both directions; the reply has the key behind it. Only the asker follows the pointer. */
struct key_message {
    struct net_peer *target;
    uint64_t region, base;
};

/* Adds the region even if it fails, so that every PE has one to remove. */
static ucs_status_t add_region(struct extent extent)
{
    struct region region = {extent, NULL};
    ucp_mem_map_params_t parameters = {
        .field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UCP_MEM_MAP_PARAM_FIELD_LENGTH |
                      UCP_MEM_MAP_PARAM_FIELD_FLAGS,
        .address = extent.base,
        .length = extent.size,
        .flags = UCP_MEM_MAP_NONBLOCK,
    };
    ucs_status_t status = shmemi_ucx_may_pin() ? UCS_OK : UCS_ERR_EXCEEDS_LIMIT;
    if (extent.size && status == UCS_OK)
        status = ucp_mem_map(shmemi_ucx.context, &parameters, &region.registration);
    if (status != UCS_OK)
        region = (struct region){0};

    struct worker *worker = enter_worker(WORKER_ONE_SIDED);
    regions = shmemi_ucx_reallocate(regions, ((size_t)region_count + 1) * sizeof *regions);
    regions[region_count++] = region;
    leave_worker(worker);
    return status;
}

ucs_status_t shmemi_ucx_register_statics(void)
{
    ucs_status_t status = UCS_OK;
    for (int segment = SEGMENT_STATIC; is_static_segment(segment) && status == UCS_OK; segment++)
        status = add_region(shmemi_ucx.setup.segments[segment]);
    return status;
}

const char *shmemi_ucx_add_region(struct extent stretch)
{
    struct fp_state controls = fp_isolate();
    const char *heap = shmemi_ucx.setup.segments[SEGMENT_HEAP].base;
    shmemi_ucx_begin_attempt((size_t)(stretch.base - heap) + stretch.size);
    const char *refusal = shmemi_ucx_end_attempt(add_region(stretch), "register the heap",
                                                 "allocate less, or free some memory");
    fp_restore(controls);
    return refusal;
}

void shmemi_ucx_remove_last_region(void)
{
    struct worker *worker = enter_worker(WORKER_ONE_SIDED);
    ucp_mem_h registration = regions[--region_count].registration;
    if (registration)
        ucp_mem_unmap(shmemi_ucx.context, registration);
    leave_worker(worker);
}

void shmemi_ucx_remove_regions(void)
{
    while (region_count)
        shmemi_ucx_remove_last_region();
    free(regions);
    regions = NULL;
}

int shmemi_ucx_region_at(const char *address)
{
    for (int region = 0; region < region_count; region++)
        if (extent_holds(&regions[region].extent, address, 1))
            return region;
    return NO_REGION;
}

struct extent shmemi_ucx_region_extent(int region)
{
    return regions[region].extent;
}

/* The kernel ORs 0 into the word atomically, and reports a fault instead of raising it. */
static bool is_writable(const char *address)
{
    int unused = 0;
    return syscall(SYS_futex, &unused, FUTEX_WAKE_OP_PRIVATE, 0, 0,
                   address - (uintptr_t)address % 4,
                   FUTEX_OP(FUTEX_OP_OR, 0, FUTEX_OP_CMP_EQ, 0)) >= 0;
}

bool shmemi_ucx_can_send_from(const char *data, size_t bytes)
{
    if (!shmemi_ucx.card_ports || bytes <= ONE_FRAGMENT)
        return true;
    for (int segment = 0; segment < NET_SEGMENTS; segment++)
        if (extent_holds(&shmemi_ucx.setup.segments[segment], data, bytes))
            return true;
    return is_writable(data) && is_writable(data + bytes - 1);
}

bool shmemi_ucx_has_key(struct net_peer *peer, int region)
{
    if (UNLIKELY(region >= peer->region_count)) {
        peer->regions =
            shmemi_ucx_reallocate(peer->regions, ((size_t)region + 1) * sizeof *peer->regions);
        while (peer->region_count <= region)
            peer->regions[peer->region_count++] = (struct remote_region){0};
    }
    if (UNLIKELY(!peer->regions[region].is_requested)) {
        peer->regions[region].is_requested = true;
        struct key_message *request = shmemi_ucx_allocate(sizeof *request);
        *request = (struct key_message){peer, (uint64_t)region, 0};
        shmemi_ucx_post_and_free(peer->endpoints[WORKER_ONE_SIDED], MESSAGE_KEY_REQUEST, request,
                                 sizeof *request, peer->pe);
    }
    return peer->regions[region].key;
}

void shmemi_ucx_on_key_request(const char *data, size_t bytes, ucp_ep_h sender)
{
    struct key_message head;
    memcpy(&head, data, sizeof head);
    const struct region *region = &regions[head.region];
    head.base = (uintptr_t)region->extent.base;
    void *key;
    shmemi_ucx_check(ucp_rkey_pack(shmemi_ucx.context, region->registration, &key, &bytes), -1);
    char *reply = shmemi_ucx_allocate(sizeof head + bytes);
    memcpy(reply, &head, sizeof head);
    memcpy(reply + sizeof head, key, bytes);
    ucp_rkey_buffer_release(key);
    shmemi_ucx_post_and_free(sender, MESSAGE_KEY, reply, sizeof head + bytes, -1);
}

void shmemi_ucx_on_key(const char *data, size_t bytes, ucp_ep_h sender)
{
    (void)bytes, (void)sender;
    if (shmemi_ucx.is_closing) /* a short request asked for it, and went without */
        return;
    struct key_message head;
    memcpy(&head, data, sizeof head);
    struct net_peer *peer = head.target;
    struct remote_region *region = &peer->regions[head.region];
    region->base = head.base;
    shmemi_ucx_check(
        ucp_ep_rkey_unpack(peer->endpoints[WORKER_ONE_SIDED], data + sizeof head, &region->key),
        peer->pe);
    mark_ready(peer);
}

void shmemi_ucx_drop_keys(struct net_peer *peer)
{
    for (int region = 0; region < peer->region_count; region++)
        if (peer->regions[region].key)
            ucp_rkey_destroy(peer->regions[region].key);
    free(peer->regions);
    peer->regions = NULL;
    peer->region_count = 0;
}
