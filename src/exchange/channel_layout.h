/* A channel is the shared memory through which a team's members on one node meet. Each has a
 * control block of mailboxes, which only it writes. exchange/round.h says how they are used. */
#ifndef EXCHANGE_CHANNEL_LAYOUT_H
#define EXCHANGE_CHANNEL_LAYOUT_H

#include "exchange/butterfly.h"
#include "exchange/call_log.h"
#include "memory/own.h"

enum { MAILBOX_BYTES = 8192 };

/* Processors fetch cache lines in pairs, so a mailbox fills one pair. */
struct mailbox {
    /* The round's number above its flags. Released last by the owner; acquired by readers. */
    _Alignas(2 * CACHE_LINE) _Atomic uint32_t state;
    uint32_t argument; /* these two are the call's signature */
    uint64_t call;
    char short_payload[2 * CACHE_LINE - 16];
};

/* Mailboxes are indexed by the round's parity and the butterfly's level, which keeps one round's
 * from being prefetched along with another's. Longer payloads lie apart, so a team that posts none
 * touches a single page. */
struct control_block {
    struct own_entry entry;
    /* Released by the owner after its last round; acquired by those who still wait for it. */
    atomic_bool is_closed;
    /* Members that will not look here again. Each releases; the owner acquires before freeing. */
    atomic_int departed;
    /* The owner's count of stage_readings. It releases; whoever would reuse a stage acquires. */
    _Atomic uint64_t stage_readings;
    /* Rung after each post. It lies apart from the words that others write. */
    _Alignas(2 * CACHE_LINE) struct bell has_posted;
    struct mailbox mailboxes[2][MOST_LEVELS];
    char long_payloads[][2][MAILBOX_BYTES];
};

struct member {
    struct control_block *block;
    int rank; /* in the team */
    int pe, local_rank;
};

struct channel {
    const struct call_log *log;
    int size, me;
    uint32_t round;
    bool is_whole_team;
    bool knows_gpu_reach, shares_gpus; /* equal on all; exchange/gpu_reach.h finds out */
    uint64_t stage_readings; /* calls that ended while stages were being read; equal on all */
    const void **sources;    /* room for a pointer to each member's data */
    struct channel *next_closed;
    struct member members[]; /* in team order */
};

#endif
