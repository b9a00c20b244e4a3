/* The collectives that only move data, behind one signature, and a check of any of them. */
#ifndef TESTS_EXCHANGES_H
#define TESTS_EXCHANGES_H

#include "buffers.h"
#include "routines.h"

enum pattern { BROADCAST, COLLECT, FCOLLECT, ALLTOALL, ALLTOALLS, PATTERNS };

struct exchange;
struct exchange_family {
    const char *name;
    size_t element_size;
    bool for_active_set;
    int (*call)(const struct exchange *exchange);
};
extern const struct exchange_family exchange_families[];
extern const size_t exchange_family_count;

const struct exchange_family *random_exchange_family(struct random *random, bool for_active_set);

/* Collective. `count` is the elements in a block, or for COLLECT the most that a member gives. It
 * is reduced if the buffers could not hold them. */
void check_exchange(const struct exchange_family *family, enum pattern pattern,
                    const struct group *group, size_t count, uint64_t seed);

#endif
