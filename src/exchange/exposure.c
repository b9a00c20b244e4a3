#include "exchange/exposure.h"

#include <stdlib.h>

#include "job/job.h"
#include "memory/gpu.h"

unsigned shmemi_device_flags(int device)
{
    return shmemi_gpu_home(device) == device ? HAS_DEVICE : HAS_DEVICE | HAS_HOST;
}

OUT_OF_LINE static bool locate_in_device_heap(struct locator *locator, const void *data,
                                              size_t bytes)
{
    const size_t offset = shmemi_device_offset_of(data, bytes);
    if (offset == NOT_IN_A_CHUNK)
        return false;
    locator->place = (struct place){SEGMENT_DEVICE, offset_in_chunk(offset)};
    locator->export = shmemi_chunk_at(chunk_index(offset)).exports[shmemi_job.local_rank];
    return locator->export.has_handle;
}

/* Returns whether the other members can read the data where it lies. */
static inline bool locate_symmetric(const struct exposure *exposure, struct locator *locator,
                                    const void *data, size_t bytes)
{
    if (UNLIKELY(exposure->route == ROUTE_DEVICE))
        return locate_in_device_heap(locator, data, bytes);
    locator->place = host_place_of(data, bytes);
    return locator->place.segment != NO_SEGMENT;
}

bool shmemi_can_zero_copy(const struct exposure *exposure, const void *data, size_t bytes)
{
    struct locator locator;
    return locate_symmetric(exposure, &locator, data, bytes);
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
    const bool is_staged = exposure->stage && offer->data == shmemi_next_stage(exposure);
    struct locator locator;
    if (!is_staged && !offer->changes_soon &&
        locate_symmetric(exposure, &locator, offer->data, offer->bytes)) {
        flags |= IS_ZERO_COPY;
    } else {
        if (!is_staged)
            copy_to_stage(exposure, offer);
        locator = exposure->stage->locator;
        locator.place.offset += next_half(exposure);
        flags |= IS_STAGED;
    }
    return shmemi_channel_round(exposure->channel, flags, &locator,
                                exposure->route == ROUTE_DEVICE ? sizeof locator
                                                                : sizeof locator.place);
}

static inline unsigned post_offer(struct exposure *exposure, unsigned flags,
                                  const struct offer *offer)
{
    const bool suits_mailbox =
        offer->bytes <= MAILBOX_BYTES && is_host_space(exposure->space) &&
        !(offer->is_read_in_slices && shmemi_can_zero_copy(exposure, offer->data, offer->bytes));
    if (offer->bytes == 0 || suits_mailbox)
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

static struct gpu_slice slice_of(const struct exposure *exposure, int owner, size_t bytes,
                                 size_t slice_bytes, size_t row)
{
    const size_t length = min_size(slice_bytes, bytes - (size_t)owner * slice_bytes);
    return (struct gpu_slice){exposed_data(exposure, owner) + row * length, length};
}

void shmemi_gather_slices(const struct exposure *exposure, char *dest, size_t bytes,
                          size_t slice_bytes, size_t row)
{
    const int owners = (int)((bytes + slice_bytes - 1) / slice_bytes);
    if (UNLIKELY(exposure->route == ROUTE_DEVICE)) {
        struct gpu_slice *slices = shmemi_allocate((size_t)owners, sizeof *slices);
        for (int owner = 0; owner < owners; owner++)
            slices[owner] = slice_of(exposure, owner, bytes, slice_bytes, row);
        loaded_gpu()->join(dest, slices, (size_t)owners);
        free(slices);
        return;
    }
    /* Starting at different owners spreads the reads. */
    for (int turn = 0; turn < owners; turn++) {
        const int owner = (exposure->me + turn) % owners;
        const struct gpu_slice slice = slice_of(exposure, owner, bytes, slice_bytes, row);
        deliver(exposure->space, dest + (size_t)owner * slice_bytes, slice.data, slice.bytes);
    }
}

/* A stage on the host outlives the call, so its readers may just say when they have finished. That
 * saves a round. Its next user may have to wait for them, so they must have nothing else to wait
 * for: no other nodes. One on a GPU may not outlive it, since the program may reset the GPU. */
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
