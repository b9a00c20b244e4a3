/* Reductions of GPU memory.
 *
 * Each call is made twice, on host buffers and on the kind under test, and must give the same bits.
 * Fast mode gets values whose sums are exact in any order. */
#include <complex.h>

#include "../arith/each.h"
#include "arith/elements.h"
#include "scenarios.h"

static void *values_for_mode(enum elem_type type, size_t count)
{
    enum values any = random_bits() & 1 ? SPREAD : (enum values)random_below(VALUES_COUNT);
    return random_values(type, mode == SHMEMX_REDUCE_FAST ? INTEGERS : any, count);
}

/* Traffic is counted by the stand-in alone, and only where all the arguments are on the device. */
#ifdef CUDA_STANDIN
static struct standin_counts counted;

static void start_counting(void)
{
    counted = standin_count();
}

static void expect_traffic(size_t least_launches, size_t most_bytes_to_host)
{
    struct standin_counts now = standin_count();
    EXPECT(now.pageable_copies == counted.pageable_copies);
    EXPECT(now.managed_allocations == counted.managed_allocations);
    if (memory == MIXED)
        return;
    EXPECT(now.launches - counted.launches >= least_launches);
    EXPECT(now.device_to_host_bytes - counted.device_to_host_bytes <= most_bytes_to_host);
}
#else
#define start_counting() ((void)0)
#define expect_traffic(least_launches, most_bytes_to_host) \
    ((void)(least_launches), (void)(most_bytes_to_host))
#endif

static bool spans_nodes(void)
{
    return shmem_team_n_pes(SHMEM_TEAM_SHARED) < npes;
}

// clang-format off
#define REDUCTIONS(X)                                                                \
    X(double_sum_reduce, TYPE_DOUBLE)            X(float_sum_reduce, TYPE_FLOAT)     \
    X(double_prod_reduce, TYPE_DOUBLE)           X(float_max_reduce, TYPE_FLOAT)     \
    X(double_min_reduce, TYPE_DOUBLE)            X(short_sum_reduce, TYPE_INT16)     \
    X(complexd_sum_reduce, TYPE_COMPLEX_DOUBLE)  X(uint8_max_reduce, TYPE_UINT8)     \
    X(complexf_prod_reduce, TYPE_COMPLEX_FLOAT)  X(uint64_xor_reduce, TYPE_UINT64)   \
    X(double_sum_inscan, TYPE_DOUBLE)            X(float_sum_exscan, TYPE_FLOAT)     \
    X(int_sum_exscan, TYPE_INT32)
