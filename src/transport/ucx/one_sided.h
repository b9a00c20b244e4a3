/* What the files that carry one-sided requests share. Except for the module's entry points, every
 * function here needs the one-sided worker's lock. */
#ifndef TRANSPORT_UCX_ONE_SIDED_H
#define TRANSPORT_UCX_ONE_SIDED_H

#include "transport/ucx/active_messages.h"

/* From this many bytes on, a put or get is a transfer: saving a copy is worth a message. */
#define LONG_REQUEST (8 * KIB)

/* UCX neither splits nor registers a buffer of this length. */
enum { ONE_FRAGMENT = 256 };

/* What a batch or a transfer costs in memory beside its data, here and inside UCX. */
enum { BOOKKEEPING_BYTES = 512 };

/* A batch is this header and then records. The pointer is the origin's, and only it follows it. */
struct batch_header {
    struct net_peer *target;
    uint64_t number;
    uint32_t origin;
    uint32_t result_bytes;
};

/* A put's data follows it, and so do an atomic's value and condition. Nothing is aligned. */
struct record {
    uint64_t offset;
    uint32_t bytes;
    uint8_t action, segment, operation, fetches;
};

/* The target has executed this batch and all before it. What this one fetched follows. */
struct receipt {
    struct net_peer *target;
    uint64_t number;
};

static inline void set_listed(struct peer_list *list, struct listing *listing,
                              struct net_peer *peer, bool is_listed)
{
    if (is_listed && !listing->peer)
        LIST_INSERT_HEAD(list, listing, link);
    else if (!is_listed && listing->peer)
        LIST_REMOVE(listing, link);
    listing->peer = is_listed ? peer : NULL;
}

/* Something has happened that may let the peer's queues move. */
static inline void mark_ready(struct net_peer *peer)
{
    set_listed(&shmemi_ucx.ready, &peer->ready, peer, true);
}

/* requests.c. The first two are entry points. */
void shmemi_ucx_fence(void);
void shmemi_ucx_quiet(struct net_peer *peer, uintptr_t context, struct net_op *op);
/* Takes as much of the request as there is room for. Returns whether that has filled a batch. */
bool shmemi_ucx_queue(struct net_peer *peer, struct net_request *request);
/* Moves all that can move. Returns whether there was anything to look at. */
bool shmemi_ucx_dispatch(void);
/* For a thread that starts to wait: what it has asked for should not wait for company. */
void shmemi_ucx_close_batches(void);
bool shmemi_ucx_has_outstanding(void);

/* batches.c. The record waits until the puts up to that transfer are at the target. add returns
 * whether it has filled a batch. */
bool shmemi_ucx_add_record(struct net_peer *peer, const struct net_request *request, size_t bytes,
                           uint64_t after_transfer);
void shmemi_ucx_retire_batches(struct net_peer *peer);
void shmemi_ucx_send_batches(struct net_peer *peer, bool keeps_open);

/* service.c. send returns whether any was owed. */
void shmemi_ucx_service_start(void);
void shmemi_ucx_service_stop(void);
bool shmemi_ucx_send_receipts(void);

/* transfers.c. add takes as many of the request's bytes as make one transfer, and returns that. */
size_t shmemi_ucx_add_transfer(struct net_peer *peer, const struct net_request *request, int region,
                               struct position after);
void shmemi_ucx_want_flush(struct net_peer *peer, uint64_t transfer);
void shmemi_ucx_advance_transfers(struct net_peer *peer);

/* regions.c. The first four take the lock themselves. */
ucs_status_t shmemi_ucx_register_statics(void);
const char *shmemi_ucx_add_region(struct extent stretch);
void shmemi_ucx_remove_last_region(void);
void shmemi_ucx_remove_regions(void);

struct remote_region {
    ucp_rkey_h key; /* NULL until it has arrived */
    uint64_t base;
    bool is_requested;
};

enum { NO_REGION = -1 };
int shmemi_ucx_region_at(const char *address);
struct extent shmemi_ucx_region_extent(int region);
/* Asks the peer for the key, the first time. Returns whether it is here. */
bool shmemi_ucx_has_key(struct net_peer *peer, int region);
void shmemi_ucx_drop_keys(struct net_peer *peer);

/* Every PE's segments and regions are laid out alike, so this PE's stand for the target's. */
static inline char *own_address(struct place place)
{
    return shmemi_ucx.setup.segments[place.segment].base + place.offset;
}

#endif
