/* How ranks fall into groups, given the node of each. Pure functions. */
#ifndef TEAM_PLACEMENT_H
#define TEAM_PLACEMENT_H

#include "base/common.h"

/* The greatest power of two whose aligned blocks of ranks each lie on one node. Such blocks are
 * subtrees of the tree, and the tree over the blocks is the rest of it. */
static inline int subtree_block(const int *node_of_rank, int size)
{
    unsigned boundaries = 1U << (top_bit((uint64_t)size) + 1);
    for (int rank = 1; rank < size; rank++)
        if (node_of_rank[rank] != node_of_rank[rank - 1])
            boundaries |= (unsigned)rank;
    return (int)(boundaries & -boundaries);
}

/* Stores the first rank on each node, and returns how many. is_seen starts false for every node. */
static inline int node_leaders(const int *node_of_rank, int size, bool *is_seen, int *leaders)
{
    int count = 0;
    for (int rank = 0; rank < size; rank++) {
        if (!is_seen[node_of_rank[rank]])
            leaders[count++] = rank;
        is_seen[node_of_rank[rank]] = true;
    }
    return count;
}

#endif
