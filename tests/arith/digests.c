/* Prints a digest of every family of reproducible results, for comparing machines. It needs only
 * libc, so that it can be cross-compiled. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "../box/sample.h"
#include "../common/controls.h"
#include "arith/wide.h"
#include "each.h"
#include "kernel/box_fields.h"
#include "kernel/fpenv.h"
#include "kernel/kernel.h"
#include "samples.h"
#include "summary/exact.h"
#include "summary/ordered.h"

static const struct engine *const engine = &shmemi_host_engine;
static uint64_t digest;

/* FNV-1a */
static void absorb(const void *data, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        digest = (digest ^ ((const unsigned char *)data)[i]) * UINT64_C(0x100000001b3);
}

static void fold_sample(enum elem_type type, enum elem_type part, enum reduce_op op, int round)
{
    size_t nsources = 1 + (round % 3 ? random_below(9) : random_length(7));
    size_t count = random_below(70), bytes = count * elem_size(type);
    struct sources sources = sources_create(nsources, bytes / elem_size(part), elem_size(part));
    for (size_t s = 0; s < nsources; s++)
        random_bytes(sources.arrays[s], bytes);
    if (is_floating(type))
        sources_fill(sources, format_of(part), round % SHAPE_COUNT, bytes / elem_size(part));
    engine->fold(type, op, sources.arrays[0], (const void *const *)sources.arrays, nsources, count);
    absorb(sources.arrays[0], bytes);
    sources_destroy(sources);
}

static void integer_folds(int round)
{
    static const enum reduce_op ops[] = {INTEGER_OPS};
    FOR_EACH_TYPE (type, INTEGER_TYPES)
        fold_sample(type, type, ops[round % (sizeof ops / sizeof *ops)], round);
}

static void tree_folds(int round)
{
    FOR_EACH_OP (op, REAL_OPS) {
        fold_sample(TYPE_FLOAT, TYPE_FLOAT, op, round);
        fold_sample(TYPE_DOUBLE, TYPE_DOUBLE, op, round);
    }
    fold_sample(TYPE_COMPLEX_FLOAT, TYPE_FLOAT, OP_PROD, round);
    fold_sample(TYPE_COMPLEX_DOUBLE, TYPE_DOUBLE, OP_PROD, round);
}

static void exact_folds(int round)
{
    fold_sample(TYPE_FLOAT, TYPE_FLOAT, OP_EXACT_SUM, round);
    fold_sample(TYPE_DOUBLE, TYPE_DOUBLE, OP_EXACT_SUM, round);
}

static void reduce_array(enum elem_type type, const void *x, const void *y, size_t count)
{
    size_t size = elem_size(type), cut = random_below(count + 1);
    struct accum accum = {0};
    uint128 results[5] = {0};
    _Alignas(8) char memory[2][BUNDLE_MOST_BYTES];
    struct bundles bundles = shmemi_plan_bundles(NULL, type, 1, TREE_MAX_SUBTREES);
    struct estimate estimates[2];
    for (size_t part = 0; part < 2; part++) {
        const size_t first = part * cut;
        const void *xs = (const char *)x + first * size,
                   *ys = y ? (const char *)y + first * size : NULL;
        struct arrays arrays = {type,
                                OP_SUM,
                                1,
                                part ? count - cut : cut,
                                .x = xs,
                                .xs = y ? &xs : NULL,
                                .ys = y ? &ys : NULL};
        bundles.memory = memory[part];
        shmemi_make_bundles(engine, &bundles, &arrays, first, 0);
        shmemi_estimate_sums(&(struct exact_parts){.arrays = &arrays}, &estimates[part]);
    }
    engine->fold(TYPE_BUNDLE, OP_SUM, memory[1], (const void *[]){memory[0], memory[1]}, 2, 1);
    shmemi_finish_bundles(&results[0], &bundles);
    engine->array_exact(type, &accum, x, y, count);
    results[1] = accum_round(format_of(type), &accum);
    /* Estimates differ between processors, but not the sums that they decide. */
    engine->fold(TYPE_ESTIMATE, OP_SUM, estimates, (const void *[]){estimates, estimates + 1}, 2,
                 1);
    results[4] = results[1];
    shmemi_decide_sums(type, &results[4], estimates, 1, 2, &(uint32_t){0});
    engine->array_fast(type, OP_MAX, &results[2], x, NULL, count);
    engine->array_fast(type, OP_MIN, &results[3], x, NULL, count);
    accum_normalize(&accum);
    absorb(results, sizeof results);
    absorb(&accum, sizeof accum);
}

