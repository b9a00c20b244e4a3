/* The rounds of a channel. In each, every member posts to its own mailbox and reads others', level
 * by level of the butterfly. So a round is a barrier, which also compares the members' signatures.
 * Mailboxes alternate, so what was posted in a round can be read by all until they start the next.
 */
#ifndef EXCHANGE_ROUND_H
#define EXCHANGE_ROUND_H

#include "base/copy.h"
#include "base/wait.h"
#include "exchange/channel_layout.h"

/* What members tell each other in a round. The round returns the union. */
enum round_flag {
    HAS_HOST = 1,     /* can read host memory only */
    HAS_DEVICE = 2,   /* has data on a GPU */
    IS_ZERO_COPY = 4, /* the payload is the place of the member's own buffer */
    IS_STAGED = 8,    /* the payload is the place of a copy */
    IS_LONG = 16,     /* the payload lies apart from the mailbox; never in the union */
    NEEDS_TRIAL = 32, /* does not know whether it can map every member's GPU memory */
};
enum { FLAG_BITS = 8 };

unsigned shmemi_channel_round(struct channel *channel, unsigned flags, const void *payload,
                              size_t bytes);
/* A round with nothing to say. */
void shmemi_channel_sync(struct channel *channel);

static inline unsigned flags_of(const struct mailbox *mailbox)
{
    return atomic_load_explicit(&mailbox->state, memory_order_relaxed) & ((1U << FLAG_BITS) - 1);
}

static inline struct mailbox *mailbox_in(struct control_block *block, int depth, uint32_t round)
{
    return &block->mailboxes[round & 1][depth];
}

static inline char *payload_in(struct control_block *block, int depth, uint32_t round, bool is_long)
{
    return is_long ? block->long_payloads[depth][round & 1]
                   : mailbox_in(block, depth, round)->short_payload;
}

/* What a member posted in the last round. */
static inline unsigned last_flags(const struct channel *channel, int member)
{
    return flags_of(mailbox_in(channel->members[member].block, 0, channel->round));
}

static inline const char *last_payload(const struct channel *channel, int member)
{
    return payload_in(channel->members[member].block, 0, channel->round,
                      last_flags(channel, member) & IS_LONG);
}

/* The rest is the steps of a round, for an algorithm that does work between the levels. */

/* Of a payload, in the cache line that readers poll. */
enum { HEAD_BYTES = CACHE_LINE - offsetof(struct mailbox, short_payload) };

static inline bool is_long_payload(size_t bytes)
{
    return bytes > sizeof((struct mailbox){0}.short_payload);
}

/* The lines of a payload other than the one that readers poll. */
static inline struct extent tail_of(struct control_block *block, int depth, uint32_t round,
                                    size_t bytes)
{
    char *payload = payload_in(block, depth, round, is_long_payload(bytes));
    if (is_long_payload(bytes))
        return (struct extent){payload, bytes};
    return (struct extent){payload + HEAD_BYTES, bytes > HEAD_BYTES ? bytes - HEAD_BYTES : 0};
}

static inline bool holds_round(const struct mailbox *mailbox, uint32_t round)
{
    uint32_t state = atomic_load_explicit(&mailbox->state, memory_order_acquire);
    return (state ^ round << FLAG_BITS) >> FLAG_BITS == 0;
}

/* The first cache line, which readers poll, is written last so that it changes hands once. */
ALWAYS_INLINE void post_payload(const struct channel *channel, int depth, unsigned flags,
                                const char *payload, size_t bytes)
{
    const uint32_t round = channel->round;
    struct control_block *block = channel->members[channel->me].block;
    struct mailbox *mailbox = mailbox_in(block, depth, round);
    if (bytes <= HEAD_BYTES) {
        copy_bytes(mailbox->short_payload, payload, bytes);
    } else if (is_long_payload(bytes)) {
        copy_bytes(payload_in(block, depth, round, true), payload, bytes);
        flags |= IS_LONG;
    } else {
        copy_bytes(mailbox->short_payload + HEAD_BYTES, payload + HEAD_BYTES, bytes - HEAD_BYTES);
        memcpy(mailbox->short_payload, payload, HEAD_BYTES);
    }
    mailbox->call = channel->log->current.call;
    mailbox->argument = channel->log->current.argument;
    atomic_store_explicit(&mailbox->state, round << FLAG_BITS | flags, memory_order_release);
    ring_bell(&block->has_posted);
}

void shmemi_await_post_patiently(const struct channel *channel, const struct member *member,
                                 const struct mailbox *mailbox);

static inline void await_post(const struct channel *channel, const struct member *member,
                              const struct mailbox *mailbox, uint32_t round)
{
    for (struct waiter waiter = {0}; !holds_round(mailbox, round);) {
        if (UNLIKELY(!wait_spin(&waiter))) {
            shmemi_await_post_patiently(channel, member, mailbox);
            break;
        }
    }
    struct signature theirs = {mailbox->call, mailbox->argument};
    if (UNLIKELY(!same_signature(theirs, channel->log->current)))
        shmemi_fail_mismatch(channel->log->team_name, channel->log->current, member->pe, theirs);
}

/* Posts a value at one level, and finds those of the level's groups, if they are as long. Returns
 * the union of their flags. */
ALWAYS_INLINE unsigned exchange_at_level(const struct channel *channel, struct level level,
                                         unsigned flags, const void *value, size_t bytes,
                                         const void *values[RADIX])
{
    const int me = channel->me, depth = level.shift / RADIX_BITS;
    const uint32_t round = channel->round;
    post_payload(channel, depth, flags, value, bytes);
    for (int group = 0; group < level.groups; group++) {
        values[group] = value;
        if (group == level.my_group)
            continue;
        const struct member *member =
            &channel->members[depth ? partner_in(&level, me, channel->size, group)
                                    : level.first + group];
        const struct mailbox *mailbox = mailbox_in(member->block, depth, round);
        const char *payload = payload_in(member->block, depth, round, is_long_payload(bytes));
        const struct extent tail = tail_of(member->block, depth, round, bytes);
        await_post(channel, member, mailbox, round);
        for (size_t at = 0; at < tail.size; at += CACHE_LINE)
            __builtin_prefetch(tail.base + at);
        flags |= flags_of(mailbox) & ~(unsigned)IS_LONG;
        values[group] = payload;
    }
    return flags;
}

/* Takes the next mailbox back from its readers' caches while the program is busy elsewhere, on the
 * guess that the next post will be like this one. */
static inline void prepare_next_post(const struct channel *channel, size_t bytes)
{
    struct control_block *block = channel->members[channel->me].block;
    const uint32_t next = channel->round + 1;
    const struct extent tail = tail_of(block, 0, next, bytes);
    prefetch_to_write(mailbox_in(block, 0, next));
    for (size_t at = 0; at < tail.size; at += CACHE_LINE)
        prefetch_to_write(tail.base + at);
}

#endif
