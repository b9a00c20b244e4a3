/* How a team's members are spread over nodes. Pure functions.
 *
 * A team numbers its nodes in the order of their first members, which are their leaders. */
#ifndef TEAM_PLACEMENT_H
#define TEAM_PLACEMENT_H

#include "base/common.h"

/* The same on all members, so an algorithm may be chosen by it. */
struct shape {
    int size, nodes;
    int most_members;    /* on one node */
    int most_subtrees;   /* that it takes to cover the members of one node */
    bool nodes_are_runs; /* each node's ranks are consecutive */
    /* Each node is one subtree, and the tree over the nodes is the rest of the team's tree. */
    bool nodes_are_subtrees;
};

/* The ranks are listed node by node. A node's are at positions [starts[node], starts[node + 1]). */
struct placement {
    struct shape shape;
    int my_node;
    int *starts;
    int *ranks, *node_of_rank; /* NULL if nodes are runs, so that positions are ranks */
};

/* node_of_rank holds numbers below job_nodes, and is rewritten to the team's own numbers. */
struct placement shmemi_placement_make(int *node_of_rank, int size, int me, int job_nodes);
void shmemi_placement_free(struct placement *placement);

int shmemi_node_of_rank(const struct placement *placement, int rank);

static inline int members_on(const struct placement *placement, int node)
{
    return placement->starts[node + 1] - placement->starts[node];
}

static inline int rank_on(const struct placement *placement, int node, int member)
{
    int position = placement->starts[node] + member;
    return placement->ranks ? placement->ranks[position] : position;
}

/* Where ordered mode's tree splits the ranks [first, end), of which there are at least two. */
static inline int tree_split(int first, int end)
{
    return first + (1 << top_bit((uint64_t)(end - first - 1)));
}

#endif
