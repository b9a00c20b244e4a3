/* What is chosen by default, on both sides of each threshold, and that nothing forced is invalid.
 */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/parse.h"
#include "coll/tuning.h"
#include "cunit_tap.h"

static struct shape shape_of(int nodes, int members, bool goes_round)
{
    const int size = nodes * members;
    int *node_of_rank = shmemi_allocate((size_t)size, sizeof(int));
    for (int rank = 0; rank < size; rank++)
        node_of_rank[rank] = goes_round ? rank % nodes : rank / members;
    struct placement placement = shmemi_placement_make(node_of_rank, size, 0, nodes);
    shmemi_placement_free(&placement);
    free(node_of_rank);
    return placement.shape;
}

static struct request request_in(enum reduce_mode mode, enum pattern pattern, size_t bytes)
{
    return (struct request){.pattern = pattern,
                            .bytes = bytes,
                            .type = TYPE_DOUBLE,
                            .order = mode == MODE_FAST ? ANY_ORDER : TREE_ORDER,
                            .is_exact = mode == MODE_EXACT};
}

// clang-format off
static const struct {
    int nodes, members;
    enum pattern pattern;
    enum reduce_mode mode;
    size_t bytes;
    enum algorithm structure, on_node, between_nodes, conversion;
} defaults[] = {
    {1,    2,  ALLREDUCE, MODE_FAST,    8192,    0, BUTTERFLY, 0, 0},
    {1,    2,  ALLREDUCE, MODE_FAST,    8200,    0, DIRECT, 0, 0},
    {1,    2,  ALLREDUCE, MODE_FAST,    32768,   0, DIRECT, 0, 0},
    {1,    2,  ALLREDUCE, MODE_FAST,    32776,   0, REDUCE_SCATTER, 0, 0},
    {1,    8,  ALLREDUCE, MODE_ORDERED, 4680,    0, BUTTERFLY, 0, 0},
    {1,    8,  ALLREDUCE, MODE_ORDERED, 4688,    0, REDUCE_SCATTER, 0, 0},
    {1,    96, ALLREDUCE, MODE_ORDERED, 2336,    0, BUTTERFLY, 0, 0},
    {1,    96, ALLREDUCE, MODE_ORDERED, 2344,    0, REDUCE_SCATTER, 0, 0},
    {1,    8,  ALLREDUCE, MODE_EXACT,   8,       0, BUTTERFLY, 0, 0},
    {1,    9,  ALLREDUCE, MODE_EXACT,   8,       0, DIRECT, 0, 0},
    {1,    16, ALLREDUCE, MODE_EXACT,   1024,    0, DIRECT, 0, 0},
    {1,    16, ALLREDUCE, MODE_EXACT,   1032,    0, REDUCE_SCATTER, 0, 0},
    {1,    17, ALLREDUCE, MODE_EXACT,   248,     0, BUTTERFLY, 0, ESTIMATES},
    {1,    17, ALLREDUCE, MODE_EXACT,   256,     0, REDUCE_SCATTER, 0, 0},
    {2,    1,  ALLREDUCE, MODE_EXACT,   1048568, HIERARCHICAL, 0, RECURSIVE_DOUBLING, 0},
    {2,    1,  ALLREDUCE, MODE_FAST,    1048576, HIERARCHICAL, 0, RECURSIVE_HALVING, 0},
    {3,    48, ALLREDUCE, MODE_FAST,    32760,   HIERARCHICAL, REDUCE_SCATTER, RECURSIVE_DOUBLING, 0},
    {3,    48, ALLREDUCE, MODE_FAST,    32768,   HIERARCHICAL, REDUCE_SCATTER, RECURSIVE_HALVING, 0},
    {1024, 64, ALLREDUCE, MODE_ORDERED, 8,       HIERARCHICAL, BUTTERFLY, RECURSIVE_DOUBLING, 0},
    {2,    3,  ALLREDUCE, MODE_ORDERED, 65536,   SUBTREES, DIRECT, RECURSIVE_DOUBLING, 0},
    {100,  48, ALLREDUCE, MODE_ORDERED, 696,     SUBTREES, DIRECT, RECURSIVE_DOUBLING, 0},
    {100,  48, ALLREDUCE, MODE_ORDERED, 704,     SUBTREES, REDUCE_SCATTER, RECURSIVE_DOUBLING, 0},
    {100,  48, ALLREDUCE, MODE_ORDERED, 16384,   SUBTREES, REDUCE_SCATTER, RECURSIVE_HALVING, 0},
    {2,    8,  ALLREDUCE, MODE_EXACT,   1 << 20, GATHER, DIRECT, RECURSIVE_HALVING, 0},
    {4,    8,  ALLREDUCE, MODE_EXACT,   1 << 20, GATHER, DIRECT, RECURSIVE_HALVING, 0},
    {5,    8,  ALLREDUCE, MODE_EXACT,   1 << 20, HIERARCHICAL, REDUCE_SCATTER, RECURSIVE_HALVING, ESTIMATES},
    {2,    64, ALLREDUCE, MODE_EXACT,   256,     GATHER, DIRECT, RECURSIVE_DOUBLING, 0},
    {2,    64, ALLREDUCE, MODE_EXACT,   264,     HIERARCHICAL, BUTTERFLY, RECURSIVE_DOUBLING, ESTIMATES},
    {1024, 64, ALLREDUCE, MODE_EXACT,   8,       HIERARCHICAL, BUTTERFLY, RECURSIVE_DOUBLING, ESTIMATES},
    {4096, 1,  ALLREDUCE, MODE_EXACT,   16,      HIERARCHICAL, 0, RECURSIVE_DOUBLING, ESTIMATES},
    {4096, 1,  ALLREDUCE, MODE_EXACT,   1 << 18, GATHER, 0, RECURSIVE_HALVING, 0},
    {1,    8,  SCAN,      MODE_EXACT,   8,       0, BUTTERFLY, 0, 0},
    {1,    9,  SCAN,      MODE_EXACT,   1 << 20, 0, BUTTERFLY, 0, FIXED_POINT},
    {9,    1,  SCAN,      MODE_ORDERED, 8,       FLAT, 0, RECURSIVE_DOUBLING, 0},
    {9,    56, SCAN,      MODE_EXACT,   8,       SUBTREES, DIRECT, RECURSIVE_DOUBLING, FIXED_POINT},
    {9,    2,  BROADCAST, MODE_FAST,    8192,    HIERARCHICAL, DIRECT, FOUR_ARY_TREE, 0},
    {9,    2,  BROADCAST, MODE_FAST,    8193,    HIERARCHICAL, DIRECT, BINARY_TREE, 0},
    {4,    1,  ALLTOALL,  MODE_FAST,    8,       FLAT, 0, PAIRWISE, 0},
    {5,    1,  ALLTOALL,  MODE_FAST,    256,     HIERARCHICAL, 0, BRUCK, 0},
    {5,    2,  ALLTOALL,  MODE_FAST,    64,      HIERARCHICAL, DIRECT, BRUCK, 0},
    {5,    2,  ALLTOALL,  MODE_FAST,    65,      HIERARCHICAL, DIRECT, PAIRWISE, 0},
    {5,    2,  ALLTOALL,  MODE_FAST,    256,     HIERARCHICAL, DIRECT, PAIRWISE, 0},
    {5,    2,  ALLTOALL,  MODE_FAST,    257,     FLAT, DIRECT, PAIRWISE, 0},
    {64,   96, ALLTOALL,  MODE_FAST,    10,      HIERARCHICAL, DIRECT, PAIRWISE, 0},
    {64,   96, ALLTOALL,  MODE_FAST,    11,      FLAT, DIRECT, PAIRWISE, 0},
    {4096, 4,  ALLTOALL,  MODE_FAST,    256,     FLAT, DIRECT, PAIRWISE, 0},
    {262145, 1, ALLTOALL, MODE_FAST,    1,       FLAT, 0, PAIRWISE, 0},
    {4096, 96, ALLTOALL,  MODE_FAST,    8,       FLAT, DIRECT, PAIRWISE, 0},
};
// clang-format on

