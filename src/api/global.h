/* The global routines over a team, for callers that have other ways to describe their data. */
#ifndef API_GLOBAL_H
#define API_GLOBAL_H

#include "api/global_call.h"

/* For a call whose box has been filled in. */
void shmemi_reduce_box(routine_t routine, shmem_team_t handle, struct global_call *call,
                       void *results, size_t nfields, const void *call_site);

#endif
