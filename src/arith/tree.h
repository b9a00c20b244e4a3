/* The ordered sum of an array that is cut into consecutive parts.
 *
 * A subtree of level k sums the 2^k values from a multiple of 2^k on. Whatever the length of the
 * joined array, these are nodes of its tree, so a part can be reduced to the largest that fit in
 * it.
 *
 * type is TYPE_FLOAT or TYPE_DOUBLE. The floating-point controls must be the default ones.
 */
#ifndef ARITH_TREE_H
#define ARITH_TREE_H

#include "arith/scalar.h"
#include "arith/types.h"

/* Below position 2^63, levels rise and then fall through at most 62 values each way. */
enum { TREE_MAX_SUBTREES = 125 };

/* Covers positions [start, start + count). It is empty when zero-filled. */
struct tree_part {
    uint64_t start, count;
    uint64_t nsubtrees;
    double subtrees[TREE_MAX_SUBTREES]; /* left to right; floats are held exactly */
};

ARITH_INLINE double tree_add(enum elem_type type, double left, double right)
{
    if (float_else_double(type))
        return float_add((float)left, (float)right);
    return double_add(left, right);
}

/* The level of the largest subtree that starts at position and has at most limit > 0 values. */
ARITH_INLINE int tree_level_at(uint64_t position, uint64_t limit)
{
    uint64_t sizes = position | UINT64_C(1) << floor_log2(limit);
    return floor_log2(sizes & (0 - sizes));
}

/* How many subtrees cover positions [start, start + count). They grow up to the roundest position
 * in the part, and shrink from there. */
ARITH_INLINE int tree_subtree_count(uint64_t start, uint64_t count)
{
    if (count == 0)
        return 0;
    uint64_t end = start + count, falling = end & ((UINT64_C(1) << floor_log2(start ^ end)) - 1);
    return count_ones(count - falling) + count_ones(falling);
}

ARITH_INLINE void tree_part_init(struct tree_part *part, uint64_t start)
{
    part->start = start;
    part->count = 0;
    part->nsubtrees = 0;
}

/* Appends a subtree. start + count must be a multiple of 2^level. */
ARITH_INLINE void tree_part_push(enum elem_type type, struct tree_part *part, int level, double sum)
{
    uint64_t size = UINT64_C(1) << level;
    uint64_t position = part->start + part->count;
    part->count += size;
    for (; part->nsubtrees > 0 && (position & size) && position - size >= part->start; size *= 2) {
        sum = tree_add(type, part->subtrees[--part->nsubtrees], sum);
        position -= size;
    }
    part->subtrees[part->nsubtrees++] = sum;
}

/* Stores the float or double sum of a part that covers the whole joined array. */
ARITH_INLINE void tree_part_value(enum elem_type type, void *result, const struct tree_part *part)
{
    uint64_t left = part->nsubtrees;
    double sum = left > 0 ? part->subtrees[--left] : 0.0;
    while (left > 0)
        sum = tree_add(type, part->subtrees[--left], sum);
    if (float_else_double(type))
        *(float *)result = float_canonical((float)sum);
    else
        *(double *)result = double_canonical(sum);
}

#endif