static void defaults_are_as_the_manual_says(void)
{
    for (size_t i = 0; i < sizeof defaults / sizeof *defaults; i++) {
        struct shape shape = shape_of(defaults[i].nodes, defaults[i].members, false);
        struct choice choice = choose_algorithms(
            &shape, request_in(defaults[i].mode, defaults[i].pattern, defaults[i].bytes),
            NO_ALGORITHM);
        bool is_expected = choice.structure == defaults[i].structure &&
                           choice.on_node == defaults[i].on_node &&
                           choice.between_nodes == defaults[i].between_nodes &&
                           choice.conversion == defaults[i].conversion;
        if (!is_expected)
            printf("# row %zu: %s, %s, %s\n", i, shmemi_algorithm_name(choice.structure),
                   shmemi_algorithm_name(choice.on_node),
                   shmemi_algorithm_name(choice.between_nodes));
        CU_ASSERT(is_expected);
    }
}

static bool is_valid(const struct shape *shape, struct request request, struct choice choice)
{
    const bool has_rows = choice.structure == SUBTREES || choice.structure == GATHER;
    if ((has_rows && choice.on_node == BUTTERFLY) || (choice.conversion && !request.is_exact))
        return false;
    if (choice.structure == FLAT && shape->most_members > 1)
        return false;
    if (choice.conversion)
        return choice.conversion == FIXED_POINT || request.pattern == ALLREDUCE;
    if (request.is_exact && shape->size > 2)
        return shape->nodes > 1 ? choice.structure == GATHER
                                : choice.on_node != BUTTERFLY || shape->size <= 8;
    return request.order == ANY_ORDER || choice.structure != HIERARCHICAL ||
           shape->nodes_are_subtrees;
}

