/* Tests the module without the library.
 *
 *   engine MODULE shapes   what a device's limits could affect
 *   engine MODULE all      everything
 *   engine MODULE list     the tests' names, one on a line, small ones first
 *   engine MODULE NUMBER   the test on that line
 *   engine MODULE probe    status 77, with the reason, if the module finds no GPU
 *
 * TEST_SEED varies the inputs. */
#include "engine.h"

#include <dlfcn.h>
#include <fenv.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "../arith/each.h"
#include "arith/wide.h"
#include "cunit_tap.h"
#include "kernel/kernel.h"

enum { SKIPPED = 77 };

const struct gpu_module *module;
const struct engine *gpu, *host = &shmemi_host_engine;
bool failure_is_expected;

static void report_failure(const char *message)
{
    if (!failure_is_expected)
        printf("Bail out! %s\n", message);
    _exit(REPORTED);
}

static enum elem_type random_real_type(void)
{
    return random_bits() & 1 ? TYPE_FLOAT : TYPE_DOUBLE;
}

static enum values any_values(void)
{
    return (enum values)random_below(VALUES_COUNT);
}

static uint64_t random_start(void)
{
    return random_bits() >> (2 + random_below(62));
}

static bool applies(enum elem_type type, enum reduce_op op)
{
    if (!is_floating(type))
        return op != OP_EXACT_SUM;
    if (type == TYPE_FLOAT || type == TYPE_DOUBLE)
        return op == OP_MAX || op == OP_MIN || op_rounds(op);
    return type != TYPE_LONG_DOUBLE && (op == OP_SUM || op == OP_PROD);
}

static void test_launch_shapes(void)
{
    FOR_EACH_TYPE (type, TYPE_FLOAT, TYPE_DOUBLE) {
        CU_ASSERT(fold_agrees(DEVICE, type, OP_SUM, SPREAD, 7, 12001));
        CU_ASSERT(fold_agrees(DEVICE, type, OP_EXACT_SUM, WHOLE_RANGE, 5, 3001));
        CU_ASSERT(arrays_agree(DEVICE, type, SPREAD, false, random_start(), 150001));
        CU_ASSERT(arrays_agree(DEVICE, type, WHOLE_RANGE, true, random_start(), 20001));
        CU_ASSERT(wide_agrees(DEVICE, type, SPREAD, 12001));
        CU_ASSERT(join_agrees(DEVICE, elem_size(type), 5, 3001));
        CU_ASSERT(keys_agree(DEVICE, type, SPREAD, SKEWED_SHUFFLED, 100, 20001));
        CU_ASSERT(keys_agree(DEVICE, type, INTEGERS, SORTED, 900, 20001));
    }
    CU_ASSERT(bad_key_agrees(DEVICE, 100, 20001, 100));
}

static void test_every_fold(void)
{
    FOR_EACH_TYPE (type, INTEGER_TYPES, REAL_TYPES, COMPLEX_TYPES)
        for (enum reduce_op op = 0; op < OP_COUNT; op++)
            for (enum values values = 0; values < (is_floating(type) ? VALUES_COUNT : 2); values++)
                if (applies(type, op))
                    CU_ASSERT(fold_agrees(KINDS, type, op, values, 1 + random_below(7),
                                          1 + random_below(300)));
}

static void test_source_counts(void)
{
    static const size_t COUNTS[] = {1, 2, 3, 8, 9, 16, 17, 24, 33, 57, 64, 121};
    for (size_t i = 0; i < LENGTH(COUNTS); i++) {
        CU_ASSERT(fold_agrees(KINDS, random_real_type(), OP_SUM, SPREAD, COUNTS[i], 70));
        CU_ASSERT(fold_agrees(HOST, random_real_type(), OP_EXACT_SUM, any_values(), COUNTS[i], 70));
    }
    CU_ASSERT(fold_agrees(KINDS, TYPE_INT32, OP_SUM, SPREAD, 2, 0));
}

