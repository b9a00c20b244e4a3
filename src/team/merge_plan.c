#include "team/merge_plan.h"

#include <stdlib.h>
#include <string.h>

#include "base/message.h"

/* A subtree's level is the first at which one group of 2^level nodes holds it as a single row. */
struct planner {
    struct merge_plan *plan;
    int size, my_node;
    int *node_of_rank;
    int *members_before; /* for each rank, and the end: how many of this node's ranks are lower */
    uint8_t *level_at_split; /* of the subtree whose right half starts at that rank */

    /* For the merge being planned, which joins two groups of 2^level nodes. */
    int level;
    int *rows_of_pair;
    uint8_t *ops;
};

static int level_of_subtree(const struct planner *planner, int first, int end)
{
    return end - first == 1 ? 0 : planner->level_at_split[tree_split(first, end)];
}

/* Two nodes are in one group from the level of their highest differing bit on. */
static int find_levels(struct planner *planner, int first, int end)
{
    if (end - first == 1)
        return 0;
    int split = tree_split(first, end);
    int difference = planner->node_of_rank[split - 1] ^ planner->node_of_rank[split];
    int level = max_int(find_levels(planner, first, split), find_levels(planner, split, end));
    level = max_int(level, difference ? top_bit((uint64_t)difference) + 1 : 0);
    planner->level_at_split[split] = (uint8_t)level;
    return level;
}

static struct member_range members_among(const struct planner *planner, int first, int end)
{
    return (struct member_range){planner->members_before[first], planner->members_before[end]};
}

static void emit(struct planner *planner, enum merge_op op)
{
    planner->ops[planner->plan->merges[planner->level].length++] = (uint8_t)op;
}

static bool is_in_my_group(const struct planner *planner, int rank, int level)
{
    return planner->node_of_rank[rank] >> level == planner->my_node >> level;
}

static void plan_row(struct planner *planner, int first, int end)
{
    struct merge_plan *plan = planner->plan;
    struct merge *merge = &plan->merges[planner->level];
    int rows = ++planner->rows_of_pair[planner->node_of_rank[first] >> (planner->level + 1)];
    plan->most_rows = max_int(plan->most_rows, rows);
    if (is_in_my_group(planner, first, planner->level)) {
        emit(planner, PUSH_OWN);
        if (planner->level == 0)
            plan->row_members[merge->own_rows] = members_among(planner, first, end);
        merge->own_rows++;
    } else if (is_in_my_group(planner, first, planner->level + 1)) {
        emit(planner, PUSH_OTHER);
        merge->other_rows++;
    }
}

/* Visits the subtree of ranks [first, end) in postfix order, down to the rows that go in. */
static void plan_subtree(struct planner *planner, int first, int end)
{
    const int level = level_of_subtree(planner, first, end);
    if (level <= planner->level) {
        plan_row(planner, first, end);
        return;
    }
    const int split = tree_split(first, end);
    plan_subtree(planner, first, split);
    plan_subtree(planner, split, end);
    if (level > planner->level + 1 || !is_in_my_group(planner, first, level))
        return;
    struct member_range followers = members_among(planner, split, end);
    if (followers.first < followers.end) {
        emit(planner, KEEP_PREFIX);
        planner->plan->prefix_members[planner->plan->prefixes++] = followers;
    }
    if (end - first < planner->size)
        emit(planner, ADD_TOP_TWO);
}

static void plan_merges(struct planner *planner, int nodes)
{
    struct merge_plan *plan = planner->plan;
    planner->ops = shmemi_allocate((size_t)planner->size, 3); /* a push, a keep and an add each */
    for (planner->level = 0; planner->level < plan->levels; planner->level++) {
        struct merge *merge = &plan->merges[planner->level];
        planner->rows_of_pair = shmemi_allocate((size_t)nodes, sizeof(int));
        plan_subtree(planner, 0, planner->size);
        free(planner->rows_of_pair);
        size_t length = (size_t)merge->length;
        merge->ops = memcpy(shmemi_allocate(length, 1), planner->ops, length);
        if (planner->level == 0)
            plan->most_first_rows = plan->most_rows;
    }
    free(planner->ops);
}

static void list_ranks(struct planner *planner, const struct placement *placement)
{
    for (int node = 0; node < placement->shape.nodes; node++)
        for (int member = 0; member < members_on(placement, node); member++)
            planner->node_of_rank[rank_on(placement, node, member)] = node;
    for (int rank = 0; rank < planner->size; rank++)
        planner->members_before[rank + 1] =
            planner->members_before[rank] + (planner->node_of_rank[rank] == planner->my_node);
}

struct merge_plan *shmemi_merge_plan_make(const struct placement *placement, enum row_kind kind)
{
    const size_t size = (size_t)placement->shape.size;
    const size_t members = (size_t)members_on(placement, placement->my_node);
    struct merge_plan *plan = shmemi_allocate(1, sizeof *plan);
    plan->levels = ceil_log2(placement->shape.nodes);
    plan->row_members = shmemi_allocate(members, sizeof(struct member_range));
    /* A member has at most one prefix for each level of the tree. */
    plan->prefix_members = shmemi_allocate(min_size(members * (size_t)(top_bit(size) + 1), size),
                                           sizeof(struct member_range));
    struct planner planner = {.plan = plan,
                              .size = placement->shape.size,
                              .my_node = placement->my_node,
                              .node_of_rank = shmemi_allocate(size, sizeof(int)),
                              .members_before = shmemi_allocate(size + 1, sizeof(int)),
                              .level_at_split = shmemi_allocate(size, 1)};
    list_ranks(&planner, placement);
    if (kind == SUBTREE_ROWS)
        find_levels(&planner, 0, planner.size);
    else /* above the top level, so that no merge adds */
        memset(planner.level_at_split, plan->levels + 1, size);
    plan_merges(&planner, placement->shape.nodes);
    plan->stack = shmemi_allocate((size_t)plan->most_rows, sizeof(void *));
    free(planner.node_of_rank);
    free(planner.members_before);
    free(planner.level_at_split);
    return plan;
}

void shmemi_merge_plan_free(struct merge_plan *plan)
{
    if (!plan)
        return;
    for (int level = 0; level < plan->levels; level++)
        free(plan->merges[level].ops);
    free(plan->row_members);
    free(plan->prefix_members);
    free(plan->stack);
    free(plan);
}
