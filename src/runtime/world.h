/* Where all PEs meet in the routines that manage the library. */
#ifndef RUNTIME_WORLD_H
#define RUNTIME_WORLD_H

#include "coll/coll.h"
#include "transport/rma.h"

/* As shmem_barrier_all, in a call with this signature. */
static inline void world_barrier(struct signature signature)
{
    struct team *world = shmemi_predefined_teams[TEAM_WORLD];
    rma_quiet(DEFAULT_CONTEXT);
    team_begin(world, signature);
    shmemi_barrier(world);
}

#endif