static void test_joins(void)
{
    for (size_t unit = 1; unit <= 16; unit *= 2)
        for (size_t nslices = 1; nslices < 10; nslices += 2)
            CU_ASSERT(join_agrees(KINDS, unit, nslices, 1 + random_below(500)));
    CU_ASSERT(join_agrees(HOST, 8, 3, 150001));
}

static void test_arrays(void)
{
    static const size_t COUNTS[] = {1, 2, 31, 33, 511, 512, 513, 1024, 1025};
    for (size_t i = 0; i < LENGTH(COUNTS); i++) {
        CU_ASSERT(arrays_agree(DEVICE, random_real_type(), INTEGERS, false, 0, COUNTS[i]));
        CU_ASSERT(
            arrays_agree(KINDS, random_real_type(), SPREAD, i & 1, random_start(), COUNTS[i]));
    }
    for (enum values values = 0; values < VALUES_COUNT; values++)
        for (int variant = 0; variant < 4; variant++)
            CU_ASSERT(arrays_agree(KINDS, variant & 1 ? TYPE_FLOAT : TYPE_DOUBLE, values,
                                   variant & 2, random_start(), 1 + random_below(5000)));
}

/* Three passes of the tree, and more terms for a warp than its registers hold. */
static void test_long_arrays(void)
{
    CU_ASSERT(arrays_agree(DEVICE, TYPE_DOUBLE, SPREAD, true, 3 * MIB / 8 + 1, 700001));
    CU_ASSERT(keys_agree(DEVICE, TYPE_FLOAT, SPREAD, SKEWED_SORTED, 50, 600001));
    CU_ASSERT(keys_agree(DEVICE, TYPE_FLOAT, SPREAD, SHUFFLED, 300, 140001));
    /* The plan's last run, which is short, is among the first to be gathered. */
    CU_ASSERT(keys_agree(DEVICE, TYPE_DOUBLE, SPREAD, REVERSED, 300, 140001));
}

static void test_full_registers(void)
{
    CU_ASSERT(arrays_agree(DEVICE, TYPE_FLOAT, FULL, false, 0, 60001));
    CU_ASSERT(arrays_agree(DEVICE, TYPE_DOUBLE, FULL, false, 0, 60000));
    CU_ASSERT(arrays_agree(DEVICE, TYPE_DOUBLE, FULL, true, 0, 60000));
    CU_ASSERT(arrays_agree(DEVICE, TYPE_FLOAT, DRIFTING, false, 0, 40000));
    CU_ASSERT(arrays_agree(DEVICE, TYPE_DOUBLE, DRIFTING, true, 0, 40000));
    CU_ASSERT(arrays_agree(DEVICE, TYPE_DOUBLE, WIDENING, false, 0, 33000));
}

static void test_wide(void)
{
    for (enum values values = 0; values < VALUES_COUNT; values++)
        FOR_EACH_TYPE (type, TYPE_FLOAT, TYPE_DOUBLE)
            CU_ASSERT(wide_agrees(KINDS, type, values, 1 + random_below(700)));
    CU_ASSERT(wide_agrees(KINDS, TYPE_DOUBLE, SPREAD, 0));
}

static void test_keys(void)
{
    static const size_t KEY_COUNTS[] = {1, 5, 120, 1500};
    for (size_t i = 0; i < LENGTH(KEY_COUNTS); i++)
        for (enum keys order = 0; order < KEYS_COUNT; order++) {
            size_t count = 2000 + random_below(2000);
            CU_ASSERT(keys_agree(KINDS, random_real_type(), SPREAD, order, KEY_COUNTS[i], count));
            CU_ASSERT(keys_agree(KINDS, random_real_type(), INTEGERS, order, KEY_COUNTS[i], count));
        }
    for (enum values values = 0; values < VALUES_COUNT; values++)
        FOR_EACH_TYPE (type, TYPE_FLOAT, TYPE_DOUBLE)
            CU_ASSERT(keys_agree(KINDS, type, values, SKEWED_SORTED, 20, 3000));
    CU_ASSERT(keys_agree(KINDS, TYPE_DOUBLE, INTEGERS, SORTED, 3, 0));
    CU_ASSERT(keys_agree(KINDS, TYPE_DOUBLE, INTEGERS, SORTED, 0, 0));
    CU_ASSERT(keys_agree(KINDS, TYPE_FLOAT, INTEGERS, SORTED, 1, 1));
}

