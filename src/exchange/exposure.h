/* Letting the other members of a channel read a buffer, whatever memory it is in. A short one is
 * copied into the mailbox, a symmetric one is read where it lies (zero-copy), and any other is
 * copied to a stage. A symmetric one that is read in slices stays where it lies even if it is
 * short. Each member decides for itself, and the round tells all how much they may read.
 *
 * GPU memory stays on the GPU if every member can read it there. Otherwise it is staged on the
 * host, and the host folds it. The first round settles which. */
#ifndef EXCHANGE_EXPOSURE_H
#define EXCHANGE_EXPOSURE_H

#include "exchange/gpu_reach.h"
#include "exchange/round.h"
#include "exchange/space.h"
#include "exchange/stage.h"

/* A series of rounds, from exposure_begin to exposure_end. */
struct exposure {
    struct channel *channel; /* NULL for a member that is alone on its node */
    int me, size;
    struct memory_space space;
    enum route { ROUTE_UNKNOWN, ROUTE_HOST, ROUTE_DEVICE } route;
    unsigned flags;  /* of the last round */
    const char *own; /* where this member reads its own data */
    struct stage *stage;
};

static inline struct exposure exposure_begin(struct channel *channel, struct memory_space space)
{
    return (struct exposure){.channel = channel,
                             .me = channel ? channel->me : 0,
                             .size = channel ? channel->size : 1,
                             .space = space};
}

void shmemi_exposure_release(struct exposure *exposure);

/* On return, nobody reads this member's buffers any more. */
static inline void exposure_end(struct exposure *exposure)
{
    if (exposure->stage || exposure->flags & (IS_ZERO_COPY | IS_STAGED))
        shmemi_exposure_release(exposure);
}

struct NAMED_FIELDS offer {
    const void *data;
    size_t bytes;
    bool changes_soon;      /* before the next round, so the others must read a copy */
    bool is_read_in_slices; /* each byte by one member, so a copy only costs time */
    /* No other member reads these bytes, so they need no copy. */
    size_t private_begin, private_end;
};

/* One round, and so a barrier. Returns how many leading bytes of everybody's data can be read until
 * the next round: SIZE_MAX for all. */
size_t shmemi_expose_and_sync(struct exposure *exposure, const struct offer *offer);

/* The rest do not synchronise. */

static inline const char *exposed_data(const struct exposure *exposure, int member)
{
    if (member == exposure->me)
        return exposure->own;
    const struct channel *channel = exposure->channel;
    const char *payload = last_payload(channel, member);
    if (!(last_flags(channel, member) & (IS_ZERO_COPY | IS_STAGED)))
        return payload;
    return shmemi_locate(channel->members[member].local_rank, (const struct locator *)payload);
}

/* For a vector that is cut into slices, of which the last may be short or empty. Each member has
 * exposed its slice of several such rows, one after the other. This copies one whole row. */
void shmemi_gather_slices(const struct exposure *exposure, char *dest, size_t bytes,
                          size_t slice_bytes, size_t row);

bool shmemi_can_zero_copy(const struct exposure *exposure, const void *data, size_t bytes);
/* Data that is written here is exposed next without another copy. */
char *shmemi_next_stage(struct exposure *exposure);

static inline size_t stage_bytes(const struct exposure *exposure)
{
    return exposure->route == ROUTE_DEVICE ? DEVICE_STAGE_BYTES : HOST_STAGE_BYTES;
}

static inline bool was_zero_copy(const struct exposure *exposure, int member)
{
    return last_flags(exposure->channel, member) & IS_ZERO_COPY;
}

/* The engine of the memory in which exposed data lies. */
static inline const struct engine *folding_engine(const struct exposure *exposure)
{
    return exposure->route == ROUTE_HOST ? &shmemi_host_engine : exposure->space.engine;
}

/* Where that engine can write a result that is meant for dest. deliver brings it there. */
static inline char *folding_buffer_for(const struct exposure *exposure, char *dest, size_t bytes)
{
    return folding_engine(exposure) == exposure->space.engine
               ? dest
               : shmemi_scratch(SCRATCH_FOLD_BOUNCE, bytes);
}

/* These are for an algorithm that runs a round itself, with its data in the mailboxes. */

unsigned shmemi_device_flags(int device);

/* What this member says of its memory. */
static inline unsigned space_flags(struct memory_space space)
{
    return LIKELY(is_host_space(space)) ? HAS_HOST : shmemi_device_flags(space.device);
}

/* Whether all the members with these flags can post their data. */
static inline bool can_use_mailboxes(unsigned flags)
{
    return !(flags & HAS_DEVICE);
}

/* Takes the union of the members' space_flags. If all have GPU memory, it may run rounds. */
static inline void settle_route(struct exposure *exposure, unsigned flags)
{
    exposure->flags = flags;
    exposure->route = LIKELY(flags & HAS_HOST) || !shmemi_can_share_gpus(exposure->channel)
                          ? ROUTE_HOST
                          : ROUTE_DEVICE;
}

#endif
