/* Butterfly allreduce: recursive doubling of radix 8, through the mailboxes.
 *
 * For short vectors in host memory on one node. At each level a member posts its sum so far, reads
 * those of up to 7 other groups and folds them. Groups are subtrees, so this evaluates the tree.
 * Every level rounds, so an exact sum can have at most 8 members.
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

ALWAYS_INLINE unsigned reduce_piece(struct channel *channel, unsigned flags,
                                    const struct reduction *piece)
{
    channel->round++;
    if (UNLIKELY(channel->size > RADIX))
        return climb_levels(channel, flags, piece);
    const void *values[RADIX];
    const size_t bytes = can_use_mailboxes(flags) ? bytes_of(piece) : 0;
    struct level only_level = {0, 0, channel->size, channel->me};
    flags = exchange_at_level(channel, only_level, flags, piece->source, bytes, values);
    prepare_next_post(channel, bytes);
    if (LIKELY(can_use_mailboxes(flags)))
        fold_sources(&shmemi_host_engine, piece, piece->dest, values, only_level.groups,
                     piece->count);
    return flags;
}

OUT_OF_LINE static unsigned reduce_long_piece(struct channel *channel, unsigned flags,
                                              const struct reduction *piece)
{
    return reduce_piece(channel, flags, piece);
}

OUT_OF_LINE static unsigned reduce_pieces(struct channel *channel, unsigned flags,
                                          const struct reduction *reduction)
{
    size_t done = 0;
    do {
        struct reduction piece = part_of(reduction, done, MAILBOX_BYTES / reduction->size);
        flags = reduce_long_piece(channel, flags, &piece);
        done += piece.count;
    } while (done < reduction->count && can_use_mailboxes(flags));
    return flags;
}

unsigned shmemi_reduce_by_butterfly(struct channel *channel, unsigned flags,
                                    const struct reduction *reduction)
{
    /* Known to fit the polled cache line, a piece compiles without copy or prefetch loops. */
    if (LIKELY(bytes_of(reduction) <= HEAD_BYTES))
        return reduce_piece(channel, flags, reduction);
    return bytes_of(reduction) <= MAILBOX_BYTES ? reduce_long_piece(channel, flags, reduction)
                                                : reduce_pieces(channel, flags, reduction);
}