static void check_every_request(const struct shape *shape)
{
    int invalid = 0;
    for (int forced = 0; forced < ALGORITHM_COUNT; forced++)
        for (size_t bytes = 8; bytes <= (size_t)1 << 47; bytes *= 4)
            for (int kind = 0; kind < 6; kind++) {
                struct request request =
                    request_in((enum reduce_mode)(kind / 2), kind % 2 ? SCAN : ALLREDUCE, bytes);
                invalid += !is_valid(shape, request, choose_algorithms(shape, request, forced));
            }
    CU_ASSERT_EQUAL(invalid, 0);
}

static void nothing_forced_can_change_a_bit(void)
{
    static const int members[] = {1, 2, 3, 8, 9, 48, 64};
    for (int nodes = 1; nodes <= 70; nodes += 1 + nodes / 4)
        for (size_t i = nodes == 1; i < sizeof members / sizeof *members; i++)
            for (int goes_round = 0; goes_round < 2; goes_round++) {
                struct shape shape = shape_of(nodes, members[i], goes_round);
                check_every_request(&shape);
            }
}

static void rows_that_would_not_fit_a_stage_are_read_directly(void)
{
    struct shape shape = shape_of(2, 300, true);
    struct request request = {
        .pattern = ALLREDUCE, .bytes = MIB, .type = TYPE_BUNDLE, .order = RANK_ORDER};
    CU_ASSERT_EQUAL(choose_algorithms(&shape, request, REDUCE_SCATTER).on_node, DIRECT);
    request.type = TYPE_DOUBLE;
    CU_ASSERT_EQUAL(choose_algorithms(&shape, request, REDUCE_SCATTER).on_node, REDUCE_SCATTER);
}

static void the_variable_takes_every_name_and_no_other(void)
{
    const char *choices = "";
#define VARIABLE(name, kind, scope, has_old_name, values, ...) \
    choices = strcmp(#name, "ALGORITHM") == 0 ? (values) : choices;
#include "base/variables.def"
    int words = 1;
    for (const char *at = choices; *at; at++)
        words += *at == ' ';
    CU_ASSERT_EQUAL(words, ALGORITHM_COUNT);
    for (int algorithm = 0; algorithm < ALGORITHM_COUNT; algorithm++) {
        uint64_t index;
        CU_ASSERT(shmemi_parse_choice(shmemi_algorithm_name(algorithm), choices, &index));
    }
}

/* Returns whether the process survives an exact sum of three terms that is folded after some. */
static bool survives_folding(int terms)
{
    pid_t child = fork();
    if (child == 0) {
        const struct team team = {.members = {.size = 3}, .mode = MODE_EXACT};
        double value = 1;
        struct reduction sum = reduction_on(&team, &value, &value, 1, TYPE_DOUBLE, OP_SUM);
        fold_sources(&shmemi_host_engine, &sum, &value, (const void *[]){&value, &value, &value},
                     terms, 1);
        _exit(0);
    }
    int status = 0;
    CU_ASSERT_EQUAL(waitpid(child, &status, 0), child);
    return status == 0;
}

static void an_exact_sum_is_never_rounded_in_part(void)
{
    CU_ASSERT_TRUE(survives_folding(3));
    CU_ASSERT_FALSE(survives_folding(2));
}

int main(void)
{
    CU_TestInfo tests[] = {
        {"defaults_are_as_the_manual_says", defaults_are_as_the_manual_says},
        {"nothing_forced_can_change_a_bit", nothing_forced_can_change_a_bit},
        {"rows_that_would_not_fit_a_stage_are_read_directly",
         rows_that_would_not_fit_a_stage_are_read_directly},
        {"the_variable_takes_every_name_and_no_other", the_variable_takes_every_name_and_no_other},
        {"an_exact_sum_is_never_rounded_in_part", an_exact_sum_is_never_rounded_in_part},
        CU_TEST_INFO_NULL,
    };
    return run_suite("choices", tests);
}
