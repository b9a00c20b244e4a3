/* A seeded sequence of numbers for the property tests. */
#ifndef TESTS_UNIT_RANDOM_H
#define TESTS_UNIT_RANDOM_H

#include "common/splitmix.h"

static inline uint64_t random_below(uint64_t *state, uint64_t bound)
{
    return splitmix_next(state) % bound;
}

#endif
