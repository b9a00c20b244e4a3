/* The rounds of a channel. */
#include "base/copy.h"
#include "base/wait.h"
#include "kernel/kernel.h"
#include "team/channel.h"
#include "team/vigil.h"
#include "transport/net.h"

static inline bool holds_round(const struct mailbox *mailbox, uint32_t round)
{
    uint32_t state = atomic_load_explicit(&mailbox->state, memory_order_acquire);
    return (state ^ round << NOTICE_BITS) >> NOTICE_BITS == 0;
}

/* The first cache line, which readers poll, is written last so that it changes hands once. */
static inline void post(const struct channel *channel, struct mailbox *mailbox, unsigned notices,
                        const char *payload, size_t bytes)
{
    enum { HEAD_BYTES = CACHE_LINE - offsetof(struct mailbox, payload) };
    if (bytes > HEAD_BYTES) {
        copy_bytes(mailbox->payload + HEAD_BYTES, payload + HEAD_BYTES, bytes - HEAD_BYTES);
        memcpy(mailbox->payload, payload, HEAD_BYTES);
    } else {
        copy_bytes(mailbox->payload, payload, bytes);
    }
    mailbox->call = channel->signature->call;
    mailbox->argument = channel->signature->argument;
    atomic_store_explicit(&mailbox->state, channel->round << NOTICE_BITS | notices,
                          memory_order_release);
}

static void look_for_absentees(const struct channel *channel, struct vigil *vigil)
{
    struct absentees absentees = {0};
    for (int i = 0; i < channel->size; i++) {
        const struct member *member = &channel->members[i];
        /* First, since whatever it posted before it left must be seen below. */
        const char *departure = shmemi_departure_of(member->local_rank, *channel->signature);
        if (!departure && atomic_load_explicit(&member->station->is_closed, memory_order_acquire))
            departure = "destroyed the team";
        if (holds_round(last_post(channel, i), channel->round))
            continue;
        if (departure)
            shmemi_fail_absence(channel->team_name, *channel->signature, member->pe, departure);
        shmemi_absentees_add(&absentees, member->pe);
    }
    shmemi_vigil_warn(vigil, channel->team_name, &absentees);
}

OUT_OF_LINE static void await_patiently(const struct channel *channel,
                                        const struct mailbox *mailbox)
{
    struct vigil vigil = {0};
    for (struct waiter waiter = {.spins = SPIN_LIMIT}; !holds_round(mailbox, channel->round);) {
        waiter.stays_awake = serve_other_nodes();
        wait_pause(&waiter);
        if (vigil_is_due(&vigil, &waiter))
            look_for_absentees(channel, &vigil);
    }
}

static inline void await(const struct channel *channel, const struct mailbox *mailbox, int pe)
{
    for (struct waiter waiter = {0}; !holds_round(mailbox, channel->round);) {
        if (UNLIKELY(!wait_spin(&waiter))) {
            await_patiently(channel, mailbox);
            break;
        }
    }
    struct signature theirs = {mailbox->call, mailbox->argument};
    if (UNLIKELY(!same_signature(theirs, *channel->signature)))
        shmemi_fail_mismatch(channel->team_name, *channel->signature, pe, theirs);
}

/* Takes the next mailbox back from its readers' caches while the program is busy elsewhere, on the
 * guess that the next post will be like this one. */
static inline void reclaim_next_mailbox(const struct channel *channel, size_t bytes)
{
    const char *next =
        (const char *)&channel->members[channel->me].station->mailboxes[0][~channel->round & 1];
    for (size_t at = 0; at < offsetof(struct mailbox, payload) + bytes; at += CACHE_LINE)
        prefetch_to_write(next + at);
}

/* Posts a value at one level, and finds those of the level's groups. Returns their notices. */
__attribute__((always_inline)) static inline unsigned exchange(const struct channel *channel,
                                                               struct level level, unsigned notices,
                                                               const void *value, size_t bytes,
                                                               const void **values)
{
    const int me = channel->me, depth = level.shift / RADIX_BITS;
    const uint32_t parity = channel->round & 1;
    post(channel, &channel->members[me].station->mailboxes[depth][parity], notices, value, bytes);
    for (int group = 0; group < level.groups; group++) {
        values[group] = value;
        if (group == level.my_group)
            continue;
        const struct member *member =
            &channel->members[depth ? spokesman(&level, me, channel->size, group)
                                    : level.first + group];
        const struct mailbox *mailbox = &member->station->mailboxes[depth][parity];
        await(channel, mailbox, member->pe);
        for (size_t at = CACHE_LINE; at < offsetof(struct mailbox, payload) + bytes;
             at += CACHE_LINE)
            __builtin_prefetch((const char *)mailbox + at);
        notices |= notices_of(mailbox);
        values[group] = mailbox->payload;
    }
    return notices;
}

static inline bool can_fold(const struct small_fold *fold, unsigned notices)
{
    return fold && LIKELY(fold->count && !(notices & HAS_DEVICE));
}

/* Groups are aligned powers of two, so folding level by level evaluates the tree. */
OUT_OF_LINE static unsigned climb_levels(const struct channel *channel, unsigned notices,
                                         const void *value, size_t bytes,
                                         const struct small_fold *fold)
{
    _Alignas(CACHE_LINE) char partial[MAILBOX_BYTES];
    for (int shift = 0; channel->size > 1 << shift; shift += RADIX_BITS) {
        struct level level = level_of(channel->me, channel->size, shift);
        const void *values[RADIX];
        notices = exchange(channel, level, notices, value, bytes, values);
        if (!can_fold(fold, notices)) {
            bytes = 0;
            continue;
        }
        /* Until the last level, a device may yet turn up, and dest may be the source. */
        void *dest = channel->size <= RADIX << shift ? fold->dest : partial;
        shmemi_host_engine.fold(fold->type, fold->op, dest, values, (size_t)level.groups,
                                fold->count);
        value = dest;
    }
    reclaim_next_mailbox(channel, bytes);
    return notices;
}

__attribute__((always_inline)) static inline unsigned run_round(struct channel *channel,
                                                                unsigned notices, const void *value,
                                                                size_t bytes,
                                                                const struct small_fold *fold)
{
    channel->round++;
    if (channel->size > RADIX)
        return climb_levels(channel, notices, value, bytes, fold);
    const void *values[RADIX];
    struct level only_level = {0, 0, channel->size, channel->me};
    notices = exchange(channel, only_level, notices, value, bytes, values);
    reclaim_next_mailbox(channel, bytes);
    if (can_fold(fold, notices))
        shmemi_host_engine.fold(fold->type, fold->op, fold->dest, values, (size_t)only_level.groups,
                                fold->count);
    return notices;
}

unsigned shmemi_channel_round(struct channel *channel, unsigned notices, const void *payload,
                              size_t bytes)
{
    return run_round(channel, notices, payload, bytes, NULL);
}

unsigned shmemi_channel_fold(struct channel *channel, const void *payload, size_t bytes,
                             const struct small_fold *fold)
{
    return run_round(channel, HAS_HOST, payload, bytes, fold);
}
