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

/* Every key is in [0, nkeys). */
struct keyed_values {
    enum elem_type type;
    size_t nkeys, nlocal;
    const int32_t *keys;
    const void *values;
};

void shmemi_sum_by_key(const struct call *call, void *dest, const struct keyed_values *keyed);

#endif
