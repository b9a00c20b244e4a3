/* Showing a buffer to the other members of a channel, whatever memory it is in. A small one is
 * copied into the mailbox, a symmetric one is lent, and any other is copied to a stage. Each member
 * decides for itself; what the round tells them all is how much they may read. */
#ifndef COLL_SHARE_H
#define COLL_SHARE_H

#include "coll/coll.h"

#define HOST_STAGE_BYTES (256 * KIB)
#define DEVICE_STAGE_BYTES (16 * MIB)

/* For a series of rounds. Data stays on the device only if all members can read it there. */
struct sharing {
    struct channel *channel;
    const struct call *call;
    enum route { ROUTE_UNKNOWN, ROUTE_HOST, ROUTE_DEVICE } route;
    unsigned notices; /* of the last round */
};

static inline struct sharing start_sharing(struct channel *channel, const struct call *call)
{
    return (struct sharing){channel, call, ROUTE_UNKNOWN, 0};
}

/* What this member must say of its memory in the first round, and what follows from that round. */
unsigned shmemi_memory_notices(const struct call *call);
static inline enum route route_for(unsigned notices)
{
    return notices & HAS_HOST ? ROUTE_HOST : ROUTE_DEVICE;
}

/* One round. Returns how many leading bytes of everybody's data can be read until the next round:
 * SIZE_MAX for all. With may_lend, the data must stay unchanged until then. */
size_t shmemi_share(struct sharing *sharing, const void *data, size_t bytes, bool may_lend);
const char *shmemi_shared(const struct sharing *sharing, int member);

/* These need a known route. Data written to the stage is shared next without another copy. */
bool shmemi_can_lend(const struct sharing *sharing, const void *data, size_t bytes);
char *shmemi_stage(const struct sharing *sharing);

static inline size_t stage_bytes(const struct sharing *sharing)
{
    return sharing->route == ROUTE_DEVICE ? DEVICE_STAGE_BYTES : HOST_STAGE_BYTES;
}

/* A lender may not return to its program while others still read. */
static inline void finish_sharing(const struct sharing *sharing)
{
    if (sharing->notices & IS_LENT)
        shmemi_channel_round(sharing->channel, 0, NULL, 0);
}

#endif
