#include "team/begin.h"

#include <stdlib.h>

#include "job/job.h"

static void find_placement(struct team *team)
{
    const int size = team->members.size;
    int *node_of_rank = shmemi_allocate((size_t)size, sizeof(int));
    for (int rank = 0; rank < size; rank++)
        node_of_rank[rank] = shmemi_job.pes[pe_at(&team->members, rank)].node;
    team->placement = shmemi_placement_make(node_of_rank, size, team->me, shmemi_job.nodes);
    free(node_of_rank);
}

static void open_channel(struct team *team)
{
    const struct placement *placement = &team->placement;
    const int size = members_on(placement, placement->my_node);
    if (size == 1)
        return;
    struct member *members = shmemi_allocate((size_t)size, sizeof *members);
    for (int i = 0; i < size; i++) {
        int rank = rank_on(placement, placement->my_node, i), pe = pe_at(&team->members, rank);
        members[i] =
            (struct member){.rank = rank, .pe = pe, .local_rank = shmemi_job.pes[pe].local_rank};
    }
    team->channel = shmemi_channel_open(&team->log, members, size, !spans_nodes(team));
    free(members);
}

void shmemi_team_begin_slowly(struct team *team)
{
    /* First, so that other nodes learn of this call even while it waits for its own. */
    remember_current_call(&team->log);
    team->round_before_call = team->channel ? team->channel->round : 0;
    if (!team->placement.shape.nodes) {
        find_placement(team);
        open_channel(team);
    }
}
