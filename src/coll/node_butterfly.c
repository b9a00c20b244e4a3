/* Butterfly allreduce: recursive doubling of radix 8, through the mailboxes.
 *
 * For short vectors on one node. At each level a member posts its sum so far, reads those of up to
 * 7 other groups and folds them. Groups are subtrees, so this evaluates the tree. Every level
 * rounds, so an exact sum can have at most 8 members.
 *
 * Cost for n members: one round, in which each reads 7 vectors for each factor of 8 in n. */
#include "coll/node.h"

OUT_OF_LINE static unsigned climb_levels(const struct channel *channel, unsigned flags,
                                         const struct reduction *piece)
{
    _Alignas(CACHE_LINE) char partial[MAILBOX_BYTES];
    const void *value = piece->source;
    for (int shift = 0; channel->size > 1 << shift; shift += RADIX_BITS) {
        struct level level = level_of(channel->me, channel->size, shift);
        const void *values[RADIX];
        flags = exchange_at_level(channel, level, flags, value,
                                  can_use_mailboxes(flags) ? bytes_of(piece) : 0, values);
        /* Until the last level, the round may yet come to nothing, and dest may be the source. */
        void *dest = channel->size <= RADIX << shift ? piece->dest : partial;
        if (can_use_mailboxes(flags))
            fold_sources(&shmemi_host_engine, piece, dest, values, level.groups, piece->count);
        value = dest;
    }
    prepare_next_post(channel, bytes_of(piece));
    return flags;
}

/* Returns false, with nothing written, if some member's data cannot go through a mailbox. */
ALWAYS_INLINE bool reduce_piece(struct exposure *exposure, const struct reduction *piece)
{
    struct channel *channel = exposure->channel;
    unsigned flags = space_flags(exposure);
    channel->round++;
    if (channel->size > RADIX) {
        flags = climb_levels(channel, flags, piece);
    } else {
        const void *values[RADIX];
        const size_t bytes = can_use_mailboxes(flags) ? bytes_of(piece) : 0;
        struct level only_level = {0, 0, channel->size, channel->me};
        flags = exchange_at_level(channel, only_level, flags, piece->source, bytes, values);
        prepare_next_post(channel, bytes);
        if (LIKELY(can_use_mailboxes(flags)))
            fold_sources(&shmemi_host_engine, piece, piece->dest, values, channel->size,
                         piece->count);
    }
    settle_route(exposure, flags);
    return can_use_mailboxes(flags);
}

OUT_OF_LINE static bool reduce_pieces(struct exposure *exposure, const struct reduction *reduction)
{
    for (size_t done = 0; done < reduction->count;) {
        struct reduction piece = part_of(reduction, done, MAILBOX_BYTES / reduction->size);
        if (!reduce_piece(exposure, &piece))
            return false;
        done += piece.count;
    }
    return true;
}

void shmemi_reduce_by_butterfly(struct exposure *exposure, const struct reduction *reduction,
                                struct node_sums sums)
{
    bool is_done = LIKELY(bytes_of(reduction) <= MAILBOX_BYTES)
                       ? reduce_piece(exposure, reduction)
                       : reduce_pieces(exposure, reduction);
    if (UNLIKELY(!is_done))
        shmemi_reduce_directly(exposure, reduction, sums);
}
