/* Wherever the ranks lie, the leaders give the ordered tree and every prefix of it, and no more
 * leaves a node than the manual states. */
#include <stdlib.h>

#include "cunit_tap.h"
#include "leaders.h"
#include "random.h"

enum { MOST_RANKS = 96 * 64 };
static int node_of_rank[MOST_RANKS];

static struct outcome check_trial(struct trial trial)
{
    trial.node_of_rank = node_of_rank;
    struct outcome outcome = run_leaders(&trial);
    const int nodes = outcome.shape.nodes, log = ceil_log2(nodes);
    const bool is_power = nodes == 1 << log;
    CU_ASSERT_EQUAL(outcome.wrong_totals, 0);
    CU_ASSERT_EQUAL(outcome.wrong_prefixes, 0);
    /* As many as with one PE on each node. */
    if (trial.between_nodes == RECURSIVE_DOUBLING) {
        CU_ASSERT(outcome.messages <= (is_power ? log : 2 * log));
    } else {
        CU_ASSERT(outcome.messages <= (is_power ? 2 * log : 3 * log + 8));
    }
    return outcome;
}

struct outcomes {
    struct outcome doubling, halving;
};

/* In halving, few elements leave some slices empty, and 64 make all of one length. */
static struct outcomes check_placement(int size, enum row_kind rows)
{
    struct trial trial = {NULL, size, rows, RECURSIVE_DOUBLING, 2};
    struct outcomes outcomes = {.doubling = check_trial(trial)};
    trial.between_nodes = RECURSIVE_HALVING;
    trial.count = size % 2 || size % 5 == 0 ? 5 : 64;
    outcomes.halving = check_trial(trial);
    return outcomes;
}

static void consecutive_ranks_fold_on_their_node(void)
{
    static const struct {
        int members, subtrees;
    } nodes_of[] = {{3, 2}, {6, 2}, {48, 2}, {56, 3}, {96, 2}, {64, 1}};
    static const int node_counts[] = {2, 3, 4, 5, 6, 7, 8, 9, 11, 13, 16, 17, 21, 33, 64};
    for (size_t i = 0; i < sizeof nodes_of / sizeof *nodes_of; i++)
        for (size_t j = 0; j < sizeof node_counts / sizeof *node_counts; j++) {
            const int members = nodes_of[i].members, size = members * node_counts[j];
            const int subtrees = nodes_of[i].subtrees;
            for (int rank = 0; rank < size; rank++)
                node_of_rank[rank] = rank / members;
            struct outcomes outcomes = check_placement(size, SUBTREE_ROWS);
            CU_ASSERT_EQUAL(outcomes.doubling.shape.most_subtrees, subtrees);
            CU_ASSERT_EQUAL(outcomes.doubling.shape.nodes_are_subtrees, subtrees == 1);
            /* The last group of nodes may be short, and then has more subtrees. */
            bool is_power = !(node_counts[j] & (node_counts[j] - 1));
            CU_ASSERT(outcomes.doubling.longest_message <= (is_power ? subtrees : ceil_log2(size)));
            if (is_power)
                CU_ASSERT(outcomes.halving.sent <= subtrees + 1);
        }
}

static void uneven_nodes_fold_their_ranks(void)
{
    uint64_t seed = 0;
    for (int trial = 0; trial < 150; trial++) {
        const int nodes = 2 + (int)random_below(&seed, 14);
        const uint64_t most = trial % 3 ? 7 : 96;
        int size = 0;
        for (int node = 0; node < nodes; node++)
            for (uint64_t members = 1 + random_below(&seed, most); members > 0; members--)
                node_of_rank[size++] = nodes - 1 - node;
        struct outcomes outcomes = check_placement(size, SUBTREE_ROWS);
        CU_ASSERT(outcomes.doubling.shape.nodes_are_runs);
        CU_ASSERT(outcomes.doubling.longest_message <= 2 * ceil_log2(size));
    }
}

static void ranks_may_go_round_the_nodes_or_lie_anywhere(void)
{
    uint64_t seed = 0;
    for (int nodes = 2; nodes <= 13; nodes++)
        for (int members = 2; members <= 96; members = members < 6 ? members + 1 : members * 4) {
            const int size = nodes * members - (int)random_below(&seed, 2);
            for (int rank = 0; rank < size; rank++)
                node_of_rank[rank] = rank % nodes;
            CU_ASSERT_FALSE(check_placement(size, SUBTREE_ROWS).doubling.shape.nodes_are_runs);
            for (int rank = 2; rank < size; rank++)
                node_of_rank[rank] = (int)random_below(&seed, (uint64_t)nodes);
            check_placement(size, SUBTREE_ROWS);
        }
}