static void arrays(int round)
{
    FOR_EACH_TYPE (type, TYPE_FLOAT, TYPE_DOUBLE) {
        size_t count = random_length(14);
        struct sources pair = sources_create(2, count, elem_size(type));
        fill_sample(format_of(type), round % SHAPE_COUNT, pair.arrays[0], count);
        fill_factors(format_of(type), pair.arrays[1], count);
        reduce_array(type, pair.arrays[0], NULL, count);
        reduce_array(type, pair.arrays[0], pair.arrays[1], count);
        sources_destroy(pair);
    }
}

/* Stores the exact sums of the sources in the first, by way of the travelling form. */
static void sum_by_travel(enum elem_type type, struct sources sources, size_t count)
{
    struct window window = empty_window();
    for (size_t s = 0; s < sources.nsources; s++)
        window = window_union(window, engine->window_of(type, sources.arrays[s], count));
    size_t words = count * wide_words(window);
    int64_t *total = allocate(words * sizeof *total), *wide = allocate(words * sizeof *wide);
    for (size_t s = 0; s < sources.nsources; s++) {
        engine->widen(type, window, wide, sources.arrays[s], count);
        engine->fold(TYPE_INT64, OP_SUM, total, (const void *[]){total, wide}, 2, words);
    }
    engine->narrow(type, window, sources.arrays[0], total, count);
    free(wide);
    free(total);
}

static void travelling_sums(int round)
{
    FOR_EACH_TYPE (type, TYPE_FLOAT, TYPE_DOUBLE) {
        size_t count = random_below(20);
        struct sources sources = sources_create(1 + random_below(9), count, elem_size(type));
        sources_fill(sources, format_of(type), round % SHAPE_COUNT, count);
        sum_by_travel(type, sources, count);
        absorb(sources.arrays[0], count * elem_size(type));
        sources_destroy(sources);
    }
}

static void sums_by_key(int round)
{
    enum { COUNT = 1500, KEYS = 40 };
    enum elem_type type = random_below(2) ? TYPE_FLOAT : TYPE_DOUBLE;
    int32_t keys[COUNT];
    uint8_t present[KEYS];
    void *values = allocate(COUNT * elem_size(type)), *sums = allocate(KEYS * elem_size(type));
    fill_sample(format_of(type), round % SHAPE_COUNT, values, COUNT);
    for (size_t i = 0; i < COUNT; i++)
        keys[i] = (int32_t)random_length(5);
    keys[COUNT - 1 - random_below(COUNT / 2)] = KEYS;
    size_t count = engine->first_bad_key(keys, COUNT, KEYS);

    struct window window = engine->window_of(type, values, count);
    int64_t *wide = allocate(KEYS * wide_words(window) * sizeof *wide);
    struct key_plan *plan = engine->key_plan_create(KEYS, keys, count);
    struct key_groups *both[] = {engine->key_group(type, KEYS, keys, values, count),
                                 engine->key_plan_group(plan, type, values)};
    for (int i = 0; i < 2; i++) {
        engine->key_sums_ordered(both[i], sums, present);
        absorb(sums, KEYS * elem_size(type));
        engine->key_widen(both[i], window, wide, 0, KEYS);
        engine->narrow(type, window, sums, wide, KEYS);
        absorb(sums, KEYS * elem_size(type));
        engine->key_release(both[i]);
    }
    engine->key_plan_destroy(plan);
    free(wide);
    free(sums);
    free(values);
}