/* A tile of 1, 4 or 32 lanes holds 16, 64 or 512 values. The mean length of a key chooses one. */
static void test_key_lengths(void)
{
    static const size_t LENGTHS[] = {0,   1,   15,  16,  17,  63,  64,  65,
                                     511, 512, 513, 528, 529, 576, 577, 1024};
    static const size_t KEY_COUNTS[] = {601, 121, LENGTH(LENGTHS)};
    for (size_t i = 0; i < LENGTH(KEY_COUNTS); i++)
        for (enum values values = 0; values < VALUES_COUNT; values++)
            CU_ASSERT(spans_agree((i + values) % 2 ? TYPE_FLOAT : TYPE_DOUBLE, values, LENGTHS,
                                  LENGTH(LENGTHS), KEY_COUNTS[i]));
}

/* A block keeps up to 32 KiB of fast sums of its own. The last of skewed keys is the commonest. */
static void test_block_sums(void)
{
    FOR_EACH_TYPE (type, TYPE_FLOAT, TYPE_DOUBLE) {
        const size_t most = (32 << 10) / elem_size(type);
        CU_ASSERT(keys_agree(DEVICE, type, INTEGERS, SKEWED_SORTED, most, 3000));
        CU_ASSERT(keys_agree(DEVICE, type, INTEGERS, SKEWED_SORTED, most + 1, 3000));
    }
}

static void test_bad_keys(void)
{
    static const int32_t KEYS[] = {99, 100, -1, INT32_MIN, INT32_MAX};
    for (size_t i = 0; i < LENGTH(KEYS); i++) {
        CU_ASSERT(bad_key_agrees(KINDS, 100, random_below(3000), KEYS[i]));
        CU_ASSERT(bad_key_agrees(KINDS, (size_t)1 << 33, 700, KEYS[i]));
    }
}

/* Three chunks and more, so that each stream is used again. */
static void test_staging(void)
{
    for (enum kind to = 0; to < KINDS; to++)
        for (enum kind from = 0; from < KINDS; from++)
            CU_ASSERT(copy_agrees(to, from, to + from == HOST ? 3 * MIB + 5 : random_below(999)));
    CU_ASSERT(fold_agrees(HOST, TYPE_DOUBLE, OP_SUM, SPREAD, 5, 70001));
    CU_ASSERT(fold_agrees(OTHER_DEVICE, TYPE_COMPLEX_DOUBLE, OP_PROD, SPREAD, 3, 40001));
    CU_ASSERT(arrays_agree(HOST, TYPE_DOUBLE, SPREAD, true, 77, 150001));
    CU_ASSERT(wide_agrees(HOST, TYPE_DOUBLE, WHOLE_RANGE, 5001));
    CU_ASSERT(keys_agree(HOST, TYPE_DOUBLE, WHOLE_RANGE, SHUFFLED, 6000, 9001));
    for (int i = 0; i < 3; i++)
        CU_ASSERT(keys_agree(HOST, TYPE_DOUBLE, INTEGERS, SKEWED_SORTED, 117000, 100001));
    CU_ASSERT(bad_key_agrees(HOST, 7, 700001, 7));
}

static void test_rounding_mode(void)
{
    enum { COUNT = 300001 };
    double *x = random_values(TYPE_DOUBLE, SPREAD, COUNT);
    const struct arrays array = {TYPE_DOUBLE, OP_SUM, 1, COUNT, .x = (const char *)x};
    struct tree_part expected = {0}, found;
    host->array_ordered(TYPE_DOUBLE, &expected, 5, x, NULL, COUNT);
    fesetround(FE_UPWARD);
    ON_GPU(found = *gpu->arrays_ordered(&array, 5, &(uint8_t){0}));
    CU_ASSERT(fegetround() == FE_UPWARD);
    fesetround(FE_TONEAREST);
    CU_ASSERT(memcmp(found.subtrees, expected.subtrees, expected.nsubtrees * sizeof *x) == 0);
    free(x);
}

