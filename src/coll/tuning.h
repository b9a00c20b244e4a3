/* Choosing under the job's settings: SHMEM_ALGORITHM forces an algorithm, and SHMEM_DEBUG reports.
 */
#ifndef COLL_TUNING_H
#define COLL_TUNING_H

#include "coll/choose.h"

/* Whether either is set. Written during start-up only. */
extern HIDDEN bool shmemi_is_tuning;

void shmemi_tuning_start(void);
const char *shmemi_algorithm_name(enum algorithm algorithm);

struct choice shmemi_choose_while_tuning(const struct team *team, struct request request);

ALWAYS_INLINE struct choice choose_for(const struct team *team, struct request request)
{
    return UNLIKELY(shmemi_is_tuning)
               ? shmemi_choose_while_tuning(team, request)
               : choose_algorithms(&team->placement.shape, request, NO_ALGORITHM);
}

#endif
