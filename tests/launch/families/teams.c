/* Teams, contexts, and the queries about who can reach whom. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cases.h"

/* `team` must be the world's PEs start, start + stride, ..., or invalid on other PEs. */
static void expect_members(shmem_team_t team, int start, int stride, int size)
{
    int my_rank = -1;
    for (int rank = 0; rank < size; rank++)
        if (start + rank * stride == my_pe)
            my_rank = rank;
    EXPECT(shmem_team_my_pe(team) == my_rank);
    EXPECT((team == SHMEM_TEAM_INVALID) == (my_rank < 0));
    if (my_rank < 0)
        return;

    EXPECT(shmem_team_n_pes(team) == size);
    int *members = allocate((size_t)size, sizeof *members);
    EXPECT(shmem_int_fcollect(team, members, &my_pe, 1) == 0);
    for (int rank = 0; rank < size; rank++) {
        EXPECT(members[rank] == start + rank * stride);
        EXPECT(shmem_team_translate_pe(team, rank, SHMEM_TEAM_WORLD) == members[rank]);
        EXPECT(shmem_team_translate_pe(SHMEM_TEAM_WORLD, members[rank], team) == rank);
    }
    int outsiders = 0;
    for (int pe = 0; pe < n_pes; pe++)
        outsiders += shmem_team_translate_pe(SHMEM_TEAM_WORLD, pe, team) == -1;
    EXPECT(outsiders == n_pes - size);
    free(members);
}

static void strided_splits(void)
{
    for (int start = 0; start < n_pes; start++)
        for (int stride = -3; stride <= 3; stride++) {
            int room = stride > 0 ? (n_pes - 1 - start) / stride : stride ? start / -stride : 0;
            int size = 1 + room - (int)random_size(&agreed, (size_t)room);
            shmem_team_t team = strided_team(SHMEM_TEAM_WORLD, start, stride, size);
            expect_members(team, start, stride, size);
            if (team != SHMEM_TEAM_INVALID) {
                shmem_team_t child = strided_team(team, size - 1, -2, (size + 1) / 2);
                shmem_team_destroy(team); /* a child outlives its parent */
                expect_members(child, start + (size - 1) * stride, -2 * stride, (size + 1) / 2);
                shmem_team_destroy(child);
            }
        }
}

static void two_dimensional_splits(void)
{
    for (int xrange = 1; xrange <= n_pes + 1; xrange++) {
        shmem_team_t row, column;
        EXPECT(shmem_team_split_2d(SHMEM_TEAM_WORLD, xrange, NULL, 0, &row, NULL, 0, &column) == 0);
        int x = my_pe % xrange;
        int left = n_pes - (my_pe - x);
        expect_members(row, my_pe - x, 1, left < xrange ? left : xrange);
        expect_members(column, x, xrange, (n_pes - x + xrange - 1) / xrange);
        shmem_team_destroy(row);
        shmem_team_destroy(column);
    }
}

static void invalid_requests_fail_by_their_result(void)
{
    const int triples[][3] = {{n_pes, 1, 1}, {-1, 1, 1}, {0, 1, n_pes + 1}, {0, 1, 0},
                              {0, -1, 2},    {0, 1, -1}, {0, 1 << 30, 5}};
    shmem_team_t team, other;
    for (size_t i = 0; i < LENGTH(triples); i++) {
        team = SHMEM_TEAM_WORLD;
        EXPECT(shmem_team_split_strided(SHMEM_TEAM_WORLD, triples[i][0], triples[i][1],
                                        triples[i][2], NULL, 0, &team) != 0);
        EXPECT(team == SHMEM_TEAM_INVALID);
    }
    team = SHMEM_TEAM_WORLD;
    EXPECT(shmem_team_split_strided(SHMEM_TEAM_INVALID, 0, 1, 1, NULL, 0, &team) != 0);
    EXPECT(team == SHMEM_TEAM_INVALID);
    team = other = SHMEM_TEAM_WORLD;
    EXPECT(shmem_team_split_2d(SHMEM_TEAM_INVALID, 1, NULL, 0, &team, NULL, 0, &other) != 0);
    EXPECT(team == SHMEM_TEAM_INVALID && other == SHMEM_TEAM_INVALID);

    shmem_team_config_t config;
    EXPECT(shmem_team_n_pes(SHMEM_TEAM_INVALID) == -1);
    EXPECT(shmem_team_get_config(SHMEM_TEAM_INVALID, SHMEM_TEAM_NUM_CONTEXTS, &config) != 0);
    EXPECT(shmem_team_translate_pe(SHMEM_TEAM_INVALID, 0, SHMEM_TEAM_WORLD) == -1);
    EXPECT(shmem_team_translate_pe(SHMEM_TEAM_WORLD, 0, SHMEM_TEAM_INVALID) == -1);
    EXPECT(shmem_team_translate_pe(SHMEM_TEAM_WORLD, n_pes, SHMEM_TEAM_WORLD) == -1);
    EXPECT(shmem_team_ptr(SHMEM_TEAM_INVALID, &my_pe, 0) == NULL);

    shmem_ctx_t ctx = SHMEM_CTX_DEFAULT;
    EXPECT(shmem_team_create_ctx(SHMEM_TEAM_INVALID, 0, &ctx) != 0 && ctx == SHMEM_CTX_INVALID);
    team = SHMEM_TEAM_WORLD;
    EXPECT(shmem_ctx_get_team(SHMEM_CTX_INVALID, &team) != 0 && team == SHMEM_TEAM_INVALID);
    shmem_ctx_fence(SHMEM_CTX_INVALID);
    shmem_ctx_quiet(SHMEM_CTX_INVALID);
    shmem_ctx_session_start(SHMEM_CTX_INVALID, 0, NULL, 0);
    shmem_ctx_session_stop(SHMEM_CTX_INVALID);
    shmem_ctx_destroy(SHMEM_CTX_INVALID);
    shmem_team_destroy(SHMEM_TEAM_INVALID);
}

