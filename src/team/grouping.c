#include "team/grouping.h"

#include <stdlib.h>

#include "job/job.h"
#include "team/placement.h"

enum { NODE_CHANNEL = 1, TREE_CHANNEL };

/* The channel of those ranks in [first, end) that are on this node. */
static struct channel *open_channel(struct team *team, uint64_t purpose, int first, int end)
{
    int *pes = shmemi_allocate((size_t)shmemi_job.local_size, sizeof *pes), size = 0;
    for (int rank = first; rank < end; rank++)
        if (shmemi_job.pes[pe_at(&team->members, rank)].local_rank >= 0)
            pes[size++] = pe_at(&team->members, rank);
    struct channel *channel = size > 1 ? shmemi_channel_open(hash_word(team->id, purpose), pes,
                                                             size, team->name, &team->signature)
                                       : NULL;
    free(pes);
    return channel;
}

static void group_by_node(struct team *team)
{
    struct grouping *grouping = &team->by_node;
    int size = team->members.size;
    int *node_of_rank = shmemi_allocate((size_t)size, sizeof(int));
    bool *is_seen = shmemi_allocate((size_t)shmemi_job.nodes, sizeof(bool));
    for (int rank = 0; rank < size; rank++)
        node_of_rank[rank] = shmemi_job.pes[pe_at(&team->members, rank)].node;
    grouping->leaders = shmemi_allocate((size_t)min_int(size, shmemi_job.nodes), sizeof(int));
    grouping->count = node_leaders(node_of_rank, size, is_seen, grouping->leaders);
    while (node_of_rank[grouping->leaders[grouping->mine]] != node_of_rank[team->me])
        grouping->mine++;
    team->by_tree.block = subtree_block(node_of_rank, size);
    team->nodes_are_subtrees = (size - 1) / team->by_tree.block + 1 == grouping->count;
    free(is_seen);
    free(node_of_rank);
    grouping->channel = open_channel(team, NODE_CHANNEL, 0, size);
}

void shmemi_team_begin_slowly(struct team *team)
{
    /* First, so that other nodes learn of this call even while it waits for its own. */
    pthread_mutex_lock(&team->history_lock);
    team->history[++team->calls % REMEMBERED_CALLS] = team->signature;
    pthread_mutex_unlock(&team->history_lock);
    if (!team->by_node.count)
        group_by_node(team);
}

const struct grouping *shmemi_tree_grouping(struct team *team)
{
    struct grouping *grouping = &team->by_tree;
    if (team->nodes_are_subtrees)
        return &team->by_node;
    meet_on_node(team);
    if (!grouping->count) {
        int size = team->members.size, block = grouping->block;
        grouping->count = (size - 1) / block + 1;
        grouping->mine = team->me / block;
        int first = grouping->mine * block;
        grouping->channel = open_channel(team, TREE_CHANNEL, first, min_int(first + block, size));
    }
    return grouping;
}

void shmemi_grouping_free(struct grouping *grouping)
{
    if (grouping->channel)
        shmemi_channel_close(grouping->channel);
    free(grouping->leaders);
}
