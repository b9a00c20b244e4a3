/* One PE's parts of the arrays that a call reduces, each to a result of its own. */
#ifndef ARITH_ARRAYS_H
#define ARITH_ARRAYS_H

#include "arith/elements.h"

struct box;

/* count arrays of nlocal terms: fields of x, ld elements apart; or products of xs[i] and ys[i]; or
 * the fields of a box that is not empty, from first_field on. */
struct arrays {
    enum elem_type type; /* TYPE_FLOAT or TYPE_DOUBLE */
    enum reduce_op op;
    size_t count, nlocal;
    const char *x;
    size_t ld;
    const void *const *xs, *const *ys;
    const struct box *box;
    size_t first_field;
    bool may_be_masked; /* some PE's part may have a mask. All PEs agree on this. */
    bool is_on_gpu;     /* there are terms, and some are on a GPU */
};

/* array_x and array_y are not for boxes. Without terms the caller's pointers may be anything, so
 * both then give NULL. */

static inline const char *array_x(const struct arrays *arrays, size_t index)
{
    if (arrays->nlocal == 0)
        return NULL;
    return arrays->xs ? (const char *)arrays->xs[index]
                      : arrays->x + index * arrays->ld * elem_size(arrays->type);
}

static inline const char *array_y(const struct arrays *arrays, size_t index)
{
    return arrays->ys && arrays->nlocal ? (const char *)arrays->ys[index] : NULL;
}

/* Arrays [first, first + count), or as many of them as there are. */
static inline struct arrays some_arrays(const struct arrays *all, size_t first, size_t count)
{
    struct arrays some = *all;
    some.count = count < all->count - first ? count : all->count - first;
    if (all->box) {
        some.first_field += first;
    } else if (all->nlocal && all->xs) {
        some.xs += first;
        some.ys += first;
    } else {
        some.x = array_x(all, first);
    }
    return some;
}

#endif
