/* Starting a collective call on a team. */
#ifndef TEAM_BEGIN_H
#define TEAM_BEGIN_H

#include "team/team.h"

void shmemi_team_begin_slowly(struct team *team);

/* Starts every collective call. Afterwards the team's placement and channel are ready. A team of
 * one has neither, and nothing of it is written, since several threads may use it at once. */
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