static void teams_keep_their_configuration(void)
{
    shmem_team_config_t config = {.num_contexts = 3}, found = {.num_contexts = -1};
    shmem_team_t row, column;
    EXPECT(shmem_team_split_2d(SHMEM_TEAM_WORLD, 2, &config, SHMEM_TEAM_NUM_CONTEXTS, &row, &config,
                               0, &column) == 0);
    EXPECT(shmem_team_get_config(row, 0, &found) == 0 && found.num_contexts == -1);
    EXPECT(shmem_team_get_config(row, 0, NULL) == 0);
    EXPECT(shmem_team_get_config(row, SHMEM_TEAM_NUM_CONTEXTS, &found) == 0);
    EXPECT(found.num_contexts == 3);
    EXPECT(shmem_team_get_config(column, SHMEM_TEAM_NUM_CONTEXTS, &found) == 0);
    EXPECT(found.num_contexts == 0);
    shmem_team_destroy(row);
    shmem_team_destroy(column);
}

static void hundreds_of_teams_at_once(void)
{
    enum { TEAMS = 300 };
    shmem_team_t teams[TEAMS];
    for (int i = 0; i < TEAMS; i++) /* PEs end up in different numbers of teams */
        teams[i] = strided_team(SHMEM_TEAM_WORLD, i % n_pes, 1, n_pes - i % n_pes);
    for (int i = TEAMS - 1; i >= 0; i -= 7)
        expect_members(teams[i], i % n_pes, 1, n_pes - i % n_pes);
    for (int i = 0; i < TEAMS; i++)
        shmem_team_destroy(teams[i * 7 % TEAMS]);
}

static void contexts_number_pes_by_their_team(void)
{
    static int received, signalled;
    static uint64_t signal;
    shmem_team_t reversed = strided_team(SHMEM_TEAM_WORLD, n_pes - 1, -1, n_pes);
    int rank = shmem_team_my_pe(reversed);
    int target = (rank + 1) % n_pes; /* previous_pe */
    for (long bits = 0; bits < 8; bits++) {
        long options = (bits & 1 ? SHMEM_CTX_SERIALIZED : 0) | (bits & 2 ? SHMEM_CTX_PRIVATE : 0) |
                       (bits & 4 ? SHMEM_CTX_NOSTORE : 0);
        shmem_ctx_t ctx;
        shmem_team_t team;
        EXPECT(shmem_team_create_ctx(reversed, options, &ctx) == 0);
        EXPECT(shmem_ctx_get_team(ctx, &team) == 0 && team == reversed);
        EXPECT(shmem_ctx_int_g(ctx, &my_pe, target) == previous_pe);
        EXPECT(shmem_ctx_int_atomic_fetch(ctx, &my_pe, target) == previous_pe);
        if (options & SHMEM_CTX_NOSTORE) {
            shmem_ctx_destroy(ctx);
            continue;
        }
        shmem_ctx_session_start(ctx, SHMEM_CTX_SESSION_BATCH, &(shmem_ctx_session_config_t){2},
                                SHMEM_CTX_SESSION_TOTAL_OPS);
        shmem_ctx_int_put_signal(ctx, &signalled, &my_pe, 1, &signal, 1, SHMEM_SIGNAL_ADD, target);
        shmem_ctx_pe_quiet(ctx, &target, 1);
        shmem_ctx_int_p(ctx, &received, my_pe + (int)bits, target);
        shmem_ctx_session_stop(ctx);
        shmem_ctx_destroy(ctx); /* completes the put */
        shmem_team_sync(reversed);
        EXPECT(received == next_pe + bits && signalled == next_pe);
        shmem_team_sync(reversed);
    }
    shmem_team_destroy(reversed);
}

