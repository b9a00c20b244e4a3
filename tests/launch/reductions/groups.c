/* Reductions over parts of the job: teams and active sets. */
#include "cases.h"
#include "support/problem.h"

enum { MAX_BYTES = 200000 };

static shmemx_reduce_mode_t any_mode(void)
{
    return (shmemx_reduce_mode_t)random_below(&agreed, 3);
}

/* Every PE calls this, so that `agreed` stays in step. The first sum tells orders apart. */
static void exercise_group(const struct group *group, int calls)
{
    struct random choices = {random_bits(&agreed)};
    if (group->rank < 0)
        return;
    struct problem problem;
    bool is_set = group->team == SHMEM_TEAM_INVALID;
    pose(&problem, routine_named(is_set ? "shmem_double_sum_to_all" : "shmem_double_sum_reduce"),
         group, SPREAD, random_bits(&choices));
    solve(&problem, COLUMNS, ALL_HEAP, 0, &choices);
    for (int i = 0; i < calls; i++) {
        size_t bytes;
        const void *result = solve_at_random(group, MAX_BYTES, random_bits(&choices), &bytes);
        add_to_digest(result, bytes);
    }
}

static void exercise_and_destroy(shmem_team_t team, int calls)
{
    FOR_EACH_MODE (mode) {
        struct group group = {.rank = -1};
        if (team != SHMEM_TEAM_INVALID) {
            shmemx_team_set_reduce_mode(team, mode);
            group = group_of_team(team);
        }
        exercise_group(&group, calls);
    }
    shmem_team_destroy(team);
}

static void strided_and_reversed_teams(void)
{
    exercise_and_destroy(strided_team(SHMEM_TEAM_WORLD, n_pes - 1, -1, n_pes), 4);
    exercise_and_destroy(strided_team(SHMEM_TEAM_WORLD, n_pes - 1, 0, 1), 2);
    for (int stride = 1; stride <= 3 && stride < n_pes; stride++) {
        int size = (n_pes - 2) / stride + 1;
        exercise_and_destroy(strided_team(SHMEM_TEAM_WORLD, 1, stride, size), 2);
        exercise_and_destroy(strided_team(SHMEM_TEAM_WORLD, n_pes - 2, -stride, size), 2);
    }
}

static void rows_and_columns_of_a_reversed_team(void)
{
    shmem_team_t reversed = strided_team(SHMEM_TEAM_WORLD, n_pes - 1, -1, n_pes);
    for (int width = 2; width <= 3; width++) {
        shmem_team_t row, column;
        EXPECT(shmem_team_split_2d(reversed, width, NULL, 0, &row, NULL, 0, &column) == 0);
        exercise_and_destroy(row, 2);
        exercise_and_destroy(column, 2);
    }
    shmem_team_destroy(reversed);
}

/* PEs outside a set run ahead into the next ones that they belong to. */
static void every_active_set(void)
{
    for (int round = 0; round < (thorough ? 3 : 1); round++) {
        world_in_mode((shmemx_reduce_mode_t)((round + 1) % 3));
        for (int log_stride = 0; log_stride == 0 || 1 << (log_stride - 1) < n_pes; log_stride++)
            for (int start = 0; start < n_pes; start++)
                for (int size = 1; start + ((size - 1) << log_stride) < n_pes; size++) {
                    struct group set = group_of_active_set(start, log_stride, size);
                    exercise_group(&set, n_pes <= 8 || thorough);
                }
    }
}

static void disjoint_active_sets_at_once(void)
{
    int half = n_pes / 2;
    FOR_EACH_MODE (mode) {
        world_in_mode(mode);
        struct group halves = my_pe < half ? group_of_active_set(0, 0, half)
                                           : group_of_active_set(half, 0, n_pes - half);
        struct group parities = group_of_active_set(my_pe % 2, 1, (n_pes + 1 - my_pe % 2) / 2);
        exercise_group(&halves, 3);
        exercise_group(&parities, 3);
    }
}

