/* How the members of a team that share a node meet. They go through rounds. In each, every member
 * posts to its own mailbox and reads others', in a butterfly of radix 8, so a round is a barrier
 * that touches at most 7 foreign mailboxes for each factor of 8 in size. Mailboxes alternate, so
 * what was posted in a round can be read by all until they start the next. */
#ifndef TEAM_CHANNEL_H
#define TEAM_CHANNEL_H

#include <stdatomic.h>

#include "arith/engine.h"
#include "memory/gpu_interface.h"
#include "team/signature.h"

enum { RADIX_BITS = 3, RADIX = 1 << RADIX_BITS, NOTICE_BITS = 8 };

/* 8 KiB, and what fills the last pair of cache lines. */
enum { MAILBOX_BYTES = 8192 + 112 };

/* What members tell each other in a round. The round returns the union. */
enum notice {
    HAS_HOST = 1,   /* can read host memory only */
    HAS_DEVICE = 2, /* has data on a GPU */
    IS_LENT = 4,    /* the payload is the place of the member's own buffer */
    IS_STAGED = 8,  /* the payload is the place of a copy */
};

struct mailbox {
    /* The round's number above the notices. Released last by the owner; acquired by readers. */
    _Atomic uint32_t state;
    uint32_t argument;
    uint64_t call;
    char payload[MAILBOX_BYTES];
};

/* A member's part of the channel, in shared memory. */
struct station {
    /* Released by the owner after its last round; acquired by those who still wait for it. */
    atomic_bool is_closed;
    /* Members that will not look here again. Each releases; the owner acquires before freeing. */
    atomic_int departed;
    struct gpu_handle device_stage; /* published by the round that first refers to it */
    _Alignas(2 * CACHE_LINE) struct mailbox mailboxes[][2];
};

struct member {
    struct station *station;
    int pe, local_rank;
    char *device_stage; /* mapped on first use */
};

struct channel {
    const char *team_name;
    const struct signature *signature; /* of the team's current call */
    int size, me;
    uint32_t round;
    char *host_stage;     /* made on first use */
    const void **sources; /* room for a pointer to each member's data */
    struct channel *next_closed;
    struct member members[];
};

/* A reduction small enough for a mailbox. */
struct small_fold {
    void *dest;
    enum elem_type type;
    enum reduce_op op;
    size_t count;
};

/* Collective over these PEs, in team order. label is the same on all, and unique to the channel. */
struct channel *shmemi_channel_open(uint64_t label, const int *pes, int size, const char *team_name,
                                    const struct signature *signature);
/* Local. The memory is given back once the other members have closed it too. */
void shmemi_channel_close(struct channel *channel);
/* Returns whether no closed channel remains. */
bool shmemi_channel_reclaim(void);

unsigned shmemi_channel_round(struct channel *channel, unsigned notices, const void *payload,
                              size_t bytes);
/* A round with HAS_HOST that also folds the payloads by the tree, unless a member has HAS_DEVICE.
 */
unsigned shmemi_channel_fold(struct channel *channel, const void *payload, size_t bytes,
                             const struct small_fold *fold);

/* What a member posted in the last round. */
static inline const struct mailbox *last_post(const struct channel *channel, int member)
{
    return &channel->members[member].station->mailboxes[0][channel->round & 1];
}

static inline unsigned notices_of(const struct mailbox *mailbox)
{
    return atomic_load_explicit(&mailbox->state, memory_order_relaxed) & ((1U << NOTICE_BITS) - 1);
}

/* At a level of the butterfly, members form groups of span, and up to RADIX groups combine. */
struct level {
    int shift; /* the logarithm of the span */
    int first, groups, my_group;
};

static inline struct level level_of(int me, int size, int shift)
{
    int first = me >> shift >> RADIX_BITS << RADIX_BITS << shift;
    int groups = min_int(((size - 1 - first) >> shift) + 1, RADIX);
    return (struct level){shift, first, groups, (me - first) >> shift};
}

/* The member of a group from whom this one hears. Readers spread evenly over the group. */
static inline int spokesman(const struct level *level, int me, int size, int group)
{
    int start = level->first + (group << level->shift), offset = me & ((1 << level->shift) - 1);
    return start + (LIKELY(start + offset < size) ? offset : offset % (size - start));
}

#endif
