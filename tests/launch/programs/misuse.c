/* Makes one mistake, which the library must catch. If it does not, the program exits with 0.
 * Usage: misuse MISTAKE */
#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "support/testing.h"

enum { COUNT = 100000 };

static double source[COUNT], dest[COUNT];
static long word, sync_array[SHMEM_SYNC_SIZE];
static shmem_team_t world = SHMEM_TEAM_WORLD;

static void *on_heap(void)
{
    return allocate_symmetric(8, sizeof(long));
}

static shmem_team_t destroyed_team(void)
{
    shmem_team_t team = strided_team(world, 0, 1, n_pes);
    shmem_team_destroy(team);
    return team;
}

static shmem_ctx_t destroyed_context(void)
{
    shmem_ctx_t ctx;
    EXPECT(shmem_ctx_create(0, &ctx) == 0);
    shmem_ctx_destroy(ctx);
    return ctx;
}

static shmem_ctx_t context_of_one_pe(void)
{
    shmem_ctx_t ctx;
    EXPECT(shmem_team_create_ctx(strided_team(SHMEMX_TEAM_SELF, 0, 1, 1), 0, &ctx) == 0);
    return ctx;
}

/* For two values. */
static shmemx_key_plan_t plan_of(size_t nkeys, int32_t second_key)
{
    shmemx_key_plan_t plan;
    EXPECT(shmemx_key_plan_create(&plan, nkeys, (int32_t[]){0, second_key}, 2) == 0);
    return plan;
}

static shmemx_key_plan_t destroyed_plan(void)
{
    shmemx_key_plan_t plan = plan_of(2, 1);
    shmemx_key_plan_destroy(plan);
    return plan;
}

static void free_twice(void)
{
    void *block = on_heap();
    shmem_free(block);
    shmem_free(block);
}

static void overflow_accumulator(void)
{
    const double largest = DBL_MAX;
    shmemx_accum_t accum = {0};
    shmemx_double_accum_add_dot(&accum, &largest, &largest, 1);
    for (int i = 0; i < 10000; i++) {
        shmemx_accum_t copy = accum;
        shmemx_accum_merge(&accum, &copy);
    }
}

static void read_garbage_accumulator(void)
{
    shmemx_accum_t accum;
    memset(&accum, 0x5a, sizeof accum);
    shmemx_double_accum_value(&accum);
}

static void read_damaged_accumulator(void)
{
    shmemx_accum_t accum = {0};
    ((unsigned char *)&accum)[100] = 1;
    shmemx_double_accum_value(&accum);
}

/* These two are mistakes only under a limit on memory. */
static void hoard_teams(void)
{
    for (int i = 0; i < 10000; i++)
        shmem_team_sync(strided_team(world, 0, 1, n_pes));
}

static void sort_among_many_keys(void)
{
    const size_t nkeys = (size_t)1 << 27;
    float *sums = allocate(nkeys, sizeof *sums);
    shmemx_team_set_reduce_mode(world, SHMEMX_REDUCE_ORDERED);
    shmemx_float_sum_by_key(world, sums, nkeys, (int32_t[]){0}, (float[]){1}, 1);
    free(sums);
}

static void sum(size_t count)
{
    shmem_double_sum_reduce(world, dest, source, count);
}

static void set_modes_apart(void)
{
    shmemx_team_set_reduce_mode(world, my_pe ? SHMEMX_REDUCE_ORDERED : SHMEMX_REDUCE_EXACT);
    sum(1);
}