static void a_thousand_contexts_at_once(void)
{
    enum { CONTEXTS = 1000 };
    static long total;
    shmem_ctx_t contexts[CONTEXTS];
    shmem_team_t team;
    for (int i = 0; i < CONTEXTS; i++)
        EXPECT(shmem_ctx_create(0, &contexts[i]) == 0);
    for (int i = 0; i < CONTEXTS; i += 10)
        shmem_ctx_long_atomic_inc(contexts[i], &total, next_pe);
    EXPECT(shmem_ctx_get_team(contexts[0], &team) == 0 && team == SHMEM_TEAM_WORLD);
    EXPECT(shmem_ctx_get_team(SHMEM_CTX_DEFAULT, &team) == 0 && team == SHMEM_TEAM_WORLD);
    for (int i = 0; i < CONTEXTS; i++)
        shmem_ctx_destroy(contexts[i]);
    shmem_sync_all();
    EXPECT(total == CONTEXTS / 10);
}

static void pointers_reach_exactly_the_shared_team(void)
{
    static char host[256];
    EXPECT(gethostname(host, sizeof host - 1) == 0);
    int *on_heap = allocate_symmetric(1, sizeof *on_heap);
    *on_heap = my_pe;
    shmem_team_t reversed = strided_team(SHMEM_TEAM_WORLD, n_pes - 1, -1, n_pes);
    shmem_barrier_all();

    int neighbours = 0;
    for (int pe = 0; pe < n_pes; pe++) {
        char its_host[sizeof host];
        shmem_getmem(its_host, host, sizeof host, pe);
        bool is_near = pe == my_pe || (!strcmp(host, its_host) && !getenv("SHMEM_TRANSPORT"));
        int rank = shmem_team_translate_pe(SHMEM_TEAM_WORLD, pe, SHMEM_TEAM_SHARED);
        EXPECT(rank == (is_near ? neighbours++ : -1));
        const int *objects[] = {&my_pe, on_heap};
        for (size_t i = 0; i < LENGTH(objects); i++) {
            const int *direct = shmem_ptr(objects[i], pe);
            EXPECT(is_near ? direct && *direct == pe : !direct);
            EXPECT(shmem_team_ptr(reversed, objects[i], n_pes - 1 - pe) == direct);
            EXPECT(shmem_addr_accessible(objects[i], pe) == 1);
        }
        EXPECT(shmem_pe_accessible(pe) == 1);
        EXPECT(shmem_addr_accessible(its_host, pe) == 0);
    }
    EXPECT(shmem_team_n_pes(SHMEM_TEAM_SHARED) == neighbours);
    EXPECT(shmem_ptr(on_heap, my_pe) == on_heap && shmem_ptr(&neighbours, next_pe) == NULL);
    EXPECT(!shmem_pe_accessible(-1) && !shmem_pe_accessible(n_pes));
    EXPECT(!shmem_addr_accessible(on_heap, n_pes) && !shmem_ptr(on_heap, n_pes));
    shmem_team_destroy(reversed);
    shmem_free(on_heap);
}

static void the_library_describes_itself(void)
{
    int major, minor, initialized, level = -1;
    char name[SHMEM_MAX_NAME_LEN];
    shmem_info_get_version(&major, &minor);
    shmem_info_get_name(name);
    shmem_query_initialized(&initialized);
    shmem_query_thread(&level);
    EXPECT(major == 1 && minor == 6 && strcmp(name, SHMEM_VENDOR_STRING) == 0);
    EXPECT(initialized && level >= SHMEM_THREAD_SINGLE && level <= SHMEM_THREAD_MULTIPLE);
}

static void a_split_that_fails_on_one_pe_fails_on_all(void)
{
    shmem_team_t team = SHMEM_TEAM_WORLD;
    long mask = my_pe == n_pes - 1 ? SHMEM_TEAM_NUM_CONTEXTS : 0; /* wrong without a config */
    EXPECT(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, n_pes, NULL, mask, &team) != 0);
    EXPECT(team == SHMEM_TEAM_INVALID);
}

static void an_unknown_thread_level_is_refused(void)
{
    int provided = -1;
    EXPECT(shmem_init_thread(SHMEM_THREAD_MULTIPLE + 1, &provided) != 0 && provided == -1);
}

const struct test_case team_cases[] = {
    CASE(strided_splits),
    CASE(two_dimensional_splits),
    CASE(invalid_requests_fail_by_their_result),
    CASE(teams_keep_their_configuration),
    CASE(hundreds_of_teams_at_once),
    CASE(contexts_number_pes_by_their_team),
    CASE(a_thousand_contexts_at_once),
    CASE(pointers_reach_exactly_the_shared_team),
    CASE(the_library_describes_itself),
    CASE(a_split_that_fails_on_one_pe_fails_on_all),
    CASE(an_unknown_thread_level_is_refused),
    END_OF_CASES,
};
