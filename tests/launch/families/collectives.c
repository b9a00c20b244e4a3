/* Broadcast, collect, fcollect, alltoall and alltoalls, with no barriers between calls. */
#include <stdlib.h>

#include "cases.h"
#include "support/exchanges.h"

static struct group everyone(const struct exchange_family *family)
{
    return family->for_active_set ? group_of_active_set(0, 0, n_pes)
                                  : group_of_team(SHMEM_TEAM_WORLD);
}

static void every_data_collective(void)
{
    for (size_t i = 0; i < exchange_family_count; i++) {
        const struct exchange_family *family = &exchange_families[i];
        struct group group = everyone(family);
        for (enum pattern pattern = 0; pattern < PATTERNS; pattern++) {
            check_exchange(family, pattern, &group, 1 + random_size(&agreed, 300),
                           random_bits(&agreed));
            if (i < 3)
                check_exchange(family, pattern, &group, 0, random_bits(&agreed));
        }
    }
}

static void data_collectives_around_powers_of_two(void)
{
    const struct exchange_family *bytes_family = &exchange_families[0];
    struct group world = everyone(bytes_family);
    for (enum pattern pattern = 0; pattern < PATTERNS; pattern++) {
        size_t limit = pattern == BROADCAST ? 4 << 20 : (2 << 20) / (size_t)n_pes;
        if (pattern == ALLTOALLS && !thorough)
            limit /= 8;
        for (size_t bytes = 2; bytes <= limit; bytes *= 2) {
            size_t sample = bytes - 1 + random_below(&agreed, 3);
            for (size_t count = bytes - 1; count <= bytes + 1; count++)
                if (thorough || bytes <= 16 << 10 || count == sample)
                    check_exchange(bytes_family, pattern, &world, count, random_bits(&agreed));
        }
    }
}

/* Few calls that reach from one byte to several pieces, for a forced algorithm or many PEs. */
static void data_collectives_of_every_length(void)
{
    const struct exchange_family *bytes_family = &exchange_families[0];
    struct group world = everyone(bytes_family);
    for (enum pattern pattern = 0; pattern < PATTERNS; pattern++)
        for (size_t bytes = 1500000 / (size_t)(pattern == BROADCAST ? 1 : n_pes); bytes > 0;
             bytes /= 6)
            check_exchange(bytes_family, pattern, &world, bytes, random_bits(&agreed));
}

static void exchange_in_each_pattern(const struct group *group)
{
    struct random choices = {random_bits(&agreed)};
    for (enum pattern pattern = 0; group->rank >= 0 && pattern < PATTERNS; pattern++) {
        const struct exchange_family *family =
            random_exchange_family(&choices, group->team == SHMEM_TEAM_INVALID);
        size_t count = random_size(&choices, 3000);
        check_exchange(family, pattern, group, count, random_bits(&choices));
    }
}

static void data_collectives_on_teams(void)
{
    shmem_team_t teams[5] = {SHMEM_TEAM_SHARED, SHMEMX_TEAM_SELF,
                             strided_team(SHMEM_TEAM_WORLD, n_pes - 1, -1, n_pes)};
    EXPECT(shmem_team_split_2d(teams[2], 2, NULL, 0, &teams[3], NULL, 0, &teams[4]) == 0);
    for (size_t i = 0; i < 4 * LENGTH(teams); i++) {
        struct group group = group_of_team(teams[i % LENGTH(teams)]);
        if (random_below(&agreed, (size_t)n_pes) == (size_t)my_pe)
            sleep_microseconds(500);
        exchange_in_each_pattern(&group);
    }
    for (size_t i = 2; i < LENGTH(teams); i++)
        shmem_team_destroy(teams[i]);
}

static void data_collectives_on_active_sets(void)
{
    for (int log_stride = 0; log_stride < 3; log_stride++)
        for (int start = 0; start < n_pes; start++) {
            size_t room = (size_t)(n_pes - 1 - start) >> log_stride;
            struct group set = group_of_active_set(start, log_stride,
                                                   (int)(1 + room - random_size(&agreed, room)));
            exchange_in_each_pattern(&set);
        }
}

/* A root need not wait for anyone, so it may get ahead of a slow member, but not without limit. */
static void broadcasts_from_a_root_that_runs_ahead(void)
{
    static long calls_done;
    for (long call = 0; call < 300; call++) {
        int root = call < 200 ? 0 : (int)(call % n_pes);
        long value = my_pe == root ? call : -1;
        if (my_pe == n_pes - 1 && call % 100 == 0) {
            sleep_microseconds(5000);
            EXPECT(shmem_long_atomic_fetch(&calls_done, 0) <= call + 64);
        }
        shmem_long_atomic_set(&calls_done, call, my_pe);
        EXPECT(shmem_broadcast(SHMEM_TEAM_WORLD, &value, &value, 1, root) == 0);
        EXPECT(value == call);
    }
}

/* The root's copy of a private buffer is in memory that all of its teams use. */
static void a_root_moves_on_while_others_still_read(void)
{
    enum { COUNT = 30000, CALLS = 60 };
    long *data = allocate(COUNT, sizeof *data);
    shmem_team_t other = strided_team(SHMEM_TEAM_WORLD, 0, 1, n_pes);
    for (long call = 0; call < CALLS; call++) {
        for (long i = 0; i < COUNT && my_pe == 0; i++)
            data[i] = call + i;
        shmem_long_broadcast(call % 3 ? SHMEM_TEAM_WORLD : other, data, data, COUNT, 0);
        for (long i = 0; i < COUNT && my_pe != 0; i++)
            EXPECT(data[i] == call + i);
        if (call % 6 == 3) {
            shmem_team_destroy(other);
            other = strided_team(SHMEM_TEAM_WORLD, 0, 1, n_pes);
        }
    }
    shmem_team_destroy(other);
    free(data);
}

const struct test_case collective_cases[] = {
    CASE(every_data_collective),
    CASE(data_collectives_around_powers_of_two),
    CASE(data_collectives_of_every_length),
    CASE(data_collectives_on_teams),
    CASE(data_collectives_on_active_sets),
    CASE(broadcasts_from_a_root_that_runs_ahead),
    CASE(a_root_moves_on_while_others_still_read),
    END_OF_CASES,
};