/* Were anything added early, or lost, the last fold would not give the tree. */
static void gathered_values_meet_in_the_order_of_ranks(void)
{
    uint64_t seed = 0;
    for (int size = 2; size <= 72; size++) {
        const uint64_t nodes = 2 + random_below(&seed, (uint64_t)min_int(size - 1, 12));
        for (int rank = 0; rank < size; rank++)
            node_of_rank[rank] = rank < 2 ? rank : (int)random_below(&seed, nodes);
        CU_ASSERT(check_placement(size, VALUE_ROWS).doubling.longest_message < size);
    }
}

/* The hierarchical algorithm relies on this flag alone. */
static void nodes_are_subtrees_only_if_their_sums_give_the_tree(void)
{
    enum { SIZE_LIMIT = 12 };
    int flagged = 0, wrong = 0;
    for (int size = 2; size <= SIZE_LIMIT; size++)
        for (unsigned cuts = 0; cuts < 1U << (size - 1); cuts++) {
            symbol values[SIZE_LIMIT] = {0}, sums[SIZE_LIMIT] = {0};
            for (int rank = 0; rank < size; rank++) {
                node_of_rank[rank] = __builtin_popcount(cuts & ((1U << rank) - 1));
                values[rank] = symbol_of_pe(rank);
            }
            struct placement placement = shmemi_placement_make(node_of_rank, size, 0, size);
            for (int node = 0; node < placement.shape.nodes; node++)
                sums[node] =
                    tree(values + rank_on(&placement, node, 0), members_on(&placement, node));
            flagged += placement.shape.nodes_are_subtrees;
            wrong += placement.shape.nodes_are_subtrees &&
                     tree(sums, placement.shape.nodes) != tree(values, size);
            shmemi_placement_free(&placement);
        }
    CU_ASSERT(flagged > 2 * SIZE_LIMIT);
    CU_ASSERT_EQUAL(wrong, 0);
}

static void nodes_are_numbered_by_their_leaders(void)
{
    int nodes[] = {2, 2, 0, 3, 0, 2, 3};
    struct placement placement = shmemi_placement_make(nodes, 7, 4, 4);
    CU_ASSERT(placement.shape.nodes == 3 && placement.shape.most_members == 3);
    CU_ASSERT_EQUAL(placement.my_node, 1);
    CU_ASSERT(rank_on(&placement, 0, 0) == 0 && rank_on(&placement, 0, 2) == 5);
    CU_ASSERT(rank_on(&placement, 1, 0) == 2 && rank_on(&placement, 2, 0) == 3);
    shmemi_placement_free(&placement);
}

static void every_rank_is_found_on_its_node(void)
{
    enum { SIZE = 7, NODES = 3, PLACEMENTS = 2187 /* NODES to the power SIZE */ };
    int wrong = 0;
    for (int number = 0; number < PLACEMENTS; number++) {
        for (int rank = 0, digits = number; rank < SIZE; rank++, digits /= NODES)
            node_of_rank[rank] = digits % NODES;
        struct placement placement = shmemi_placement_make(node_of_rank, SIZE, 0, NODES);
        for (int rank = 0; rank < SIZE; rank++)
            wrong += shmemi_node_of_rank(&placement, rank) != node_of_rank[rank];
        shmemi_placement_free(&placement);
    }
    CU_ASSERT_EQUAL(wrong, 0);
}

int main(void)
{
    CU_TestInfo tests[] = {
        {"nodes_are_numbered_by_their_leaders", nodes_are_numbered_by_their_leaders},
        {"every_rank_is_found_on_its_node", every_rank_is_found_on_its_node},
        {"nodes_are_subtrees_only_if_their_sums_give_the_tree",
         nodes_are_subtrees_only_if_their_sums_give_the_tree},
        {"consecutive_ranks_fold_on_their_node", consecutive_ranks_fold_on_their_node},
        {"uneven_nodes_fold_their_ranks", uneven_nodes_fold_their_ranks},
        {"ranks_may_go_round_the_nodes_or_lie_anywhere",
         ranks_may_go_round_the_nodes_or_lie_anywhere},
        {"gathered_values_meet_in_the_order_of_ranks", gathered_values_meet_in_the_order_of_ranks},
        CU_TEST_INFO_NULL,
    };
    return run_suite("placements", tests);
}
