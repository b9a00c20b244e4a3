/* What grows with the number of teams, active sets and keys, on one node.
 * Usage: growth [CASE...] */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "support/testing.h"

/* This counts the pages of neighbours that the PE has read, too. */
static size_t shared_memory(void)
{
    return process_memory("status", "RssShmem");
}

static void active_sets_hold_no_staging_memory(void)
{
    enum { COUNT = 70000, PAGES_FOR_A_MEMBER = 2 };
    static long sync_array[SHMEM_REDUCE_SYNC_SIZE];
    double *data = allocate(COUNT, sizeof *data);
    shmem_double_sum_to_all(data, data, COUNT, 0, 0, n_pes, NULL, sync_array);
    size_t before = shared_memory(), members_met = 0;
    for (int start = 0; start <= my_pe; start++)
        for (int size = my_pe + 1 - start; start + size <= n_pes; size++) {
            shmem_double_sum_to_all(data, data, COUNT, start, 0, size, NULL, sync_array);
            members_met += (size_t)size;
        }
    /* The first call need not have touched all of each PE's stage. */
    size_t allowed =
        (size_t)n_pes * 512 * KIB + members_met * PAGES_FOR_A_MEMBER * (size_t)getpagesize();
    if (shared_memory() > before + allowed)
        FAIL("active sets hold %zu KiB, not %zu", (shared_memory() - before) / KIB, allowed / KIB);
    free(data);
}

/* The pages stay as they are, but the next use of each takes a fault. */
static void unmap_pages_of_teams(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    EXPECT(maps);
    int found = 0;
    for (char line[1024], *rest; fgets(line, sizeof line, maps);) {
        uintptr_t start = strtoull(line, &rest, 16), end = strtoull(rest + 1, NULL, 16);
        if (strstr(line, "reproshmem-own"))
            found +=
                madvise((void *)start, end - start, MADV_DONTNEED) == 0; // NOLINT(*-int-to-ptr)
    }
    fclose(maps);
    EXPECT(found == n_pes);
}

static long page_faults(void)
{
    struct rusage usage;
    EXPECT(getrusage(RUSAGE_THREAD, &usage) == 0);
    return usage.ru_minflt;
}

/* The others are early, so they search the late PE's teams in vain. */
static void a_new_team_does_not_look_at_the_others(void)
{
    enum { TEAMS = 2000 };
    static shmem_team_t teams[TEAMS];
    for (int i = 0; i < TEAMS; i++)
        teams[i] = strided_team(SHMEM_TEAM_WORLD, 0, 1, n_pes);
    for (int i = 1; i < TEAMS; i++)
        shmem_team_sync(teams[i]);
    unmap_pages_of_teams();
    if (my_pe == 0)
        sleep_microseconds(50000);
    long before = page_faults();
    shmem_team_sync(teams[0]);
    if (page_faults() - before > 100)
        FAIL("the first call on a team took %ld page faults", page_faults() - before);
    for (int i = 0; i < TEAMS; i++)
        shmem_team_destroy(teams[i]);
}

/* Lets the address space grow by so much from now on. Returns the limit that was. */
static struct rlimit allow_only(size_t bytes)
{
    struct rlimit old;
    EXPECT(getrlimit(RLIMIT_AS, &old) == 0);
    struct rlimit limit = {process_memory("status", "VmSize") + bytes, old.rlim_max};
    EXPECT(setrlimit(RLIMIT_AS, &limit) == 0);
    return old;
}

/* With few values for each key, and with enough that a sort is not the first choice. The sizes are
 * such that a greedy request cannot be met from another thread's arena. */
static void sums_by_key_take_the_size_of_the_values(void)
{
    enum { COUNT = 4000000, MOST_KEYS = COUNT / 17, SLACK = 6 * MIB };
    if (my_pe != 0)
        return;
    int32_t *keys = allocate(COUNT, sizeof *keys);
    double *values = allocate(COUNT, sizeof *values), *sums = allocate(MOST_KEYS, sizeof *sums);
    values[0] = 1;
    for (size_t nkeys = MOST_KEYS; nkeys >= MOST_KEYS / 2; nkeys /= 2) {
        for (uint32_t i = 0; i < COUNT; i++)
            keys[i] = (int32_t)(i % (uint32_t)nkeys);
        for (shmemx_reduce_mode_t mode = SHMEMX_REDUCE_ORDERED; mode <= SHMEMX_REDUCE_EXACT;
             mode++) {
            shmemx_team_set_reduce_mode(SHMEMX_TEAM_SELF, mode);
            struct rlimit old = allow_only(COUNT * sizeof *values + nkeys * sizeof(size_t) + SLACK);
            shmemx_sum_by_key(SHMEMX_TEAM_SELF, sums, nkeys, keys, values, COUNT);
            EXPECT(setrlimit(RLIMIT_AS, &old) == 0 && sums[0] == 1);
        }
    }
    free(sums);
    free(values);
    free(keys);
}

/* Sanitizers end a program whose allocation fails, unless they are told otherwise. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "allocator_may_return_null=1";
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void a_plan_without_memory_is_refused(void)
{
    shmemx_key_plan_t plan = (shmemx_key_plan_t)&plan;
    struct rlimit old = allow_only(100 * MIB);
    int status = shmemx_key_plan_create(&plan, INT32_MAX, (int32_t[]){1, 0}, 2);
    EXPECT(setrlimit(RLIMIT_AS, &old) == 0);
    EXPECT(status != 0 && plan == SHMEMX_KEY_PLAN_INVALID);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(active_sets_hold_no_staging_memory),
        CASE(a_new_team_does_not_look_at_the_others),
        CASE(sums_by_key_take_the_size_of_the_values),
        CASE(a_plan_without_memory_is_refused),
        END_OF_CASES,
    };
    return run_cases(argc, argv, SHMEM_THREAD_SINGLE, (const struct test_case *[]){cases, NULL});
}
