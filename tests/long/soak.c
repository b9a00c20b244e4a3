/* Mixed collectives on overlapping teams and active sets, with random delays and no barriers.
 * TEST_CALLS says how many. */
#include <stdio.h>
#include <stdlib.h>

#include "support/exchanges.h"
#include "support/problem.h"

enum { GROUPS = 9, PROBLEMS = 12, MAX_BYTES = 150000 };

/* Posing a problem takes much longer than solving it, so each group keeps a few. */
static struct {
    struct group group;
    struct problem problems[PROBLEMS];
} pools[GROUPS];

static bool is_active_set(const struct group *group)
{
    return group->team == SHMEM_TEAM_INVALID;
}

static void pose_anew(const struct group *group, struct problem *problem, struct random *choices)
{
    const struct routine *routine = random_routine(choices, is_active_set(group));
    pose(problem, routine, group, ANY_FLAVOUR, random_bits(choices));
}

static void adopt(int index, struct group group)
{
    struct random choices = {random_bits(&agreed)};
    pools[index].group = group;
    for (int i = 0; group.rank >= 0 && i < PROBLEMS; i++)
        pose_anew(&group, &pools[index].problems[i], &choices);
}

static void adopt_team(int index, shmem_team_t team)
{
    shmemx_reduce_mode_t mode = (shmemx_reduce_mode_t)random_below(&agreed, 3);
    if (team == SHMEM_TEAM_INVALID) {
        adopt(index, (struct group){.rank = -1});
        return;
    }
    shmemx_team_set_reduce_mode(team, mode);
    adopt(index, group_of_team(team));
}

enum { FIRST_SPLIT_TEAM = 4 };

static void make_groups(void)
{
    shmem_team_t row, column;
    EXPECT(shmem_team_split_2d(SHMEM_TEAM_WORLD, 3, NULL, 0, &row, NULL, 0, &column) == 0);
    adopt_team(0, SHMEM_TEAM_WORLD);
    adopt_team(1, SHMEM_TEAM_SHARED);
    adopt(2, group_of_active_set(0, 0, n_pes));
    adopt(3, group_of_active_set(my_pe % 2, 1, (n_pes + 1 - my_pe % 2) / 2));
    adopt_team(FIRST_SPLIT_TEAM, row);
    adopt_team(5, column);
    adopt_team(6, strided_team(SHMEM_TEAM_WORLD, n_pes - 1, -1, n_pes));
    adopt_team(7, strided_team(SHMEM_TEAM_WORLD, 1, 1, n_pes - 1));
    adopt_team(8, strided_team(SHMEM_TEAM_WORLD, 0, 1, n_pes - 1));
}

static void destroy_groups(void)
{
    for (int i = FIRST_SPLIT_TEAM; i < GROUPS; i++)
        shmem_team_destroy(pools[i].group.team);
}

/* Member r has the value r + 1, `count` times. */
static void sum_globally(const struct group *group, size_t count)
{
    double values[64], sum;
    count %= LENGTH(values);
    for (size_t i = 0; i < count; i++)
        values[i] = group->rank + 1;
    shmemx_double_global_sum(group->team, &sum, values, count);
    EXPECT(sum == (double)count * group->size * (group->size + 1) / 2);
}

static void call_one_collective(void)
{
    struct random choices = {random_bits(&agreed)};
    size_t index = random_below(&choices, GROUPS);
    const struct group *group = &pools[index].group;
    if (group->rank < 0)
        return;
    if (random_below(&own, 500) == 0)
        sleep_microseconds((long)random_size(&own, 5000));

    size_t bytes = random_size(&choices, random_below(&choices, 10) ? 2000 : MAX_BYTES);
    size_t kind = random_below(&choices, 10);
    if (kind < 2) {
        const struct exchange_family *family =
            random_exchange_family(&choices, is_active_set(group));
        enum pattern pattern = (enum pattern)random_below(&choices, PATTERNS);
        check_exchange(family, pattern, group, bytes / family->element_size / (size_t)n_pes,
                       random_bits(&choices));
    } else if (kind == 2 && !is_active_set(group)) {
        sum_globally(group, bytes);
    } else if (kind == 3 && !is_active_set(group)) {
        EXPECT(shmem_team_sync(group->team) == 0);
    } else {
        struct problem *problem = &pools[index].problems[random_below(&choices, PROBLEMS)];
        enum arrangement arrangement = (enum arrangement)random_below(&choices, ARRANGEMENTS);
        solve(problem, 1 + bytes / problem->routine->element->size, arrangement, 0, &choices);
    }
}

static void touch_buffers(void)
{
    for (enum memory memory = 0; memory < MEMORY_KINDS; memory++)
        for (enum role role = 0; role < ROLES; role++)
            take_buffer(&(struct placement){.memory = {memory, memory}}, role, 1, 4 * MAX_BYTES);
}

/* In KiB, for the whole job. A shared page counts once, however many PEs have touched it. */
static long memory_in_use(void)
{
    shmem_barrier_all();
    long bytes = (long)(process_memory("smaps_rollup", "Pss_Anon") +
                        process_memory("smaps_rollup", "Pss_Shmem"));
    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, &bytes, &bytes, 1);
    return bytes / 1024;
}

/* Fixed buffers take a while to be touched all over. After that, memory must level off. */
static void soak(void)
{
    enum { ERAS = 50, ALLOWED_KIB_PER_PE = 512 };
    const char *text = getenv("TEST_CALLS");
    long calls = text ? strtol(text, NULL, 10) : 100000;
    long settled = 0;
    EXPECT(n_pes >= 2);
    touch_buffers();
    for (int era = 0; era < ERAS; era++) {
        if (era == ERAS / 2)
            settled = memory_in_use();
        make_groups();
        for (long call = 0; call < calls / ERAS; call++)
            call_one_collective();
        destroy_groups();
    }
    long growth = memory_in_use() - settled;
    if (my_pe == 0)
        printf("in the second half, the job grew by %ld KiB from %ld KiB\n", growth, settled);
    EXPECT(growth < ALLOWED_KIB_PER_PE * n_pes);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {CASE(soak), END_OF_CASES};
    return run_cases_with_buffers(argc, argv, (const struct test_case *[]){cases, NULL});
}
