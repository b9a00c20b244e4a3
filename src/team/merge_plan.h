/* How the leaders of nodes evaluate the tree over all ranks, wherever those lie. Pure functions.
 *
 * A set of ranks is a few whole subtrees, and the sum of each is one row of data. Leaders combine
 * in groups of 1, 2, 4... nodes. When two groups meet they merge their rows in the order of the
 * ranks, and add any two that are siblings in the tree. With three ranks on each of three nodes:
 *
 *     level 0    node 0: (0 1) 2     node 1: 3 (4 5)     node 2: (6 7) 8
 *     level 1    nodes 0 and 1: (0 1 2 3) (4 5)          node 2: (6 7) 8
 *     result     all: ((0 1 2 3) ((4 5) (6 7))) + 8
 */
#ifndef TEAM_MERGE_PLAN_H
#define TEAM_MERGE_PLAN_H

#include "team/placement.h"

enum row_kind {
    SUBTREE_ROWS,
    VALUE_ROWS, /* one row for each rank, and nothing is added before all have met */
    ROW_KINDS
};

/* A merge is a program for a stack of rows. */
enum merge_op {
    PUSH_OWN,    /* the next row of this node's group */
    PUSH_OTHER,  /* the next row of the group that it meets */
    KEEP_PREFIX, /* the row below the top is the next of the plan's prefixes */
    ADD_TOP_TWO,
};

/* What the last merge leaves on the stack is still to be folded: the two halves of the tree, or
 * every rank's values. */
struct merge {
    int own_rows, other_rows;
    int length;
    uint8_t *ops;
};

/* Members [first, end) of this node, counted in team order. */
struct member_range {
    int first, end;
};

enum { MOST_MERGES = 19 }; /* for 2^19 nodes */

struct merge_plan {
    struct member_range *row_members; /* for each of the node_rows */

    int levels;
    struct merge merges[MOST_MERGES];

    /* For a scan: each subtree that ends where a sibling with some of this node's members starts,
     * unless both lie on this node. Any one member's come in the order in which it adds them. */
    int prefixes;
    struct member_range *prefix_members;

    /* The most rows that go into any node's first merge, and into any merge. The same on all. */
    int most_first_rows, most_rows;
    const void **stack; /* room for most_rows */
};

/* How many rows this node's own members make. */
static inline int node_rows(const struct merge_plan *plan)
{
    return plan->merges[0].own_rows;
}

/* For a placement of at least two nodes. */
struct merge_plan *shmemi_merge_plan_make(const struct placement *placement, enum row_kind kind);
/* Takes NULL too. */
void shmemi_merge_plan_free(struct merge_plan *plan);

#endif
