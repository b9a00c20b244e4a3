/* The exact accumulator, which the team's mode must not affect. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cases.h"
#include "cuts.h"
#include "support/controls.h"

enum way { ONE_BY_ONE, AS_ARRAY, STRIDED, BACKWARDS, MERGED, WAYS };

static void add_array(const struct trial *trial, shmemx_accum_t *accum, const void *x, size_t count,
                      ptrdiff_t stride)
{
    if (trial->format == &float_format)
        shmemx_float_accum_add_array(accum, x, count, stride);
    else
        shmemx_double_accum_add_array(accum, x, count, stride);
}

static void add_values(const struct trial *trial, shmemx_accum_t *accum, const void *x)
{
    const char *bytes = x;
    size_t size = trial->format->size;
    size_t count = trial->count;
    shmemx_accum_t other;
    switch (count ? (enum way)random_below(&own, WAYS) : AS_ARRAY) {
    case ONE_BY_ONE:
        for (size_t i = 0; i < count; i++) {
            if (trial->format == &float_format)
                shmemx_accum_add(accum, ((const float *)x)[i]);
            else
                shmemx_accum_add(accum, ((const double *)x)[i]);
        }
        break;
    case STRIDED:
        for (size_t start = 0; start < 3 && start < count; start++)
            add_array(trial, accum, bytes + start * size, (count - start + 2) / 3, 3);
        break;
    case BACKWARDS:
        add_array(trial, accum, bytes + (count - 1) * size, count, -1);
        break;
    case MERGED:
        memset(&other, POISON, sizeof other);
        shmemx_accum_init(&other);
        add_array(trial, &other, x, count / 2, 1);
        add_array(trial, accum, bytes + count / 2 * size, count - count / 2, 1);
        shmemx_accum_merge(accum, &other);
        break;
    default:
        add_array(trial, accum, x, count, 1);
    }
}

static void expect_value(const struct trial *trial, const shmemx_accum_t *accum, real expected)
{
    union {
        float as_float;
        double as_double;
    } value;
    set_controls(trial->controls);
    if (trial->format == &float_format)
        value.as_float = shmemx_float_accum_value(accum);
    else
        value.as_double = shmemx_double_accum_value(accum);
    expect_controls_kept();
    expect_answer(trial, "accum_value", &value, (struct answer){expected, 0});
}

/* Adds the caller's part of a sum or a dot product, and returns the value of the whole. */
static real fill(struct trial *trial, shmemx_accum_t *accum)
{
    bool is_dot = random_below(&trial->random, 3) == 0;
    real *xs = whole_array(trial, random_flavour(&trial->random, SHMEMX_REDUCE_EXACT));
    real *ys = whole_array(trial, random_flavour(&trial->random, SHMEMX_REDUCE_EXACT));
    void *x = allocate(trial->count, trial->format->size);
    void *y = allocate(trial->count, trial->format->size);
    store_part(trial, x, xs);
    store_part(trial, y, ys);

    set_controls(trial->controls);
    if (!is_dot)
        add_values(trial, accum, x);
    else if (trial->format == &float_format)
        shmemx_float_accum_add_dot(accum, x, y, trial->count);
    else
        shmemx_double_accum_add_dot(accum, x, y, trial->count);
    expect_controls_kept();

    expect_value(trial, accum,
                 exact_dot(trial->format, xs + trial->first, is_dot ? ys + trial->first : NULL,
                           trial->count));
    real whole = exact_dot(trial->format, xs, is_dot ? ys : NULL, trial->total);
    free(x);
    free(y);
    free(xs);
    free(ys);
    return whole;
}

static void check_accumulators(struct trial *trial)
{
    size_t count = 1 + random_size(&trial->random, 150);
    cut(trial, 4000 / count);
    trial->controls = (unsigned)random_below(&own, CONTROL_COMBINATIONS);
    struct placement placement =
        arrange_at_random(&trial->random, trial->group.rank, trial->group.size);
    size_t bytes = count * sizeof(shmemx_accum_t);
    shmemx_accum_t *accums = take_buffer(&placement, DEST, _Alignof(shmemx_accum_t), bytes);
    real *wholes = allocate(count, sizeof *wholes);
    memset(accums, 0, bytes);
    for (size_t i = 0; i < count; i++)
        wholes[i] = fill(trial, &accums[i]);

    EXPECT(shmemx_accum_reduce(trial->group.team, accums, count) == 0);
    for (size_t i = 0; i < count; i++) {
        shmemx_accum_t restored = accums[i]; /* plain data, as if from a checkpoint */
        expect_value(trial, &restored, wholes[i]);
    }
    expect_guards(accums, bytes);
    free(wholes);
}

static void accumulators_under_random_cuts(void)
{
    run_trials(check_accumulators, 4);
}

static void one_accumulator_takes_both_types(void)
{
    shmemx_accum_t accum = {0};
    EXPECT(shmemx_double_accum_value(&accum) == 0 && !signbit(shmemx_double_accum_value(&accum)));
    shmemx_float_accum_add(&accum, 1);
    shmemx_float_accum_add(&accum, 0x1p-24F);
    EXPECT(shmemx_float_accum_value(&accum) == 1);
    shmemx_double_accum_add(&accum, 0x1p-200);
    EXPECT(shmemx_double_accum_value(&accum) == 1 + 0x1p-24);
    EXPECT(shmemx_float_accum_value(&accum) == 1 + 0x1p-23F); /* by way of double it would be 1 */
}

/* Doubling stands in for adding 2^63 products, each the largest there is. */
static void accumulator_holds_2_to_the_63_products(void)
{
    const double largest = 0x1.fffffffffffffp1023, opposite = -largest;
    shmemx_accum_t up = {0}, down = {0};
    shmemx_double_accum_add_dot(&up, &largest, &largest, 1);
    shmemx_double_accum_add_dot(&down, &largest, &opposite, 1);
    for (int i = 0; i < 63; i++) {
        shmemx_accum_t copy = down;
        shmemx_accum_merge(&down, &copy);
        shmemx_accum_merge(&up, &up);
    }
    EXPECT(shmemx_double_accum_value(&up) == INFINITY);
    shmemx_double_accum_add(&up, 0x1p-1074);
    shmemx_accum_merge(&up, &down);
    EXPECT(shmemx_double_accum_value(&up) == 0x1p-1074);
}

const struct test_case accumulator_cases[] = {
    CASE(accumulators_under_random_cuts),
    CASE(one_accumulator_takes_both_types),
    CASE(accumulator_holds_2_to_the_63_products),
    END_OF_CASES,
};
