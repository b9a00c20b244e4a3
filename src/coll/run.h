/* Running a schedule over the network. */
#ifndef COLL_RUN_H
#define COLL_RUN_H

#include "coll/coll.h"
#include "coll/schedule.h"

/* Participants are the leaders of a grouping's groups, or without one, all ranks. One group may be
 * led by another of its ranks. */
struct participants {
    const struct grouping *grouping;
    int group_with_stand_in, stand_in;
};

static inline struct participants leaders_of(const struct grouping *grouping)
{
    return (struct participants){grouping, -1, 0};
}

/* A long vector goes in pieces, two of them in flight. Device data passes through the host, and is
 * folded by the device. */
void shmemi_run(const struct call *call, const struct schedule *schedule,
                struct participants participants, const struct reduction *reduction);

#endif
