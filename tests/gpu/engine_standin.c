/* The module's tests that only the stand-in can run: they count calls or make them fail. */
#include <CUnit/CUnit.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "arith/wide.h"
#include "engine.h"

/* Also makes the calls that the comparisons make, on memory that exists already. */
static void reduce_in_every_way(char *memory, size_t count)
{
    const void *sources[] = {memory, memory};
    int32_t *keys = (int32_t *)(memory + count * sizeof(double));
    const struct arrays array = {TYPE_DOUBLE, OP_SUM, 1, count, .x = memory};
    const struct arrays dots = {TYPE_DOUBLE, OP_SUM, 2, count, .xs = sources, .ys = sources};
    double sum;
    BEHIND_STREAM(gpu->arrays_exact(&array));
    module->enter(0);
    gpu->fold(TYPE_DOUBLE, OP_SUM, memory, sources, 2, count);
    gpu->arrays_fast(&array, &sum);
    gpu->arrays_ordered(&dots, 1, (uint8_t[2]){0});
    struct window window = gpu->window_of(TYPE_DOUBLE, memory, count);
    gpu->first_bad_key(keys, count, 2);
    double sums[2];
    uint8_t present[2];
    int64_t wide[2 * ACCUM_LIMBS];
    gpu->key_sums_fast(TYPE_DOUBLE, sums, 2, keys, memory, count);
    struct key_groups *groups = gpu->key_group(TYPE_DOUBLE, 2, keys, memory, count);
    gpu->key_sums_ordered(groups, sums, present);
    gpu->key_widen(groups, window, wide, 0, 2);
    gpu->key_release(groups);
    module->leave();
}

static struct array values_and_keys(enum kind kind, size_t count)
{
    int32_t *contents = calloc(3 * count, sizeof *contents);
    if (!contents)
        abort();
    contents[2 * count] = 1; /* unsorted */
    struct array array = array_create(kind, contents, 3 * count / 2, sizeof(double));
    free(contents);
    return array;
}

void test_traffic(void)
{
    enum { COUNT = 20000 };
    module->trim();
    struct standin_counts start = standin_count();
    for (enum kind kind = DEVICE; kind <= HOST; kind++) {
        struct array array = values_and_keys(kind, COUNT);
        reduce_in_every_way(array.data, COUNT);
        struct standin_counts before = standin_count();
        reduce_in_every_way(array.data, COUNT);
        struct standin_counts after = standin_count();
        CU_ASSERT(after.allocations == before.allocations);
        CU_ASSERT(after.launches >= before.launches + 10);
        size_t up = after.host_to_device_bytes - before.host_to_device_bytes;
        size_t down = after.device_to_host_bytes - before.device_to_host_bytes;
        CU_ASSERT(kind == HOST ? up > 8 * (COUNT * sizeof(double)) : up + down < 4096);
        array_destroy(array);
    }
    module->trim();
    struct standin_counts end = standin_count();
    CU_ASSERT(end.pageable_copies == 0 && end.managed_allocations == start.managed_allocations);
    CU_ASSERT(end.live_allocations == 0 && end.live_streams == 0);
}

static int status_of(pid_t child)
{
    int status = 0;
    return child > 0 && waitpid(child, &status, 0) == child ? status : -1;
}

/* Frees nothing, because freeing may fail unremarked: the GPU may have failed or been reset. */
static void use_all_of_cuda(struct array array, size_t count)
{
    reduce_in_every_way(array.data, count);
    module->enter(0);
    (void)module->identity();
    char *memory = module->allocate(module->free_bytes() / 1024).base;
    gpu->copy(memory, array.data, 8);
    module->join(array.data, &(struct gpu_slice){memory, 8}, 1);
    module->spread(memory, 16, array.data, 8, 2);
    module->leave();
}

void test_every_result_is_checked(void)
{
    enum { COUNT = 6 };
    struct array array = values_and_keys(HOST, COUNT);
    module->trim();
    size_t before = standin_count().calls;
    use_all_of_cuda(array, COUNT);
    size_t calls = standin_count().calls - before;
    module->trim();
    CU_ASSERT(calls > 100);
    for (size_t call = 0; call < calls; call++) {
        pid_t child = fork();
        if (child == 0) {
            failure_is_expected = true;
            standin_fail_call(standin_count().calls + call);
            use_all_of_cuda(array, COUNT);
            _exit(0);
        }
        int status = status_of(child);
        CU_ASSERT(WIFEXITED(status) && WEXITSTATUS(status) == REPORTED);
    }
    array_destroy(array);
}

/* The first plan leaves the workspace with its scratch, so the others need only what is theirs. */
void test_plan_without_memory(void)
{
    enum { COUNT = 100 };
    struct array array = values_and_keys(DEVICE, COUNT);
    const int32_t *keys = (int32_t *)array.data + 2 * COUNT;
    module->enter(0);
    gpu->key_plan_destroy(gpu->key_plan_create(2, keys, COUNT));
    const size_t live = standin_count().live_allocations;
    size_t granted = 0;
    for (struct key_plan *plan = NULL; !plan; granted++) {
        standin_limit_allocations(standin_count().allocations + granted);
        plan = gpu->key_plan_create(2, keys, COUNT);
        if (plan)
            gpu->key_plan_destroy(plan);
        CU_ASSERT(standin_count().live_allocations == live);
    }
    standin_limit_allocations(SIZE_MAX);
    module->leave();
    CU_ASSERT(granted - 1 == 5); /* the keys, the spans, the order, and room for two sorts */
    array_destroy(array);
}

void test_device_memory_faults(void)
{
    struct array array = values_and_keys(DEVICE, 2);
    reduce_in_every_way(array.data, 2);
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        signal(SIGSEGV, SIG_DFL);
        _exit(*(volatile char *)array.data);
    }
    int status = status_of(child);
    CU_ASSERT(WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV);
    array_destroy(array);
}
