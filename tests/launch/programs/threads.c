/* SHMEM_THREAD_MULTIPLE. The program itself has no data race, so it suits ThreadSanitizer.
 * Usage: threads [CASE...] */
#include <pthread.h>
#include <stdlib.h>

#include "support/problem.h"

enum { THREADS = 3, ROUNDS = 40, MAX_BYTES = 100000 };

struct worker {
    int index;
    struct random agreed; /* with the same thread of every PE */
    shmem_team_t team;
    char *symmetric;
    void (*run)(struct worker *);
};

static void *start_worker(void *argument)
{
    struct worker *worker = argument;
    worker->run(worker);
    return NULL;
}

/* Each thread gets a team of all PEs, in a mode of its own, and symmetric memory. */
static void run_threads(void (*run)(struct worker *))
{
    struct worker workers[THREADS];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        workers[i] = (struct worker){.index = i, .agreed = {random_bits(&agreed)}, .run = run};
        workers[i].team = i % 2 ? strided_team(SHMEM_TEAM_WORLD, n_pes - 1, -1, n_pes)
                                : strided_team(SHMEM_TEAM_WORLD, 0, 1, n_pes);
        workers[i].symmetric = allocate_symmetric(MAX_BYTES, 1);
        shmemx_team_set_reduce_mode(workers[i].team, (shmemx_reduce_mode_t)(i % 3));
    }
    for (int i = 0; i < THREADS; i++)
        EXPECT(pthread_create(&threads[i], NULL, start_worker, &workers[i]) == 0);
    for (int i = 0; i < THREADS; i++)
        EXPECT(pthread_join(threads[i], NULL) == 0);
    for (int i = 0; i < THREADS; i++) {
        shmem_team_destroy(workers[i].team);
        shmem_free(workers[i].symmetric);
    }
}

static void reduce_once(struct worker *worker, shmem_team_t team)
{
    struct group group = group_of_team(team);
    struct problem problem;
    const struct routine *routine = random_routine(&worker->agreed, false);
    pose(&problem, routine, &group, SPREAD, random_bits(&worker->agreed));
    size_t count = random_size(&worker->agreed, MAX_BYTES / routine->element->size);
    void *private = allocate(count, routine->element->size);
    void *data = random_below(&worker->agreed, 2) ? worker->symmetric : private;
    write_inputs(&problem, data, count, 0);
    routine->call(&group, data, data, count);
    expect_outputs(&problem, data, count, 0);
    free(private);
}

static void sum_ones(struct worker *worker, shmem_team_t team)
{
    double ones[100], sums[2];
    int32_t keys[LENGTH(ones)];
    for (size_t i = 0; i < LENGTH(ones); i++) {
        ones[i] = 1;
        keys[i] = (int32_t)(i % 2);
    }
    size_t count = 2 * (1 + random_below(&worker->agreed, LENGTH(ones) / 2));
    double total = (double)count * shmem_team_n_pes(team);
    EXPECT(shmemx_global_sum(team, sums, ones, count) == 0 && sums[0] == total);
    EXPECT(shmemx_sum_by_key(team, sums, 2, keys, ones, count) == 0 && sums[1] == total / 2);
}

static void run_collectives(struct worker *worker)
{
    for (long round = 0; round < ROUNDS; round++) {
        reduce_once(worker, worker->team);
        sum_ones(worker, worker->team);
        int root = (int)(round % n_pes);
        long value = shmem_team_my_pe(worker->team) == root ? round + worker->index : -1;
        shmem_long_broadcast(worker->team, &value, &value, 1, root);
        EXPECT(value == round + worker->index);
    }
}

static void concurrent_collectives_on_different_teams(void)
{
    run_threads(run_collectives);
}

static void use_team_self(struct worker *worker)
{
    for (int round = 0; round < ROUNDS; round++) {
        reduce_once(worker, SHMEMX_TEAM_SELF);
        sum_ones(worker, SHMEMX_TEAM_SELF);
    }
}

static void threads_share_the_team_of_the_caller_alone(void)
{
    FOR_EACH_MODE (mode) {
        shmemx_team_set_reduce_mode(SHMEMX_TEAM_SELF, mode);
        run_threads(use_team_self);
    }
}

enum { PLANNED_KEYS = 100, PLANNED_VALUES = 400 * PLANNED_KEYS };
static shmemx_key_plan_t shared_plan;

