/* Who reads whose mailbox in a butterfly of radix 8. Pure functions.
 *
 * At the first level, each member reads the others of its aligned group of 8. At the second, it
 * reads one member of each other group among its aligned 64, and so on. Groups are aligned powers
 * of two, so they are subtrees of ordered mode's tree. */
#ifndef EXCHANGE_BUTTERFLY_H
#define EXCHANGE_BUTTERFLY_H

#include "base/common.h"

enum { RADIX_BITS = 3, RADIX = 1 << RADIX_BITS };

/* Enough for the largest job, of 2^19 PEs. */
enum { MOST_LEVELS = 7 };

/* At a level, members form groups of 2^shift, and up to RADIX groups from first on combine. */
struct level {
    int shift;
    int first, groups, my_group;
};

static inline struct level level_of(int me, int size, int shift)
{
    int first = me >> shift >> RADIX_BITS << RADIX_BITS << shift;
    int groups = min_int(((size - 1 - first) >> shift) + 1, RADIX);
    return (struct level){shift, first, groups, (me - first) >> shift};
}

/* The member of a group whom this one reads. Readers spread evenly over the group. */
static inline int partner_in(const struct level *level, int me, int size, int group)
{
    int start = level->first + (group << level->shift), offset = me & ((1 << level->shift) - 1);
    return start + (LIKELY(start + offset < size) ? offset : offset % (size - start));
}

#endif
