/* Starting a collective call on a team. */
#ifndef TEAM_BEGIN_H
#define TEAM_BEGIN_H

#include "team/team.h"

void shmemi_team_begin_slowly(struct team *team);

/* Starts every collective call. Afterwards the team's placement and channel are ready. Threads may
 * use one team of one at once, so nothing of it is written, and it has neither. */
static inline void team_begin(struct team *team, struct signature signature)
{
    if (team->members.size == 1)
        return;
    team->log.current = signature;
    if (UNLIKELY(team->placement.shape.nodes != 1))
        shmemi_team_begin_slowly(team);
}

static inline bool spans_nodes(const struct team *team)
{
    return team->placement.shape.nodes > 1;
}

#endif
