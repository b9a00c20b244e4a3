/* The global sums, dots, maxima and minima, under random cuts. */
#include <stdlib.h>

#include "cases.h"
#include "cuts.h"
#include "support/controls.h"

enum { MAX_VALUES = 6000 };

/* Calls the float or the double form of a routine, under the trial's controls. */
#define CALL(trial, routine, ...)                                                     \
    do {                                                                              \
        set_controls((trial)->controls);                                              \
        int status = (trial)->format == &float_format                                 \
                         ? shmemx_float_##routine((trial)->group.team, __VA_ARGS__)   \
                         : shmemx_double_##routine((trial)->group.team, __VA_ARGS__); \
        expect_controls_kept();                                                       \
        EXPECT(status == 0);                                                          \
    } while (0)

static void *take(struct trial *trial, enum role role, size_t count)
{
    struct placement placement =
        arrange_at_random(&trial->random, trial->group.rank, trial->group.size);
    return take_buffer(&placement, role, trial->format->size, count * trial->format->size);
}

static enum flavour any_flavour(struct trial *trial)
{
    return random_below(&trial->random, 4) ? random_flavour(&trial->random, trial->group.mode)
                                           : SPREAD;
}

static void check_sum_max_and_min(struct trial *trial)
{
    cut(trial, MAX_VALUES);
    real *values = whole_array(trial, any_flavour(trial));
    void *x = take(trial, SOURCE, trial->count);
    void *result = take(trial, DEST, 1);
    store_part(trial, x, values);

    struct answer sum = dot_in_mode(trial->format, trial->group.mode, values, NULL, trial->total);
    CALL(trial, global_sum, result, x, trial->count);
    expect_answer(trial, "global_sum", result, sum);
    settle(trial, result, 1);

    if (trial->group.mode == SHMEMX_REDUCE_EXACT) {
        shuffle(&trial->random, values, NULL, trial->total);
        store_part(trial, x, values);
        CALL(trial, global_sum, result, x, trial->count);
        expect_answer(trial, "global_sum after a shuffle", result, sum);
    }

    trial->controls = (unsigned)random_below(&own, CONTROL_COMBINATIONS);
    CALL(trial, global_max, result, x, trial->count);
    expect_answer(trial, "global_max", result, (struct answer){maximum(values, trial->total), 0});
    CALL(trial, global_min, result, x, trial->count);
    expect_answer(trial, "global_min", result, (struct answer){minimum(values, trial->total), 0});
    expect_guards(result, trial->format->size);
    free(values);
}

static void check_fields(struct trial *trial)
{
    size_t fields = 1 + random_size(&trial->random, 300);
    size_t size = trial->format->size;
    cut(trial, MAX_VALUES / fields);
    size_t ld = trial->count + random_below(&own, 2) * random_below(&own, 9);
    void *x = take(trial, SOURCE, fields * ld);
    void *results = take(trial, DEST, fields);
    struct answer *answers = allocate(fields, sizeof *answers);
    for (size_t field = 0; field < fields; field++) {
        real *values = whole_array(trial, any_flavour(trial));
        store_part(trial, (char *)x + field * ld * size, values);
        answers[field] = dot_in_mode(trial->format, trial->group.mode, values, NULL, trial->total);
        free(values);
    }

    CALL(trial, global_sum_fields, results, x, trial->count, fields, ld);
    for (size_t field = 0; field < fields; field++)
        expect_answer(trial, "global_sum_fields", (char *)results + field * size, answers[field]);
    expect_guards(results, fields * size);
    settle(trial, results, fields);
    free(answers);
}