static void sum_by_shared_plan(struct worker *worker)
{
    double *values = allocate(PLANNED_VALUES, sizeof *values), sums[PLANNED_KEYS];
    for (int i = 0; i < PLANNED_VALUES; i++)
        values[i] = i % PLANNED_KEYS + 1000 * worker->index;
    for (int round = 0; round < ROUNDS / 10; round++) {
        shmemx_key_plan_t own_plan;
        EXPECT(shmemx_key_plan_create(&own_plan, 1, NULL, 0) == 0);
        shmemx_sum_by_plan(worker->team, sums, shared_plan, values);
        for (int key = 0; key < PLANNED_KEYS; key++)
            EXPECT(sums[key] == values[key] * PLANNED_VALUES / PLANNED_KEYS * n_pes);
        shmemx_key_plan_destroy(own_plan);
    }
    free(values);
}

static void threads_share_a_plan(void)
{
    int32_t *keys = allocate(PLANNED_VALUES, sizeof *keys);
    for (int i = 0; i < PLANNED_VALUES; i++)
        keys[i] = i % PLANNED_KEYS;
    EXPECT(shmemx_key_plan_create(&shared_plan, PLANNED_KEYS, keys, PLANNED_VALUES) == 0);
    free(keys);
    run_threads(sum_by_shared_plan);
    shmemx_key_plan_destroy(shared_plan);
}

static void split_and_destroy(struct worker *worker)
{
    for (int round = 0; round < ROUNDS / 2; round++) {
        shmem_team_t row, column;
        EXPECT(shmem_team_split_2d(worker->team, 1 + round % 3, NULL, 0, &row, NULL, 0, &column) ==
               0);
        sum_ones(worker, row);
        sum_ones(worker, column);
        shmem_team_destroy(row);
        shmem_team_destroy(column);
    }
}

static void concurrent_creation_of_teams(void)
{
    run_threads(split_and_destroy);
}

static long counter;

static void communicate(struct worker *worker)
{
    long *remote = (long *)worker->symmetric;
    for (long round = 0; round < ROUNDS; round++) {
        shmem_ctx_t ctx = SHMEM_CTX_DEFAULT;
        if (round % 2)
            EXPECT(shmem_ctx_create(SHMEM_CTX_PRIVATE, &ctx) == 0);
        long sent[64], fetched[LENGTH(sent)];
        random_bytes(&worker->agreed, sent, sizeof sent);
        shmem_ctx_long_put_nbi(ctx, remote, sent, LENGTH(sent), next_pe);
        shmem_ctx_long_atomic_inc(ctx, &counter, 0);
        shmem_ctx_quiet(ctx);
        shmem_ctx_long_get(ctx, fetched, remote, LENGTH(sent), next_pe);
        for (size_t i = 0; i < LENGTH(sent); i++)
            EXPECT(fetched[i] == sent[i]);
        if (round % 2)
            shmem_ctx_destroy(ctx);
    }
}

static void concurrent_rma_on_shared_and_private_contexts(void)
{
    run_threads(communicate);
    EXPECT(shmem_long_atomic_fetch(&counter, 0) == (long)n_pes * THREADS * ROUNDS);
}

/* A token visits every thread of every PE, so a blocked thread must not hold up its siblings. */
static void pass_token(struct worker *worker)
{
    static long tokens[THREADS];
    bool is_first = my_pe == 0 && worker->index == 0;
    int successor = (worker->index + 1) % THREADS;
    for (long lap = 1; lap <= 5; lap++) {
        long expected = is_first ? lap - 1 : lap;
        shmem_long_wait_until(&tokens[worker->index], SHMEM_CMP_EQ, expected);
        EXPECT(shmem_long_atomic_fetch(&tokens[worker->index], my_pe) == expected);
        shmem_long_atomic_set(&tokens[successor], lap, successor ? my_pe : next_pe);
    }
}

static void waiting_blocks_only_the_calling_thread(void)
{
    run_threads(pass_token);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(concurrent_collectives_on_different_teams),
        CASE(threads_share_the_team_of_the_caller_alone),
        CASE(threads_share_a_plan),
        CASE(concurrent_creation_of_teams),
        CASE(concurrent_rma_on_shared_and_private_contexts),
        CASE(waiting_blocks_only_the_calling_thread),
        END_OF_CASES,
    };
    return run_cases(argc, argv, SHMEM_THREAD_MULTIPLE, (const struct test_case *[]){cases, NULL});
}
