/* Starting a collective call on a team, and the groups in which its members work. */
#ifndef TEAM_GROUPING_H
#define TEAM_GROUPING_H

#include "team/team.h"

void shmemi_team_begin_slowly(struct team *team);

/* Starts every collective call. Afterwards by_node is ready. Threads may share a team of one, so
 * nothing of it is written. */
static inline void team_begin(struct team *team, struct signature signature)
{
    if (team->members.size == 1)
        return;
    team->signature = signature;
    if (UNLIKELY(team->by_node.count != 1))
        shmemi_team_begin_slowly(team);
}

static inline bool spans_nodes(const struct team *team)
{
    return team->by_node.count > 1;
}

/* Collective. Groups that may be folded on their own without departing from the tree. */
const struct grouping *shmemi_tree_grouping(struct team *team);
void shmemi_grouping_free(struct grouping *grouping);

static inline int leader_of(const struct grouping *grouping, int group)
{
    return grouping->leaders ? grouping->leaders[group] : group * grouping->block;
}

static inline bool is_leader(const struct grouping *grouping)
{
    return !grouping->channel || grouping->channel->me == 0;
}

/* Compares signatures within the node, for an algorithm that would not start by doing so. */
static inline void meet_on_node(const struct team *team)
{
    if (team->by_node.channel)
        shmemi_channel_round(team->by_node.channel, 0, NULL, 0);
}

#endif
