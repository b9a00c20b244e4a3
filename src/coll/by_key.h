/* Sums by key over a team, in its mode. */
#ifndef COLL_BY_KEY_H
#define COLL_BY_KEY_H

#include "coll/coll.h"

/* Every key is in [0, nkeys). */
struct keyed_values {
    enum elem_type type;
    size_t nkeys, nlocal;
    const int32_t *keys;
    const void *values;
    struct key_plan *plan; /* NULL, or one for these keys that serves the call's engine */
};

void shmemi_sum_by_key(const struct call *call, void *dest, const struct keyed_values *keyed);

#endif