#define WRAPPER(name, type) \
    static int name(void *dest, const void *source, size_t count) { return shmem_##name(team, dest, source, count); }
#define ROW(name, type) {#name, name, type},
REDUCTIONS(WRAPPER)
// clang-format on

static const struct reduction {
    const char *name;
    int (*call)(void *dest, const void *source, size_t count);
    enum elem_type type;
} REDUCTION_TABLE[] = {REDUCTIONS(ROW)};

/* Within a node, sums are made in kernels and nothing comes to the host. Only a leader brings data
 * down, once, on its way to other nodes, and the host then folds it. Without IPC, and for
 * estimates, each member brings its own. */
static void expect_reduction_traffic(size_t bytes)
{
    if (getenv("CUDA_STANDIN_IPC") || getenv("CUDA_STANDIN_PEERS")) {
        expect_traffic(0, bytes);
        return;
    }
    const int members = shmem_team_n_pes(SHMEM_TEAM_SHARED);
    bool is_scan = strstr(routine, "scan") != NULL, is_long = bytes > 16 << 10;
    bool is_leader = shmem_team_my_pe(SHMEM_TEAM_SHARED) == 0;
    /* Other modes may leave a node's members unfolded. */
    bool folds_node = !spans_nodes() || (mode == SHMEMX_REDUCE_FAST && members > 1 && is_leader);
    bool folds = is_scan ? me > 0 && me == npes - 1 && (members > 1 || !spans_nodes()) : folds_node;
    size_t leaving = bytes * (mode == SHMEMX_REDUCE_FAST && !is_scan ? 1 : (size_t)members);
    if (!spans_nodes() || !is_leader)
        leaving = 0;
    if (getenv("SHMEM_ALGORITHM") && mode == SHMEMX_REDUCE_EXACT && !is_leader)
        leaving = bytes;
    if (spans_nodes() && is_scan && mode == SHMEMX_REDUCE_EXACT)
        leaving = 80 * leaving + 64; /* in fixed point, after finding the window */
    expect_traffic(folds && is_long, leaving);
}

static void try_reduction(const struct reduction *reduction, size_t count)
{
    size_t size = elem_size(reduction->type);
    void *values = values_for_mode(reduction->type, count), *expected = malloc(count * size + 1);
    routine = reduction->name;
    EXPECT(reduction->call(expected, values, count) == 0);

    bool in_place = random_below(3) == 0;
    struct array source = place(0, values, count, size);
    struct array dest = in_place ? source : place(1, NULL, count, size);
    start_counting();
    EXPECT(reduction->call(dest.data, source.data, count) == 0);
    expect_reduction_traffic(count * size);

    expect_and_free(dest, expected);
    if (in_place)
        free(values);
    else
        expect_and_free(source, values);
}

static void test_reductions(void)
{
    static const size_t COUNTS[] = {0, 1, 3, 130, 20011};
    static size_t turn;
    for (size_t i = 0; i < LENGTH(COUNTS); i++)
        try_reduction(&REDUCTION_TABLE[0], COUNTS[i]);
    for (size_t i = 1; i < LENGTH(REDUCTION_TABLE); i++)
        try_reduction(&REDUCTION_TABLE[i], COUNTS[1 + (i + turn) % 4]);
    turn++;
}

/* results has room for two. The second halves of x and y are the second field or product. */
static void call_global(int which, enum elem_type type, void *results, const void *x, const void *y,
                        size_t count)
{
    const size_t half = count / 2;
    const double *xs[] = {x, (const double *)x + half}, *ys[] = {y, (const double *)y + half};
    int status = -1;
    // clang-format off
    if (type == TYPE_FLOAT) switch (which) {
        case 0: status = shmemx_float_global_sum(team, results, x, count); break;
        case 1: status = shmemx_float_global_dot(team, results, x, y, count); break;
        case 2: status = shmemx_float_global_max(team, results, x, count); break;
        default: status = shmemx_float_global_sum_fields(team, results, x, half, 2, count - half);
    } else switch (which) {
        case 0: status = shmemx_double_global_sum(team, results, x, count); break;
        case 1: status = shmemx_double_global_dot(team, results, x, y, count); break;
        case 2: status = shmemx_double_global_min(team, results, x, count); break;
        default: status = shmemx_double_global_dots(team, results, xs, ys, half, 2);
    }
    // clang-format on
    EXPECT(status == 0);
}

static void test_global(void)
{
    routine = "global";
    FOR_EACH_TYPE (type, TYPE_FLOAT, TYPE_DOUBLE)
        for (int which = 0; which < 4; which++) {
            size_t size = elem_size(type), nresults = which == 3 ? 2 : 1;
            size_t count = random_below(6) == 0 ? 0 : 3000 + random_below(1000);
            void *x = values_for_mode(type, count), *y = values_for_mode(type, count);
            void *expected = malloc(2 * size);
            call_global(which, type, expected, x, y, count);

            struct array placed_x = place(0, x, count, size), placed_y = place(1, y, count, size);
            struct array results = place(2, NULL, nresults, size);
            start_counting();
            call_global(which, type, results.data, placed_x.data, placed_y.data, count);
            expect_traffic(count > 0, nresults * sizeof(shmemx_accum_t));
            expect_and_free(results, expected);
            expect_and_free(placed_x, x);
            expect_and_free(placed_y, y);
        }
}

static void sum_by_key(enum elem_type type, void *dest, size_t nkeys, const void *keys,
                       const void *values, size_t count)
{
    EXPECT((type == TYPE_FLOAT
                ? shmemx_float_sum_by_key(team, dest, nkeys, keys, values, count)
                : shmemx_double_sum_by_key(team, dest, nkeys, keys, values, count)) == 0);
}

/* A member goes by key or by plan, as chance has it. */
static void test_keys(void)
{
    enum { NKEYS = 9 };
    routine = "sum_by_key or sum_by_plan";
    FOR_EACH_TYPE (type, TYPE_FLOAT, TYPE_DOUBLE) {
        size_t size = elem_size(type), count = random_below(6) == 0 ? 0 : 8000 + random_below(1000);
        int32_t *keys = random_values(TYPE_INT32, SPREAD, count);
        for (size_t i = 0; i < count; i++) /* some keys are on no PE, and some on one */
            keys[i] = (int32_t)(type == TYPE_FLOAT ? i * 3 / count : random_below(3)) + me % 4;
        void *values = values_for_mode(type, count), *expected = malloc(NKEYS * size);
        sum_by_key(type, expected, NKEYS, keys, values, count);

        struct array placed_keys = place(0, keys, count, sizeof *keys);
        struct array placed = place(1, values, count, size), dest = place(2, NULL, NKEYS, size);
        size_t to_host = mode == SHMEMX_REDUCE_EXACT ? NKEYS * sizeof(shmemx_accum_t) : 512;
        if (random_below(2)) {
            start_counting();
            sum_by_key(type, dest.data, NKEYS, placed_keys.data, placed.data, count);
            expect_traffic(count > 0, to_host);
            expect_and_free(placed_keys, keys);
        } else {
            shmemx_key_plan_t plan;
            EXPECT(shmemx_key_plan_create(&plan, NKEYS, placed_keys.data, count) == 0);
            expect_and_free(placed_keys, keys);
            start_counting();
            EXPECT((type == TYPE_FLOAT
                        ? shmemx_float_sum_by_plan(team, dest.data, plan, placed.data)
                        : shmemx_double_sum_by_plan(team, dest.data, plan, placed.data)) == 0);
            expect_traffic(count > 0, to_host);
            shmemx_key_plan_destroy(plan);
        }
        expect_and_free(dest, expected);
        expect_and_free(placed, values);
    }
}

void test_team(shmem_team_t tested, enum memory first)
{
    team = tested;
    FOR_EACH_MODE {
        for (memory = first; memory < MEMORIES; memory++) {
            test_reductions();
            test_global();
            test_keys();
            test_boxes();
        }
    }
}

/* Even PEs alone have GPU memory, and the others have not so much as loaded the module. PE 1 has
 * symmetric memory. In slices, it is read in place even where it would fit a mailbox. */
void test_host_only_partners(void)
{
    enum { MOST = 64000 };
    static const size_t COUNTS[] = {1, 40, 1000, 1600, MOST};
    void *symmetric = shmem_malloc(array_room(MOST * sizeof(double)));
    FOR_EACH_MODE {
        for (size_t i = 0; i < LENGTH(COUNTS); i++) {
            const size_t count = COUNTS[i];
            double *values = values_for_mode(TYPE_DOUBLE, count), *expected = malloc(count * 8);
            shmem_double_sum_reduce(team, expected, values, count);
            struct array array = me == 1 ? array_in(symmetric, values, count, 8)
                                         : array_create(me % 2 ? HOST : DEVICE, values, count, 8);
            shmem_double_sum_reduce(team, array.data, array.data, count);
            expect_and_free(array, expected);
            free(values);
        }
    }
    shmem_free(symmetric);
}

/* Longer than any staging area, and with nothing allocated the second time. */
void test_long_vector(void)
{
    enum { COUNT = 4500001 };
    shmemx_team_set_reduce_mode(team, mode = SHMEMX_REDUCE_ORDERED);
    try_reduction(&REDUCTION_TABLE[0], COUNT);
#ifdef CUDA_STANDIN
    void *x = NULL;
    CUDA(cudaMalloc(&x, COUNT * sizeof(double)));
    size_t allocations = standin_count().allocations;
    shmem_double_sum_reduce(team, x, x, COUNT);
    EXPECT(standin_count().allocations == allocations);
    CUDA(cudaFree(x));
#endif
}

void test_managed(void)
{
    memory = USERS_MANAGED;
    FOR_EACH_MODE {
        try_reduction(&REDUCTION_TABLE[0], 130);
    }
    test_global();
}

void sum_on_device(void)
{
    try_reduction(&REDUCTION_TABLE[0], 100);
}

void leave_plan(void)
{
    shmemx_key_plan_t plan;
    struct array keys = array_create(DEVICE, (int32_t[]){1, 0}, 2, sizeof(int32_t));
    EXPECT(shmemx_key_plan_create(&plan, 2, keys.data, 2) == 0);
    array_destroy(keys);
}
