#include "exchange/exposure.h"

#include "memory/gpu.h"

unsigned shmemi_device_flags(int device)
{
    return shmemi_gpu_home(device) == device ? HAS_DEVICE : HAS_DEVICE | HAS_HOST;
}

bool shmemi_can_zero_copy(const struct exposure *exposure, const void *data, size_t bytes)
{
    enum segment segment = place_of(data, bytes).segment;
    return exposure->route == ROUTE_DEVICE ? segment == SEGMENT_DEVICE : is_host_segment(segment);
}

/* A stage's halves alternate as the mailboxes do. */
static size_t next_half(const struct exposure *exposure)
{
    return ((exposure->channel->round + 1) & 1) * stage_bytes(exposure);
}

char *shmemi_next_stage(struct exposure *exposure)
{
    if (!exposure->stage)
        exposure->stage = shmemi_stage_take(exposure->route == ROUTE_DEVICE, exposure->channel);
    return exposure->stage->base + next_half(exposure);
}

static void copy_to_stage(struct exposure *exposure, const struct offer *offer)
{
    const struct engine *engine = exposure->space.engine;
    char *stage = shmemi_next_stage(exposure);
    size_t bytes = min_size(offer->bytes, stage_bytes(exposure));
    /* One copy of GPU memory is quicker than two, and the host may have to read all of it. */
    size_t gap_end = is_host_space(exposure->space) ? min_size(offer->private_end, bytes) : 0;
    engine->copy(stage, offer->data, min_size(offer->private_begin, gap_end));
    engine->copy(stage + gap_end, (const char *)offer->data + gap_end, bytes - gap_end);
    if (folding_engine(exposure) != engine)
        exposure->own = stage;
}

OUT_OF_LINE static unsigned post_locator(struct exposure *exposure, unsigned flags,
                                         const struct offer *offer)
{
    struct channel *channel = exposure->channel;
    bool is_staged = exposure->stage && offer->data == shmemi_next_stage(exposure);
    if (!is_staged && !offer->changes_soon &&
        shmemi_can_zero_copy(exposure, offer->data, offer->bytes)) {
        struct place place = place_of(offer->data, offer->bytes);
        return shmemi_channel_round(channel, flags | IS_ZERO_COPY, &place, sizeof place);
    }
    if (!is_staged)
        copy_to_stage(exposure, offer);
    struct locator locator = exposure->stage->locator;
    locator.place.offset += next_half(exposure);
    return shmemi_channel_round(channel, flags | IS_STAGED, &locator,
                                exposure->route == ROUTE_DEVICE ? sizeof locator
                                                                : sizeof locator.place);
}

static inline unsigned post_offer(struct exposure *exposure, unsigned flags,
                                  const struct offer *offer)
{
    if (offer->bytes == 0 || (offer->bytes <= MAILBOX_BYTES && is_host_space(exposure->space)))
        return shmemi_channel_round(exposure->channel, flags, offer->data, offer->bytes);
    return post_locator(exposure, flags, offer);
}

size_t shmemi_expose_and_sync(struct exposure *exposure, const struct offer *offer)
{
    exposure->own = offer->data;
    if (!exposure->channel)
        return SIZE_MAX;
    /* A member with host memory posts at once. If there is a GPU about, all must learn the route
     * first, and post again. */
    bool is_posted = false;
    if (exposure->route == ROUTE_UNKNOWN) {
        unsigned mine = space_flags(exposure->space);
        settle_route(exposure, post_offer(exposure, mine,
                                          mine & HAS_DEVICE ? &(struct offer){.bytes = 0} : offer));
        is_posted = !(exposure->flags & HAS_DEVICE);
    }
    if (!is_posted)
        exposure->flags = post_offer(exposure, 0, offer);
    return exposure->flags & IS_STAGED ? stage_bytes(exposure) : SIZE_MAX;
}

/* A stage on the host outlives the call, so its readers may just say when they have finished. That
 * saves a round. Its next user may have to wait for them, so they must have nothing else to wait
 * for: no other nodes. */
void shmemi_exposure_release(struct exposure *exposure)
{
    struct channel *channel = exposure->channel;
    const unsigned exposed = exposure->flags & (IS_ZERO_COPY | IS_STAGED);
    const bool is_lazy =
        exposed == IS_STAGED && exposure->route == ROUTE_HOST && channel->is_whole_team;
    if (is_lazy)
        report_stages_read(channel);
    else if (exposed)
        shmemi_channel_sync(channel);
    if (exposure->stage)
        shmemi_stage_give(exposure->stage, is_lazy ? channel : NULL);
}