static void back_to_back_with_one_pe_delayed(void)
{
    enum { CALLS = 120 };
    shmemx_team_set_reduce_mode(SHMEM_TEAM_SHARED, any_mode());
    struct group groups[] = {world_in_mode(SHMEMX_REDUCE_ORDERED), group_of_team(SHMEM_TEAM_SHARED),
                             group_of_active_set(0, 0, n_pes)};
    static const char *const names[] = {"shmem_double_sum_reduce", "shmem_long_sum_reduce",
                                        "shmem_float_sum_to_all", "shmem_int_sum_exscan"};
    struct problem problems[LENGTH(names)];
    for (size_t i = 0; i < LENGTH(names); i++)
        pose(&problems[i], routine_named(names[i]), &groups[i % 3], SPREAD, random_bits(&agreed));

    for (int call = 0; call < CALLS; call++) {
        /* One team alone, then two in turn, then any. */
        size_t which = call < CALLS / 3       ? 0
                       : call < 2 * CALLS / 3 ? (size_t)call % 2
                                              : random_below(&agreed, LENGTH(problems));
        if (random_below(&agreed, 3 * (size_t)n_pes) == (size_t)my_pe)
            sleep_microseconds(500);
        solve(&problems[which], 1 + random_size(&agreed, 20000),
              (enum arrangement)random_below(&agreed, ARRANGEMENTS), 0, &agreed);
    }
}

static void the_team_of_the_caller_alone(void)
{
    FOR_EACH_MODE (mode) {
        shmemx_team_set_reduce_mode(SHMEMX_TEAM_SELF, mode);
        struct group self = group_of_team(SHMEMX_TEAM_SELF);
        EXPECT(self.rank == 0 && self.size == 1 && self.mode == mode);
        for (int i = 0; i < 5 + my_pe; i++)
            solve_at_random(&self, MAX_BYTES, random_bits(&own), NULL);
    }
}

static void modes_belong_to_teams(void)
{
    FOR_EACH_MODE (mode) {
        shmemx_reduce_mode_t other = (shmemx_reduce_mode_t)((mode + 1) % 3);
        shmemx_reduce_mode_t shared = shmemx_team_get_reduce_mode(SHMEM_TEAM_SHARED);
        shmemx_reduce_mode_t self = shmemx_team_get_reduce_mode(SHMEMX_TEAM_SELF);
        world_in_mode(mode);
        EXPECT(shmemx_team_get_reduce_mode(SHMEM_TEAM_SHARED) == shared);
        EXPECT(shmemx_team_get_reduce_mode(SHMEMX_TEAM_SELF) == self);

        shmem_team_t child = strided_team(SHMEM_TEAM_WORLD, 0, 1, n_pes);
        shmem_team_t sibling = strided_team(SHMEM_TEAM_WORLD, 0, 1, n_pes);
        EXPECT(shmemx_team_get_reduce_mode(child) == mode);
        EXPECT(shmemx_team_set_reduce_mode(child, other) == 0);
        shmem_team_t row, column;
        EXPECT(shmem_team_split_2d(child, 2, NULL, 0, &row, NULL, 0, &column) == 0);
        EXPECT(shmemx_team_get_reduce_mode(row) == other);
        EXPECT(shmemx_team_get_reduce_mode(column) == other);
        EXPECT(shmemx_team_get_reduce_mode(sibling) == mode);
        EXPECT(shmemx_team_get_reduce_mode(SHMEM_TEAM_WORLD) == mode);

        struct group groups[] = {group_of_team(child), group_of_team(sibling),
                                 group_of_active_set(0, 0, n_pes)};
        for (size_t i = 0; i < LENGTH(groups); i++)
            exercise_group(&groups[i], 0);
        world_in_mode(other);
        EXPECT(shmemx_team_get_reduce_mode(sibling) == mode);

        shmem_team_destroy(row);
        shmem_team_destroy(column);
        shmem_team_destroy(sibling);
        shmem_team_destroy(child);
    }
}

const struct test_case group_cases[] = {
    CASE(strided_and_reversed_teams),
    CASE(rows_and_columns_of_a_reversed_team),
    CASE(every_active_set),
    CASE(disjoint_active_sets_at_once),
    CASE(back_to_back_with_one_pe_delayed),
    CASE(the_team_of_the_caller_alone),
    CASE(modes_belong_to_teams),
    END_OF_CASES,
};
