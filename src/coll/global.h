/* Reductions over the members' own arrays of floats or doubles, in the team's mode. Each member
 * reduces its part, and only partial results travel. */
#ifndef COLL_GLOBAL_H
#define COLL_GLOBAL_H

#include "coll/coll.h"

/* count arrays of nlocal terms: fields of x, ld elements apart, or products of xs[i] and ys[i]. */
struct arrays {
    enum elem_type type;
    enum reduce_op op;
    size_t count, nlocal;
    const char *x;
    size_t ld;
    const void *const *xs, *const *ys;
};

const void *shmemi_array_at(const struct arrays *arrays, size_t index);

void shmemi_global_reduce(const struct call *call, void *results, const struct arrays *arrays);

#endif
