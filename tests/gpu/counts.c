/* What calls cost, in the things that the stand-in counts. Each call is made twice, and the second
 * counts, because the first may allocate. */
#include <stdio.h>

#include "scenarios.h"

static struct standin_counts before, after;

#define COUNT_CALL(call)          \
    do {                          \
        EXPECT((call) == 0);      \
        before = standin_count(); \
        EXPECT((call) == 0);      \
        after = standin_count();  \
    } while (0)
#define COUNTED(what) (after.what - before.what)

enum { NLOCAL = 3000, MANY_FIELDS = 16 };
enum shape_of_call { FIELDS, DOTS, BOX, SHAPES_OF_CALL };

static int sum_fields(enum shape_of_call shape, const double *x, size_t nfields)
{
    const double *xs[MANY_FIELDS];
    double results[MANY_FIELDS];
    const shmemx_double_box_t box = {2,
                                     {48, 50},
                                     .values = {x, {1, 60}, NLOCAL},
                                     .weights = {x, {1, 60}, 0},
                                     .mask = {.first = x, .element_size = 8, .strides = {1, 60}}};
    for (size_t i = 0; i < nfields; i++)
        xs[i] = x + i * NLOCAL;
    return shape == FIELDS
               ? shmemx_double_global_sum_fields(team, results, x, NLOCAL, nfields, NLOCAL)
           : shape == DOTS ? shmemx_double_global_dots(team, results, xs, xs, NLOCAL, nfields)
                           : shmemx_double_global_sum_box(team, results, &box, nfields);
}

void count_field_calls(void)
{
    const double *x = filled_on_device(0.1, (size_t)MANY_FIELDS * NLOCAL);
    FOR_EACH_MODE
        for (enum shape_of_call shape = FIELDS; shape < SHAPES_OF_CALL; shape++) {
            COUNT_CALL(sum_fields(shape, x, 1));
            const size_t launches = COUNTED(launches);
            COUNT_CALL(sum_fields(shape, x, MANY_FIELDS));
            printf("%d fields: %zu launches, %zu synchronisations, %zu copies to the host\n",
                   MANY_FIELDS, COUNTED(launches), COUNTED(synchronisations),
                   COUNTED(copies_to_host));
            EXPECT(launches > 0 && COUNTED(launches) == launches);
            EXPECT(COUNTED(synchronisations) == 1 && COUNTED(copies_to_host) == 1);
        }

    double sum;
    shmemx_team_set_reduce_mode(team, mode = SHMEMX_REDUCE_ORDERED);
    COUNT_CALL(shmemx_double_global_sum(team, &sum, x, 1000));
    EXPECT(COUNTED(launches) == 1 && COUNTED(copies_to_host) == 1);
}

static const int32_t *keys_on_device(size_t nkeys, size_t count, bool are_sorted)
{
    int32_t *keys = allocate(count * sizeof *keys);
    for (size_t i = 0; i < count; i++)
        keys[i] = (int32_t)(are_sorted ? i * nkeys / count : random_below(nkeys));
    const struct array array = array_create(DEVICE, keys, count, sizeof *keys);
    free(keys);
    return array.data;
}

void count_plan_sorts(void)
{
    enum { NKEYS = 50 };
    const int32_t *keys = keys_on_device(NKEYS, NLOCAL, false);
    double *values = filled_on_device(1, NLOCAL), *sums = filled_on_device(0, NKEYS);
    shmemx_key_plan_t plan;
    EXPECT(shmemx_key_plan_create(&plan, NKEYS, keys, NLOCAL) == 0);
    FOR_EACH_MODE {
        COUNT_CALL(shmemx_double_sum_by_key(team, sums, NKEYS, keys, values, NLOCAL));
        EXPECT(COUNTED(sorts) == (mode != SHMEMX_REDUCE_FAST));
        COUNT_CALL(shmemx_double_sum_by_plan(team, sums, plan, values));
        EXPECT(COUNTED(sorts) == 0);
    }
}

/* The tables of addresses that kernels are given are allowed for. */
void count_crossings(void)
{
    enum { BYTES = 4 * MIB, COUNT = BYTES / sizeof(double), TABLES = 4096 };
    double *source = filled_on_device(0.1, COUNT), *dest = filled_on_device(0, COUNT);
    FOR_EACH_MODE {
        COUNT_CALL(shmem_double_sum_reduce(team, dest, source, COUNT));
        const long own[] = {(long)COUNTED(device_to_host_bytes),
                            (long)COUNTED(host_to_device_bytes)};
        long all[2];
        shmem_long_sum_reduce(team, all, own, 2);
        printf("PE %d, mode %d: %ld bytes to the host and %ld back\n", me, mode, own[0], own[1]);
        EXPECT(all[0] <= (long)npes * BYTES && own[1] <= BYTES + TABLES);
    }
}

/* The one copy is that of the result to a stage, or none. */
void count_slice_copies(void)
{
    enum { COUNT = MIB / sizeof(double) };
    double *source = filled_on_device(1, COUNT), *dest = filled_on_device(0, COUNT);
    FOR_EACH_MODE {
        COUNT_CALL(shmem_double_sum_reduce(team, dest, source, COUNT));
        printf("%zu launches, %zu copies, %zu synchronisations\n", COUNTED(launches),
               COUNTED(copies_on_device), COUNTED(synchronisations));
        EXPECT(is_filled(dest, npes, COUNT));
        EXPECT(COUNTED(launches) == 2 && COUNTED(copies_on_device) <= 1);
        EXPECT(COUNTED(synchronisations) <= 4);
    }
}

static size_t launches_for_keys(size_t nkeys)
{
    const int32_t *keys = keys_on_device(nkeys, NLOCAL, true);
    double *values = filled_on_device(0.1, NLOCAL), *sums = filled_on_device(0, nkeys);
    before = standin_count();
    EXPECT(shmemx_double_sum_by_key(team, sums, nkeys, keys, values, NLOCAL) == 0);
    after = standin_count();
    printf("%zu keys: %zu launches\n", nkeys, COUNTED(launches));
    return COUNTED(launches);
}

/* The sums of the larger call take several times 2 MiB. */
void count_key_pieces(void)
{
    shmemx_team_set_reduce_mode(team, mode = SHMEMX_REDUCE_EXACT);
    EXPECT(launches_for_keys(1 << 18) == launches_for_keys(1 << 12));
}

/* Terms of two magnitudes, too far apart for the registers. Each lane has limbs of its own, so no
 * word takes more than a lane's share of the terms. */
void count_hot_atomics(void)
{
    enum { COUNT = 1 << 16, LANES = 32 };
    double *values = allocate(COUNT * sizeof *values), sum;
    for (size_t i = 0; i < COUNT; i++)
        values[i] = (random_below(8) ? 1e-200 : 1e200) * (double)random_bits();
    const struct array x = array_create(DEVICE, values, COUNT, sizeof *values);
    free(values);
    shmemx_team_set_reduce_mode(team, mode = SHMEMX_REDUCE_EXACT);
    COUNT_CALL(shmemx_double_global_sum(team, &sum, x.data, COUNT));
    printf("%d terms: %zu atomics in turn\n", COUNT, COUNTED(hottest_atomics));
    EXPECT(COUNTED(hottest_atomics) > 0 && COUNTED(hottest_atomics) <= COUNT / LANES);
}
