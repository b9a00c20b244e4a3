/* The subtrees that cover one part of several fields. The fields of a call are cut alike, so they
 * share one header, and each subtree is a row with a value for each field. arith/tree.h says which
 * subtrees a part has.
 *
 * A part may have been summed for a guessed position, and the rows are only as many as earlier
 * calls needed. Merging checks both, so the last bundle shows whether its values can be used. */
#ifndef ARITH_BUNDLE_H
#define ARITH_BUNDLE_H

#include "arith/tree.h"

enum { BUNDLE_MOST_BYTES = 2048, BUNDLE_MOST_ROW_BYTES = 256 };

enum bundle_flag {
    BUNDLE_IS_MISPLACED = 1, /* a part does not start where the one before it ends */
    BUNDLE_MISGUESSED = 2,   /* a part knew its position, but would have guessed another */
};

/* The rows follow, from the leftmost subtree on. */
struct bundle {
    uint64_t start, count; /* positions in the joined array; an empty part's start is ignored */
    uint16_t row_bytes;
    uint8_t type;     /* TYPE_FLOAT or TYPE_DOUBLE */
    uint8_t nfields;  /* in use, at the start of each row */
    uint8_t capacity; /* rows */
    uint8_t nsubtrees;
    uint8_t most_subtrees; /* that any part or merge so far has had */
    uint8_t flags;
};

static_assert(sizeof(struct bundle) + TREE_MAX_SUBTREES * sizeof(double) <= BUNDLE_MOST_BYTES,
              "a bundle holds any part of one field");

ARITH_INLINE size_t bundle_bytes(size_t capacity, size_t row_bytes)
{
    return sizeof(struct bundle) + (capacity * row_bytes + 7) / 8 * 8;
}

ARITH_INLINE char *bundle_row(const struct bundle *bundle, size_t row)
{
    return (char *)(bundle + 1) + row * bundle->row_bytes;
}

ARITH_INLINE bool bundle_has_values(const struct bundle *bundle)
{
    return !(bundle->flags & BUNDLE_IS_MISPLACED) && bundle->most_subtrees <= bundle->capacity;
}

#endif