/* The estimates differ between machines, but the sums that they decide may not. */
static void boxes(int round)
{
    const struct sample sample =
        sample_create((struct recipe){.type = round % 2 ? TYPE_FLOAT : TYPE_DOUBLE,
                                      .shape = round / 2 % SHAPE_COUNT,
                                      .nfields = 1,
                                      .most = 3000,
                                      .has_weights = random_below(2),
                                      .has_mask = random_below(4) != 0});
    struct box box = sample_box(&sample);
    const struct arrays arrays = {box.type, OP_SUM, 1, sample.count, .box = &box};
    double results[3] = {0};
    struct tree_part part;
    struct accum accum = {0};
    struct estimate estimate;
    uint32_t index;
    shmemi_simplify_box(&box, true);
    shmemi_box_ordered(&box, 0, &part, 0);
    tree_part_value(box.type, &results[0], &part);
    shmemi_box_exact(&box, 0, &accum);
    accum_value(box.type, &results[1], &accum);
    shmemi_estimate_sums(&(struct exact_parts){.arrays = &arrays}, &estimate);
    shmemi_decide_sums(box.type, &results[1], &estimate, 1, 1, &index);
    if (!sample.recipe.has_weights)
        shmemi_box_fast(&box, 0, OP_MIN, &results[2]);
    absorb(results, sizeof results);
    sample_destroy(sample);
}

/* AArch64's long double is binary128. There the engine computes these sums and products of three;
 * on x86-64, the compiler's __float128 and the rounding that MPFR has checked stand in for it. */
static void binary128(int round)
{
    const struct format format = {113, 112, 15, 16};
    uint128 x[3], results[4];
    fill_sample(format, round % SHAPE_COUNT, x, 3);
#ifdef __x86_64__
    __float128 q[3];
    memcpy(q, x, sizeof q);
    __float128 tree[2] = {q[0] + q[1] + q[2], q[0] * q[1] * q[2]};
    memcpy(results, tree, sizeof tree);
    for (int i = 0; i < 2; i++)
        results[i] = __builtin_isnan(tree[i]) ? (uint128)0x7fff8 << 108 : results[i];

    struct window window = window_between(format, -16494, 16271);
    int64_t *wide = allocate(wide_words(window) * sizeof *wide);
    unsigned seen = 0;
    for (int i = 0; i < 3; i++) {
        wide_add_term(window, wide, format_unpack(format, x[i]));
        seen |= format_unpack(format, x[i]).seen;
    }
    wide_set_seen(window, wide, seen);
    results[2] = results[3] = wide_round(format, window, wide);
    free(wide);
#else
    void *arrays[] = {&x[0], &x[1], &x[2]};
    for (int i = 0; i < 3; i++)
        engine->fold(TYPE_LONG_DOUBLE, OP_SUM + i, &results[i], (const void *const *)arrays, 3, 1);
    sum_by_travel(TYPE_LONG_DOUBLE, (struct sources){3, arrays, NULL}, 1);
    results[3] = x[0];
#endif
    absorb(results, sizeof results);
}

int main(void)
{
    static const struct {
        const char *name;
        void (*run)(int round);
        int rounds_per_shape;
    } families[] = {{"integer-folds", integer_folds, 10},
                    {"tree-folds", tree_folds, 15},
                    {"exact-folds", exact_folds, 40},
                    {"arrays", arrays, 40},
                    {"travelling-sums", travelling_sums, 100},
                    {"sums-by-key", sums_by_key, 10},
                    {"boxes", boxes, 20},
                    {"binary128", binary128, 300}};

    shmemi_kernel_select("auto");
    for (size_t f = 0; f < sizeof families / sizeof *families; f++) {
        seed_random(f);
        digest = UINT64_C(0xcbf29ce484222325);
        set_hostile_controls();
        struct fp_state caller = fp_enter(TYPE_DOUBLE), caller_x87 = fp_enter(TYPE_LONG_DOUBLE);
        for (int round = 0; round < families[f].rounds_per_shape * SHAPE_COUNT; round++)
            families[f].run(round);
        fp_leave(caller_x87);
        fp_leave(caller);
        set_default_controls();
        printf("%s %016" PRIx64 "\n", families[f].name, digest);
    }
    return 0;
}