static struct answer pose_dot(struct trial *trial, void *x, void *y)
{
    real *xs = whole_array(trial, any_flavour(trial));
    real *ys = whole_array(trial, any_flavour(trial));
    if (random_below(&trial->random, 3) == 0) /* one factor throughout keeps x's cancellation */
        for (size_t i = 1; i < trial->total; i++)
            ys[i] = ys[0];
    struct answer answer = dot_in_mode(trial->format, trial->group.mode, xs, ys, trial->total);
    if (trial->group.mode == SHMEMX_REDUCE_EXACT)
        shuffle(&trial->random, xs, ys, trial->total);
    store_part(trial, x, xs);
    store_part(trial, y, ys);
    free(xs);
    free(ys);
    return answer;
}

static void check_dots(struct trial *trial)
{
    enum { MAX_DOTS = 70 };
    size_t dots = 1 + random_size(&trial->random, MAX_DOTS - 1);
    size_t size = trial->format->size;
    cut(trial, MAX_VALUES / dots);
    char *arrays = take(trial, SOURCE, 2 * dots * trial->count);
    void *results = take(trial, DEST, dots);
    void *xs[MAX_DOTS], *ys[MAX_DOTS];
    struct answer answers[MAX_DOTS];
    size_t dot = 0;
    do {
        xs[dot] = arrays + 2 * dot * trial->count * size;
        ys[dot] = arrays + (2 * dot + 1) * trial->count * size;
        answers[dot] = pose_dot(trial, xs[dot], ys[dot]);
    } while (++dot < dots);

    CALL(trial, global_dot, results, xs[0], ys[0], trial->count);
    expect_answer(trial, "global_dot", results, answers[0]);
    CALL(trial, global_dots, results, (void *)xs, (void *)ys, trial->count, dots);
    for (dot = 0; dot < dots; dot++)
        expect_answer(trial, "global_dots", (char *)results + dot * size, answers[dot]);
    expect_guards(results, dots * size);
    settle(trial, results, dots);
}

static void check_long_sum(struct trial *trial)
{
    do
        cut(trial, 70000);
    while (trial->total < 30000);
    bool is_fast = trial->group.mode == SHMEMX_REDUCE_FAST;
    real *values =
        whole_array(trial, is_fast || random_below(&trial->random, 2) ? SPREAD : OUTLIERS);
    void *x = take(trial, SOURCE, trial->count);
    void *result = take(trial, DEST, 1);
    store_part(trial, x, values);
    CALL(trial, global_sum, result, x, trial->count);
    expect_answer(trial, "global_sum", result,
                  dot_in_mode(trial->format, trial->group.mode, values, NULL, trial->total));
    free(values);
}

/* In fast mode the tolerance grows with the count, and could hide a lost value. Not with these. */
static void check_whole_numbers(struct trial *trial)
{
    cut(trial, 100000);
    size_t size = trial->format->size;
    void *x = take(trial, SOURCE, trial->count);
    void *result = take(trial, DEST, 1);
    long sum = 0, squares = 0;
    for (size_t i = 0; i < trial->total; i++) {
        long value = (long)(i % 7 + 1);
        sum += value;
        squares += value * value;
        if (i - trial->first < trial->count)
            write_real(trial->format, (char *)x + (i - trial->first) * size, value);
    }
    CALL(trial, global_sum, result, x, trial->count);
    expect_answer(trial, "global_sum", result, (struct answer){sum, 0});
    CALL(trial, global_dot, result, x, x, trial->count);
    expect_answer(trial, "global_dot", result, (struct answer){squares, 0});
}

static void global_sum_max_and_min(void)
{
    run_trials(check_sum_max_and_min, 12);
    run_trials(check_whole_numbers, 2);
}

static void global_sum_of_many_values(void)
{
    run_trials(check_long_sum, 1);
}

static void global_sum_fields(void)
{
    run_trials(check_fields, 5);
}

static void global_dots(void)
{
    run_trials(check_dots, 6);
}

const struct test_case global_cases[] = {
    CASE(global_sum_max_and_min),
    CASE(global_sum_of_many_values),
    CASE(global_sum_fields),
    CASE(global_dots),
    END_OF_CASES,
};