#define MISTAKE(name, ...)             \
    if (strcmp(mistake, #name) == 0) { \
        __VA_ARGS__;                   \
        return true;                   \
    }
/* The last PE makes the first call, and the others the second. */
#define MISMATCH(name, last, others) MISTAKE(name, if (my_pe == n_pes - 1) last; else others)

// clang-format off
static bool before_initialization(const char *mistake)
{
    MISTAKE(early_reduce, sum(1))
    MISTAKE(early_put, shmem_long_p(&word, 1, 0))
    MISTAKE(early_malloc, shmem_malloc(8))
    MISTAKE(early_barrier, shmem_barrier_all())
    MISTAKE(early_atomic, shmem_long_atomic_fetch_inc(&word, 0))
    MISTAKE(early_global_sum, shmemx_double_global_sum(world, dest, source, 1))
    MISTAKE(early_query, shmem_my_pe())
    MISTAKE(early_finalize, shmem_finalize())
    MISTAKE(late_reduce, shmem_init(); shmem_finalize(); sum(1))
    MISTAKE(late_put, shmem_init(); shmem_finalize(); shmem_long_p(&word, 1, 0))
    return false;
}

static bool in_communication(const char *mistake)
{
    long local[2] = {0};
    MISTAKE(pe_too_large, shmem_long_p(&word, 1, n_pes))
    MISTAKE(pe_negative, shmem_getmem(local, &word, 1, -7))
    MISTAKE(pe_of_atomic, shmem_long_atomic_add(&word, 1, 1000))
    MISTAKE(pe_outside_context, shmem_ctx_long_p(context_of_one_pe(), &word, 1, 1))
    MISTAKE(pe_to_quiet, shmem_pe_quiet((int[]){0, 77}, 2))
    MISTAKE(put_to_stack, shmem_long_put(local, &word, 1, next_pe))
    MISTAKE(get_from_malloc, shmem_long_get(local, allocate(1, sizeof(long)), 1, next_pe))
    MISTAKE(atomic_on_stack, shmem_long_atomic_fetch_add(local, 1, next_pe))
    MISTAKE(signal_on_stack,
            shmem_long_put_signal(&word, local, 1, (uint64_t *)local, 1, SHMEM_SIGNAL_SET, next_pe))
    MISTAKE(lock_on_stack, shmem_set_lock(local))
    MISTAKE(put_off_static, shmem_putmem(dest, source, (size_t)1 << 30, next_pe))
    MISTAKE(get_off_heap, shmem_getmem(dest, on_heap(), (size_t)1 << 46, next_pe))
    MISTAKE(stride_off_static, shmem_long_iput(&word, local, 1L << 30, 1, 2, next_pe))
    MISTAKE(put_overflows, shmem_long_put(&word, local, SIZE_MAX / 8 + 2, next_pe))
    MISTAKE(stride_overflows, shmem_long_iget(local, &word, 1, PTRDIFF_MAX / 4 + 1, 2, next_pe))
    MISTAKE(bad_comparison, shmem_long_wait_until(&word, 99, 0))
    MISTAKE(bad_signal_operation,
            shmem_long_put_signal(&word, local, 1, on_heap(), 1, 99, next_pe))
    MISTAKE(destroyed_context, shmem_ctx_long_p(destroyed_context(), &word, 1, 0))
    MISTAKE(invalid_context, shmem_ctx_long_p(SHMEM_CTX_INVALID, &word, 1, 0))
    MISTAKE(destroy_default_context, shmem_ctx_destroy(SHMEM_CTX_DEFAULT))
    MISTAKE(negative_put, shmem_long_put(&word, local, (size_t)-3, next_pe))
    MISTAKE(misaligned_atomic, shmem_long_atomic_inc((void *)((char *)on_heap() + 4), next_pe))
    MISTAKE(clear_free_lock, shmem_clear_lock(&word))
    MISTAKE(free_twice, free_twice())
    MISTAKE(free_interior, shmem_free((char *)on_heap() + 16))
    MISTAKE(free_static, shmem_free(&word))
    MISTAKE(realloc_stack, shmem_realloc(local, 8))
    return false;
}

static bool in_collective(const char *mistake)
{
    MISTAKE(overlapping_reduce, shmem_double_sum_reduce(world, source + 1, source, 2))
    MISTAKE(overlapping_scan, shmem_double_sum_inscan(world, source, source + 9, 10))
    MISTAKE(null_dest, shmem_double_sum_reduce(world, NULL, source, 1))
    MISTAKE(count_overflows, sum(SIZE_MAX / 8 + 2))
    MISTAKE(negative_count,
            shmem_double_sum_to_all(dest, source, -1, 0, 0, n_pes, NULL, sync_array))
    MISTAKE(destroyed_team, shmem_double_sum_reduce(destroyed_team(), dest, source, 1))
    MISTAKE(destroyed_team_after_reuse,
            shmem_team_t old = destroyed_team(); strided_team(world, 0, 1, n_pes);
            shmem_team_sync(old))
    MISTAKE(destroy_twice, shmem_team_destroy(destroyed_team()))
    MISTAKE(destroy_world, shmem_team_destroy(world))
    MISTAKE(invalid_team, shmem_double_max_reduce(SHMEM_TEAM_INVALID, dest, source, 1))
    MISTAKE(outside_active_set, shmem_double_sum_to_all(dest, source, 1, 0, 0, 1, NULL, sync_array))
    MISTAKE(active_set_too_large, shmem_barrier(0, 0, n_pes + 1, sync_array))
    MISTAKE(root_out_of_range, shmem_double_broadcast(world, dest, source, 1, n_pes))
    MISTAKE(bad_mode, shmemx_team_set_reduce_mode(world, (shmemx_reduce_mode_t)3))
    MISTAKE(key_too_large,
            shmemx_double_sum_by_key(world, dest, 10, (int32_t[]){0, 4711}, source, 2))
    MISTAKE(key_negative, shmemx_double_sum_by_key(world, dest, 10, (int32_t[]){-815}, source, 1))
    MISTAKE(too_many_keys, sort_among_many_keys())
    MISTAKE(too_many_teams, hoard_teams())
    MISTAKE(ld_too_small, shmemx_double_global_sum_fields(world, dest, source, 10, 2, 9))
    MISTAKE(accumulator_overflows, overflow_accumulator())
    MISTAKE(damaged_accumulator, read_damaged_accumulator())
    MISTAKE(zero_stride, shmem_double_alltoalls(world, dest, source, 0, 1, 1))
    MISTAKE(collect_to_null, shmem_double_collect(world, my_pe ? NULL : dest, source, my_pe == 0))
    MISTAKE(sums_overlap_values, shmemx_double_sum_by_key(world, dest, 2, (int32_t[]){0}, dest + 1, 1))
    MISTAKE(garbage_accumulator, read_garbage_accumulator())
    return false;
}

static bool with_plan(const char *mistake)
{
    shmemx_key_plan_t plan = SHMEMX_KEY_PLAN_INVALID;
    MISTAKE(planned_key_too_large, plan_of(10, 4711))
    MISTAKE(plan_to_null, shmemx_key_plan_create(NULL, 1, NULL, 0))
    MISTAKE(plan_of_null_keys, shmemx_key_plan_create(&plan, 1, NULL, 1))
    MISTAKE(invalid_plan, shmemx_double_sum_by_plan(world, dest, plan, source))
    MISTAKE(destroyed_plan_after_reuse,
            plan = destroyed_plan(); plan_of(2, 1);
            shmemx_double_sum_by_plan(world, dest, plan, source))
    MISTAKE(destroy_plan_twice, shmemx_key_plan_destroy(destroyed_plan()))
    MISTAKE(plan_outlives_finalize,
            plan = plan_of(2, 1); shmem_finalize(); shmem_init();
            shmemx_double_sum_by_plan(world, dest, plan, source))
    MISTAKE(null_values_for_plan, shmemx_double_sum_by_plan(world, dest, plan_of(2, 1), NULL))
    MISTAKE(planned_sums_overlap, shmemx_double_sum_by_plan(world, dest + 1, plan_of(2, 1), dest))
    MISTAKE(plans_differ,
            shmemx_double_sum_by_plan(world, dest, plan_of(5 + (size_t)my_pe, 1), source))
    return false;
}

static bool between_pes(const char *mistake)
{
    MISMATCH(counts_differ, sum(2), sum(3))
    MISMATCH(counts_differ_widely, sum(1), sum(COUNT))
    MISMATCH(large_counts_differ, sum(COUNT - 1), sum(COUNT))
    MISMATCH(one_count_is_zero, sum(0), sum(1))
    MISMATCH(types_differ, shmem_long_sum_reduce(world, &word, &word, 1), sum(1))
    MISMATCH(operations_differ, shmem_double_max_reduce(world, dest, source, 1), sum(1))
    MISMATCH(scan_meets_reduce, shmem_double_sum_inscan(world, dest, source, 1), sum(1))
    MISMATCH(barrier_meets_reduce, shmem_barrier_all(), sum(1))
    MISMATCH(broadcast_meets_reduce, shmem_double_broadcast(world, dest, source, 1, my_pe), sum(1))
    MISMATCH(finalize_meets_reduce, shmem_finalize(), sum(1))
    MISMATCH(finalize_meets_large_reduce, shmem_finalize(), sum(COUNT))
    MISTAKE(finalize_meets_reduce_on_team,
            shmem_team_t team = strided_team(world, 0, 1, n_pes);
            if (my_pe == n_pes - 1) shmem_finalize();
            else shmem_double_sum_reduce(team, dest, source, 1))
    MISTAKE(modes_differ, set_modes_apart())
    MISTAKE(key_counts_differ,
            shmemx_double_sum_by_key(world, dest, 5 + (size_t)my_pe, NULL, NULL, 0))
    MISMATCH(allocation_sizes_differ, shmem_malloc(4711), shmem_malloc(815))
    MISTAKE(freed_blocks_differ,
            void *first = on_heap(), *second = on_heap(); shmem_free(my_pe ? first : second))
    return false;
}
// clang-format on

int main(int argc, char **argv)
{
    EXPECT(argc == 2);
    if (before_initialization(argv[1]))
        return 0;
    shmem_init();
    learn_pe_numbers();
    EXPECT(in_communication(argv[1]) || in_collective(argv[1]) || with_plan(argv[1]) ||
           between_pes(argv[1]));
    int initialized;
    shmem_query_initialized(&initialized);
    if (initialized)
        shmem_finalize();
    return 0;
}