static bool everything_agrees(enum kind kind)
{
    return fold_agrees(kind, TYPE_DOUBLE, OP_SUM, SPREAD, 3, 100) &&
           arrays_agree(kind, TYPE_DOUBLE, INTEGERS, false, 3, 1500) &&
           wide_agrees(kind, TYPE_FLOAT, SPREAD, 100) &&
           keys_agree(kind, TYPE_DOUBLE, INTEGERS, SHUFFLED, 2, 1500) &&
           bad_key_agrees(kind, 9, 100, 9) && copy_agrees(kind, DEVICE, 100);
}

static void *work_alone(void *seed)
{
    seed_random((uintptr_t)seed);
    return everything_agrees(DEVICE) && everything_agrees(KINDS) ? seed : NULL;
}

static void test_threads(void)
{
    pthread_t threads[4];
    for (size_t i = 0; i < LENGTH(threads); i++)
        CU_ASSERT_FATAL(pthread_create(&threads[i], NULL, work_alone, (void *)(i + 1)) == 0);
    for (size_t i = 0; i < LENGTH(threads); i++) {
        void *result = NULL;
        CU_ASSERT(pthread_join(threads[i], &result) == 0 && result);
    }
}

static void test_devices(void)
{
    int devices = 0, current = -1;
    CUDA(cudaGetDeviceCount(&devices));
    for (enum kind kind = 0; kind < KINDS; kind++) {
        struct array array = array_create(kind, NULL, 10, 1);
        int expected = kind == OTHER_DEVICE ? 1 % devices : 0;
        CU_ASSERT(module->device_of(array.data) ==
                  (kind == HOST || kind == PINNED ? NO_DEVICE : expected));
        array_destroy(array);
    }
    CU_ASSERT(module->device_of(NULL) == NO_DEVICE);

    module->enter(devices - 1);
    const struct gpu_memory memory = module->allocate(1);
    CU_ASSERT(module->current_device() == devices - 1);
    CU_ASSERT(module->device_of(memory.base) == devices - 1);
    CU_ASSERT(!module->allocate(module->free_bytes() * 2 + ((size_t)1 << 40)).base);
    CU_ASSERT(!module->allocate(SIZE_MAX).base);
    module->release(memory);
    module->leave();
    CUDA(cudaGetDevice(&current));
    CU_ASSERT(current == 0);
    CU_ASSERT(everything_agrees(DEVICE));
}

static void test_reset(void)
{
    struct gpu_memory memory;
    CU_ASSERT(everything_agrees(HOST));
    ON_GPU(memory = module->allocate(1));
    CU_ASSERT(module->is_alive(memory));
    CUDA(cudaDeviceReset());
    CU_ASSERT(!module->is_alive(memory) && module->device_of(memory.base) == NO_DEVICE);
    module->release(memory);
    CU_ASSERT(everything_agrees(HOST));
    CUDA(cudaDeviceReset());
    module->trim();
    CU_ASSERT(everything_agrees(DEVICE));
}

#ifndef CUDA_STANDIN

/* More than one chunk of the largest size, and positions beyond 32 bits. */
static void test_huge_array(void)
{
    const size_t count = ((size_t)1 << 31) + 12345;
    void *x = NULL;
    if (cudaMalloc(&x, count * sizeof(float)) != cudaSuccess) {
        skip_test("the GPU has no 8 GiB to spare");
        return;
    }
    CUDA(cudaMemsetAsync(x, 0x3f, count * sizeof(float), NULL));
    struct accum sum = {0}, expected = {0};
    struct tree_part part;
    float value = float_from_bits(0x3f3f3f3f);
    const struct arrays array = {TYPE_FLOAT, OP_SUM, 1, count, .x = x};
    ON_GPU(sum = *gpu->arrays_exact(&array));
    ON_GPU(part = *gpu->arrays_ordered(&array, 0, &(uint8_t){0}));
    accum_normalize(&sum);
    accum_add_term(&expected, term_product(float_term(value), double_term((double)count)));
    accum_normalize(&expected);
    CU_ASSERT(memcmp(sum.limbs, expected.limbs, sizeof sum.limbs) == 0);
    CU_ASSERT(part.count == count && part.subtrees[0] == 0x1p31 * value);
    CU_ASSERT(arrays_agree(DEVICE, TYPE_DOUBLE, SPREAD, false, 12345, 50000001));
    CU_ASSERT(keys_agree(DEVICE, TYPE_DOUBLE, SPREAD, SHUFFLED, 100000, 20000001));
    CUDA(cudaFree(x));
}

