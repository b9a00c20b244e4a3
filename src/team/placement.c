#include "team/placement.h"

#include <stdlib.h>
#include <string.h>

#include "base/message.h"

enum { SEVERAL_NODES = -1 };

/* Returns how many nodes there are. */
static int renumber_nodes(int *node_of_rank, int size, int job_nodes)
{
    int *number_plus_one = shmemi_allocate((size_t)job_nodes, sizeof(int)), nodes = 0;
    for (int rank = 0; rank < size; rank++) {
        int *known = &number_plus_one[node_of_rank[rank]];
        if (!*known)
            *known = ++nodes;
        node_of_rank[rank] = *known - 1;
    }
    free(number_plus_one);
    return nodes;
}

/* Returns the node that holds all the ranks [first, end). If there is none, it counts the largest
 * subtrees that do lie on one node. */
static int count_subtrees(const int *node_of_rank, int first, int end, int *subtrees)
{
    if (end - first == 1)
        return node_of_rank[first];
    int left = count_subtrees(node_of_rank, first, tree_split(first, end), subtrees);
    int right = count_subtrees(node_of_rank, tree_split(first, end), end, subtrees);
    if (left == right)
        return left;
    if (left != SEVERAL_NODES)
        subtrees[left]++;
    if (right != SEVERAL_NODES)
        subtrees[right]++;
    return SEVERAL_NODES;
}

static int *ranks_by_node(const struct placement *placement, const int *node_of_rank)
{
    int *ranks = shmemi_allocate((size_t)placement->shape.size, sizeof(int));
    int *listed = shmemi_allocate((size_t)placement->shape.nodes, sizeof(int));
    for (int rank = 0; rank < placement->shape.size; rank++)
        ranks[placement->starts[node_of_rank[rank]] + listed[node_of_rank[rank]]++] = rank;
    free(listed);
    return ranks;
}

struct placement shmemi_placement_make(int *node_of_rank, int size, int me, int job_nodes)
{
    const int nodes = renumber_nodes(node_of_rank, size, job_nodes);
    struct shape shape = {.size = size, .nodes = nodes, .most_subtrees = 1, .nodes_are_runs = true};
    int *starts = shmemi_allocate((size_t)nodes + 1, sizeof(int));
    for (int rank = 0; rank < size; rank++) {
        starts[node_of_rank[rank] + 1]++;
        shape.nodes_are_runs &= rank == 0 || node_of_rank[rank] >= node_of_rank[rank - 1];
    }

    int *subtrees = shmemi_allocate((size_t)nodes, sizeof(int));
    count_subtrees(node_of_rank, 0, size, subtrees);
    const int block = starts[1];
    shape.nodes_are_subtrees = shape.nodes_are_runs && (nodes == 1 || (block & (block - 1)) == 0);
    for (int node = 0; node < nodes; node++) {
        int members = starts[node + 1];
        shape.most_members = max_int(shape.most_members, members);
        shape.most_subtrees = max_int(shape.most_subtrees, subtrees[node]);
        shape.nodes_are_subtrees &= node == nodes - 1 ? members <= block : members == block;
        starts[node + 1] += starts[node];
    }
    free(subtrees);

    struct placement placement = {shape, node_of_rank[me], starts, NULL, NULL};
    if (!shape.nodes_are_runs) {
        const size_t bytes = (size_t)size * sizeof(int);
        placement.ranks = ranks_by_node(&placement, node_of_rank);
        placement.node_of_rank = memcpy(shmemi_allocate(bytes, 1), node_of_rank, bytes);
    }
    return placement;
}

void shmemi_placement_free(struct placement *placement)
{
    free(placement->starts);
    free(placement->ranks);
    free(placement->node_of_rank);
}

int shmemi_node_of_rank(const struct placement *placement, int rank)
{
    if (placement->node_of_rank)
        return placement->node_of_rank[rank];
    int first = 0, end = placement->shape.nodes;
    while (end - first > 1) {
        int middle = first + (end - first) / 2;
        if (rank < placement->starts[middle])
            end = middle;
        else
            first = middle;
    }
    return first;
}
