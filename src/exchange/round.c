#include "exchange/round.h"

#include "exchange/stall.h"
#include "transport/net.h"

static void check_late_members(const struct channel *channel, struct stall *stall)
{
    const struct call_log *log = channel->log;
    struct late_pes late = {0};
    for (int i = 0; i < channel->size; i++) {
        const struct member *member = &channel->members[i];
        /* First, since whatever it posted before it left must be seen below. */
        const enum departure departure = shmemi_departure_of(member->local_rank, log->current);
        const bool is_closed =
            atomic_load_explicit(&member->block->is_closed, memory_order_acquire);
        if (holds_round(mailbox_in(member->block, 0, channel->round), channel->round))
            continue;
        shmemi_miss_member(log, member->pe, departure);
        if (is_closed)
            shmemi_fail_absence(log->team_name, log->current, member->pe, "destroyed the team");
        shmemi_late_pes_add(&late, member->pe);
    }
    shmemi_stall_warn(stall, log->team_name, &late);
}

OUT_OF_LINE void shmemi_await_post_patiently(const struct channel *channel,
                                             const struct member *member,
                                             const struct mailbox *mailbox)
{
    struct stall stall = {0};
    for (struct waiter waiter = {.spins = SPIN_LIMIT}; !holds_round(mailbox, channel->round);) {
        waiter.stays_awake = serve_other_nodes();
        wait_pause(&waiter, &member->block->has_posted);
        if (stall_check_is_due(&stall, &waiter))
            check_late_members(channel, &stall);
    }
}

OUT_OF_LINE static unsigned climb_levels(const struct channel *channel, unsigned flags)
{
    const void *values[RADIX];
    for (int shift = RADIX_BITS; channel->size > 1 << shift; shift += RADIX_BITS)
        flags = exchange_at_level(channel, level_of(channel->me, channel->size, shift), flags, NULL,
                                  0, values);
    return flags;
}

ALWAYS_INLINE unsigned run_round(struct channel *channel, unsigned flags, const void *payload,
                                 size_t bytes)
{
    const void *values[RADIX];
    channel->round++;
    flags = exchange_at_level(channel, level_of(channel->me, channel->size, 0), flags, payload,
                              bytes, values);
    if (UNLIKELY(channel->size > RADIX))
        flags = climb_levels(channel, flags);
    prepare_next_post(channel, bytes);
    return flags;
}

OUT_OF_LINE static unsigned run_long_round(struct channel *channel, unsigned flags,
                                           const void *payload, size_t bytes)
{
    return run_round(channel, flags, payload, bytes);
}

unsigned shmemi_channel_round(struct channel *channel, unsigned flags, const void *payload,
                              size_t bytes)
{
    /* Known to fit the polled cache line, a round compiles without copy or prefetch loops. */
    return LIKELY(bytes <= HEAD_BYTES) ? run_round(channel, flags, payload, bytes)
                                       : run_long_round(channel, flags, payload, bytes);
}

void shmemi_channel_sync(struct channel *channel)
{
    run_round(channel, 0, NULL, 0);
}