/* It takes this many to give each warp of a real GPU more terms than its registers hold. */
static void test_huge_dots(void)
{
    FOR_EACH_TYPE (type, TYPE_FLOAT, TYPE_DOUBLE)
        CU_ASSERT(arrays_agree(DEVICE, type, FULL, true, 0, 40000000));
}

#endif

// clang-format off
#define SHAPE_TESTS                                                      \
    {"bits do not depend on launch shapes", test_launch_shapes},         \
    {"exact sums that fill or outrun the registers", test_full_registers}
// clang-format on

static const CU_TestInfo ALL_TESTS[] = {
    {"devices and kinds of memory", test_devices},
    {"keys out of range", test_bad_keys},
    {"any number of sources", test_source_counts},
    {"joining slices", test_joins},
    {"sums, dot products, max and min of arrays", test_arrays},
    {"the travelling form of exact sums", test_wide},
    {"every type and operation folds as on the host", test_every_fold},
    {"sums by key", test_keys},
    {"keys of lengths around each tile's", test_key_lengths},
    {"as many keys as a block can sum, and one more", test_block_sums},
    {"the caller's rounding mode changes nothing", test_rounding_mode},
    SHAPE_TESTS,
    {"threads at once", test_threads},
    {"staging in chunks", test_staging},
    {"long arrays and long runs of one key", test_long_arrays},
    {"cudaDeviceReset between calls", test_reset},
#ifdef CUDA_STANDIN
    {"only partial results reach the host, and nothing is allocated twice", test_traffic},
    {"a failure of any CUDA call is reported", test_every_result_is_checked},
    {"a plan that runs out of memory is refused, and leaks nothing", test_plan_without_memory},
    {"the host cannot touch device memory", test_device_memory_faults},
#else
    {"dot products that fill every warp's registers", test_huge_dots},
    {"arrays that fill the GPU", test_huge_array},
#endif
    CU_TEST_INFO_NULL};

static int run_tests(const char *which)
{
    if (strcmp(which, "all") == 0)
        return run_suite("engine", ALL_TESTS);
    if (strcmp(which, "shapes") == 0)
        return run_suite("engine", (const CU_TestInfo[]){SHAPE_TESTS, CU_TEST_INFO_NULL});
    char *rest;
    const size_t index = strtoul(which, &rest, 10) - 1;
    if (*rest || index >= LENGTH(ALL_TESTS) - 1) {
        fprintf(stderr, "there is no test %s\n", which);
        return 2;
    }
    return run_suite("engine", (const CU_TestInfo[]){ALL_TESTS[index], CU_TEST_INFO_NULL});
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fprintf(stderr, "usage: %s MODULE shapes|all|list|NUMBER|probe\n", argv[0]);
        return 2;
    }
    if (strcmp(argv[2], "list") == 0) {
        for (const CU_TestInfo *test = ALL_TESTS; test->pName; test++)
            puts(test->pName);
        return 0;
    }
    void *library = dlopen(argv[1], RTLD_NOW);
    module = library ? dlsym(library, "shmemi_gpu_module") : NULL;
    if (!module) {
        printf("Bail out! %s\n", dlerror());
        return 1;
    }
    gpu = &module->engine;
    const char *problem = module->start(report_failure);
    if (problem) {
        printf("no GPU: %s\n", problem);
        return SKIPPED;
    }
    if (strcmp(argv[2], "probe") == 0)
        return 0;

    seed_random(test_seed());
    int status = run_tests(argv[2]);
    module->trim();
    return status;
}
