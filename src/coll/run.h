/* Running a schedule between leaders, where each sum is one vector in host memory. */
#ifndef COLL_RUN_H
#define COLL_RUN_H

#include "coll/algorithm.h"
#include "coll/coll.h"
#include "coll/schedule.h"
#include "team/network.h"

static inline void schedule_allreduce(struct schedule *schedule, enum algorithm algorithm,
                                      const struct network *network)
{
    if (algorithm == RECURSIVE_HALVING)
        shmemi_schedule_halving(schedule, network->my_node, network->nodes);
    else
        shmemi_schedule_doubling(schedule, network->my_node, network->nodes);
}

/* A long vector goes in pieces, two of them in flight. */
void shmemi_run(const struct network *network, const struct schedule *schedule,
                const struct reduction *reduction);

#endif
