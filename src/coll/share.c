#include "coll/share.h"

#include <string.h>

#include "memory/gpu.h"
#include "memory/own.h"

/* In a posted place, the member's device stage. */
#define SEGMENT_DEVICE_STAGE NO_SEGMENT

unsigned shmemi_memory_notices(const struct call *call)
{
    if (call->device == NO_DEVICE)
        return HAS_HOST;
    return shmemi_gpu_home(call->device) == call->device ? HAS_DEVICE : HAS_DEVICE | HAS_HOST;
}

bool shmemi_can_lend(const struct sharing *sharing, const void *data, size_t bytes)
{
    enum segment segment = place_of(data, bytes).segment;
    return sharing->route == ROUTE_DEVICE ? segment == SEGMENT_DEVICE : is_host_segment(segment);
}

/* A stage has two halves, which alternate as the mailboxes do. NULL until it has been made. */
static char *stage_base(const struct sharing *sharing)
{
    const struct channel *channel = sharing->channel;
    return sharing->route == ROUTE_DEVICE ? channel->members[channel->me].device_stage
                                          : channel->host_stage;
}

static size_t next_half(const struct sharing *sharing)
{
    return ((sharing->channel->round + 1) & 1) * stage_bytes(sharing);
}

static void make_stage(const struct sharing *sharing)
{
    struct channel *channel = sharing->channel;
    struct member *self = &channel->members[channel->me];
    if (sharing->route != ROUTE_DEVICE) {
        channel->host_stage = shmemi_own_take(2 * HOST_STAGE_BYTES);
        return;
    }
    self->device_stage = loaded_gpu()->allocate(2 * DEVICE_STAGE_BYTES);
    if (!self->device_stage)
        shmemi_fail("the GPU has no room for a team's %zu bytes of staging memory: free some, or "
                    "lower SHMEM_DEVICE_SYMMETRIC_SIZE",
                    2 * DEVICE_STAGE_BYTES);
    loaded_gpu()->export_memory(self->device_stage, &self->station->device_stage);
}

char *shmemi_stage(const struct sharing *sharing)
{
    if (UNLIKELY(!stage_base(sharing)))
        make_stage(sharing);
    return stage_base(sharing) + next_half(sharing);
}

static unsigned post(struct sharing *sharing, unsigned notices, const void *data, size_t bytes,
                     bool may_lend)
{
    struct channel *channel = sharing->channel;
    if (bytes == 0 || (bytes <= MAILBOX_BYTES && sharing->call->device == NO_DEVICE))
        return shmemi_channel_round(channel, notices, data, bytes);

    bool is_staged = stage_base(sharing) && data == shmemi_stage(sharing);
    struct place place;
    if (!is_staged && may_lend && shmemi_can_lend(sharing, data, bytes)) {
        place = place_of(data, bytes);
        notices |= IS_LENT;
    } else {
        char *stage = shmemi_stage(sharing);
        if (!is_staged)
            sharing->call->engine->copy(stage, data, min_size(bytes, stage_bytes(sharing)));
        place = sharing->route == ROUTE_DEVICE
                    ? (struct place){SEGMENT_DEVICE_STAGE, next_half(sharing)}
                    : shmemi_own_place(stage);
        notices |= IS_STAGED;
    }
    return shmemi_channel_round(channel, notices, &place, sizeof place);
}

size_t shmemi_share(struct sharing *sharing, const void *data, size_t bytes, bool may_lend)
{
    /* A host member posts at once. If there is a device about, all must learn the route first. */
    bool is_posted = false;
    if (sharing->route == ROUTE_UNKNOWN) {
        unsigned mine = shmemi_memory_notices(sharing->call);
        sharing->notices = post(sharing, mine, data, mine & HAS_DEVICE ? 0 : bytes, may_lend);
        sharing->route = route_for(sharing->notices);
        is_posted = !(sharing->notices & HAS_DEVICE);
    }
    if (!is_posted)
        sharing->notices = post(sharing, 0, data, bytes, may_lend);
    return sharing->notices & IS_STAGED ? stage_bytes(sharing) : SIZE_MAX;
}

const char *shmemi_shared(const struct sharing *sharing, int member)
{
    const struct mailbox *mailbox = last_post(sharing->channel, member);
    if (!(notices_of(mailbox) & (IS_LENT | IS_STAGED)))
        return mailbox->payload;
    struct member *owner = &sharing->channel->members[member];
    struct place place;
    memcpy(&place, mailbox->payload, sizeof place);
    if (place.segment != SEGMENT_DEVICE_STAGE)
        return local_address(owner->local_rank, place);
    if (!owner->device_stage)
        owner->device_stage = loaded_gpu()->import_memory(&owner->station->device_stage);
    return owner->device_stage + place.offset;
}
