/* Elementwise folds, and the travelling form of exact sums. */
#include <math.h>

#include "support.h"

enum { GUARD_BYTES = 64, GUARD = 0xa5 };

static const size_t source_counts[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 16, 17, 64, 65, 75, 515};

static struct sources random_sources(enum elem_type type, enum shape shape, size_t nsources,
                                     size_t count)
{
    size_t size = elem_size(elem_real_type(type)), reals = count * elem_size(type) / size;
    struct sources sources = sources_create(nsources, reals, size);
    if (is_floating(type))
        sources_fill(sources, format_of(elem_real_type(type)), shape, reals);
    for (size_t s = 0; !is_floating(type) && s < nsources; s++)
        random_bytes(sources.arrays[s], count * size);
    return sources;
}

static char *expected_fold(enum elem_type type, enum reduce_op op, struct sources sources,
                           size_t count)
{
    size_t size = elem_size(type);
    char *want = allocate(count * size), *column = allocate(sources.nsources * size);
    for (size_t i = 0; i < count; i++) {
        sources_column(sources, i, size, column);
        oracle_reduce(type, op, want + i * size, column, sources.nsources);
    }
    free(column);
    return want;
}

static void expect_elements(enum elem_type type, enum reduce_op op, size_t nsources,
                            const char *got, const char *want, size_t count)
{
    size_t size = elem_size(type);
    for (size_t i = 0; i < count; i++)
        EXPECT_BITS(got + i * size, want + i * size, size,
                    "type %d, op %d, %zu sources, element %zu of %zu:", type, op, nsources, i,
                    count);
}

/* Folds out of place, and then in place under hostile controls, which max and min must bear as they
 * are. */
static void check_fold(enum elem_type type, enum reduce_op op, enum shape shape, size_t nsources,
                       size_t count)
{
    struct sources sources = random_sources(type, shape, nsources, count);
    const void *const *arrays = (const void *const *)sources.arrays;
    char *want = expected_fold(type, op, sources, count);
    size_t bytes = count * elem_size(type);

    char *guarded = allocate(bytes + 2 * GUARD_BYTES), guard[GUARD_BYTES];
    memset(guarded, GUARD, bytes + 2 * GUARD_BYTES);
    memset(guard, GUARD, sizeof guard);
    engine->fold(type, op, guarded + GUARD_BYTES, arrays, nsources, count);
    expect_elements(type, op, nsources, guarded + GUARD_BYTES, want, count);
    CU_ASSERT(memcmp(guarded, guard, GUARD_BYTES) == 0);
    CU_ASSERT(memcmp(guarded + GUARD_BYTES + bytes, guard, GUARD_BYTES) == 0);

    void *dest = sources.arrays[random_below(nsources)];
    set_hostile_controls();
    uint64_t controls = read_controls();
    if (op == OP_MAX || op == OP_MIN) {
        engine->fold(type, op, dest, arrays, nsources, count);
    } else {
        struct fp_state caller = fp_enter(type);
        engine->fold(type, op, dest, arrays, nsources, count);
        fp_leave(caller);
    }
    bool controls_kept = read_controls() == controls;
    set_default_controls();
    CU_ASSERT(controls_kept);
    expect_elements(type, op, nsources, dest, want, count);

    free(guarded);
    free(want);
    sources_destroy(sources);
}

static void integer_folds(void)
{
    FOR_EACH_TYPE (type, INTEGER_TYPES) {
        FOR_EACH_OP (op, INTEGER_OPS) {
            for (size_t n = 0; n < LENGTH(source_counts); n++)
                check_fold(type, op, SHAPE_ALIKE, source_counts[n], random_below(150));
            check_fold(type, op, SHAPE_ALIKE, 11, 4100 / elem_size(type));
        }
    }
}

static void check_floating(enum elem_type type, enum reduce_op op)
{
    for (size_t n = 0; n < LENGTH(source_counts); n++) {
        size_t limit = source_counts[n] <= 9 ? 90 : source_counts[n] < 100 ? 24 : 6;
        if (type == TYPE_LONG_DOUBLE)
            limit = limit / 8 + 2;
        for (enum shape shape = 0; shape < SHAPE_COUNT; shape++)
            check_fold(type, op, shape, source_counts[n], random_below(limit));
    }
    check_fold(type, op, SHAPE_ALIKE, 19, 4500 / elem_size(type));
    for (size_t nsources = 16; op == OP_SUM && nsources <= 80; nsources += 8)
        check_fold(type, op, SHAPE_ALIKE, nsources, 256 / elem_size(type));
}

static void tree_folds(void)
{
    FOR_EACH_TYPE (type, REAL_TYPES, COMPLEX_TYPES) {
        FOR_EACH_OP (op, REAL_OPS) {
            if (elem_class_of(type) == CLASS_REAL || op_rounds(op))
                check_floating(type, op);
        }
    }
}

static void exact_folds(void)
{
    FOR_EACH_TYPE (type, REAL_TYPES)
        check_floating(type, OP_EXACT_SUM);
    for (size_t nsources = 3; nsources <= 9; nsources++) {
        for (enum shape shape = 0; shape < SHAPE_COUNT; shape++) {
            check_fold(TYPE_FLOAT, OP_EXACT_SUM, shape, nsources, 300);
            check_fold(TYPE_DOUBLE, OP_EXACT_SUM, shape, nsources, 300);
        }
    }
}

/* Each value fills a source, long enough for a vector body and a tail. */
static void expect_doubles(enum reduce_op op, const double *values, size_t nsources, double want)
{
    enum { COUNT = 19, MAX_SOURCES = 4 };
    double sources[MAX_SOURCES][COUNT], got[COUNT];
    const void *arrays[MAX_SOURCES];
    for (size_t s = 0; s < nsources; s++) {
        for (size_t i = 0; i < COUNT; i++)
            sources[s][i] = values[s];
        arrays[s] = sources[s];
    }
    engine->fold(TYPE_DOUBLE, op, got, arrays, nsources, COUNT);
    for (size_t i = 0; i < COUNT; i++)
        EXPECT_BITS(&got[i], &want, sizeof want, "op %d of %a and others:", op, values[0]);
}

#define EXPECT_FOLD(op, want, ...) \
    expect_doubles(op, (double[]){__VA_ARGS__}, LENGTH(((double[]){__VA_ARGS__})), want)

static void known_answers(void)
{
    EXPECT_FOLD(OP_MAX, NAN, 1, 2, -NAN, 4);
    EXPECT_FOLD(OP_SUM, NAN, -NAN);
    EXPECT_FOLD(OP_MIN, -0.0, 0.0, -0.0);
    EXPECT_FOLD(OP_MIN, -0.0, -0.0, 0.0);
    EXPECT_FOLD(OP_MAX, 0x2p-1074, 0x1p-1074, 0x2p-1074, 0);
    EXPECT_FOLD(OP_SUM, 1, 1, 0x1p53, 1, -0x1p53);
    EXPECT_FOLD(OP_EXACT_SUM, 2, 1, 0x1p53, 1, -0x1p53);
    EXPECT_FOLD(OP_EXACT_SUM, 1 + 0x1p-52, 1, 0x1p-53, 0x1p-1074);
    EXPECT_FOLD(OP_EXACT_SUM, 1e308, 1e308, 1e308, -1e308);
    EXPECT_FOLD(OP_EXACT_SUM, -0.0, -0.0, -0.0, -0.0);
    EXPECT_FOLD(OP_EXACT_SUM, 0.0, -0.0, -1, 1);
    EXPECT_FOLD(OP_EXACT_SUM, NAN, INFINITY, 1, -INFINITY);

    int16_t halves[35], sums[LENGTH(halves)];
    for (size_t i = 0; i < LENGTH(halves); i++)
        halves[i] = 16384;
    engine->fold(TYPE_INT16, OP_SUM, sums, (const void *[]){halves, halves}, 2, LENGTH(halves));
    for (size_t i = 0; i < LENGTH(halves); i++)
        CU_ASSERT_EQUAL(sums[i], -32768);
    engine->fold(TYPE_DOUBLE, OP_EXACT_SUM, NULL, (const void *[]){NULL, NULL, NULL}, 3, 0);
}

/* A tie that only the last bit of a smaller value breaks, at every distance below it. This crosses
 * the limits of the methods that promise not to round. */
static void ties_broken_from_afar(void)
{
    enum { COUNT = 16, MAX_ONES = 8 };
    FOR_EACH_TYPE (type, TYPE_FLOAT, TYPE_DOUBLE) {
        long double half_ulp = ldexpl(1, -format_of(type).digits);
        for (int round = 0; round < 4 * 100; round++) {
            size_t ones = (size_t)MAX_ONES >> round % 4;
            long double small = ldexpl(1, -(round / 4));
            long double last[] = {small * (1 + 2 * half_ulp), -small};
            struct sources sources = sources_create(ones + 2, COUNT, elem_size(type));
            char *got = allocate(COUNT * elem_size(type));
            for (size_t i = 0; i < COUNT; i++) {
                /* With two or more ones, the first can carry the half of the sum's last place. */
                for (size_t s = 0; s < ones + 2; s++)
                    store_real(type, sources.arrays[s], i,
                               s >= ones ? last[s - ones] : 1 + (s == 0) * ones * half_ulp);
            }
            char *want = expected_fold(type, OP_EXACT_SUM, sources, COUNT);
            engine->fold(type, OP_EXACT_SUM, got, (const void *const *)sources.arrays, ones + 2,
                         COUNT);
            expect_elements(type, OP_EXACT_SUM, ones + 2, got, want, COUNT);
            free(want);
            free(got);
            sources_destroy(sources);
        }
    }
}

/* Widens each source, adds the words as integers, and narrows, as PEs on several nodes do. */
static void check_travel(enum elem_type type, struct sources sources, size_t count, bool full)
{
    struct window window = empty_window(), term_by_term = empty_window();
    struct format format = format_of(type);
    for (size_t s = 0; s < sources.nsources; s++) {
        window = window_union(window, engine->window_of(type, sources.arrays[s], count));
        for (size_t i = 0; i < count; i++) {
            struct term term = format_unpack(format, format_load(format, sources.arrays[s], i));
            term_by_term = window_union(term_by_term, term_window(format, term));
        }
    }
    CU_ASSERT(window.low == term_by_term.low && window.high == term_by_term.high);
    if (full)
        window = full_window(type);

    size_t words = count * wide_words(window);
    int64_t *total = allocate(words * sizeof *total), *wide = allocate(words * sizeof *wide);
    for (size_t s = 0; s < sources.nsources; s++) {
        memset(wide, GUARD, words * sizeof *wide);
        engine->widen(type, window, wide, sources.arrays[s], count);
        for (size_t w = 0; w < words; w++)
            total[w] += wide[w];
    }
    char *got = allocate(count * elem_size(type));
    char *want = expected_fold(type, OP_EXACT_SUM, sources, count);
    engine->narrow(type, window, got, total, count);
    expect_elements(type, OP_EXACT_SUM, sources.nsources, got, want, count);
    free(want);
    free(got);
    free(wide);
    free(total);
}

static void travelling_sums(void)
{
    FOR_EACH_TYPE (type, REAL_TYPES) {
        for (int round = 0; round < (type == TYPE_LONG_DOUBLE ? 5 : 60) * SHAPE_COUNT; round++) {
            size_t count = random_below(20);
            struct sources sources =
                random_sources(type, round % SHAPE_COUNT, 1 + random_length(5), count);
            check_travel(type, sources, count, random_below(8) == 0);
            sources_destroy(sources);
        }
    }
}

static void travelling_sums_of_the_most_pes(void)
{
    enum { COUNT = 16, PES = 1 << 19 };
    double x[COUNT], got[COUNT];
    for (int round = 0; round < 50 * SHAPE_COUNT; round++) {
        fill_sample(format_of(TYPE_DOUBLE), round % SHAPE_COUNT, x, COUNT);
        struct window window = engine->window_of(TYPE_DOUBLE, x, COUNT);
        int64_t *wide = allocate(COUNT * wide_words(window) * sizeof *wide);
        engine->widen(TYPE_DOUBLE, window, wide, x, COUNT);
        for (size_t w = 0; w < COUNT * wide_words(window); w++)
            wide[w] *= PES;
        engine->narrow(TYPE_DOUBLE, window, got, wide, COUNT);
        for (size_t i = 0; i < COUNT; i++) {
            double want = isnan(x[i]) ? NAN : x[i] * PES;
            EXPECT_BITS(&got[i], &want, sizeof want, "%a on every PE:", x[i]);
        }
        free(wide);
    }
}

static void selection(void)
{
    CU_ASSERT_PTR_NULL(shmemi_kernel_select("auto"));
    const char *best = shmemi_kernel_name(), *allowed = shmemi_kernel_select("mmx");
    CU_ASSERT(allowed && strstr(allowed, "auto") && strstr(allowed, best));
    CU_ASSERT_STRING_EQUAL(shmemi_kernel_name(), best);

    const char *names[] = {"sse2", "avx2", "avx512", "neon"};
    for (size_t i = 0; allowed && i < LENGTH(names); i++) {
        bool accepted = shmemi_kernel_select(names[i]) == NULL;
        CU_ASSERT_EQUAL(accepted, strstr(allowed, names[i]) != NULL);
        CU_ASSERT_EQUAL(accepted, strcmp(shmemi_kernel_name(), names[i]) == 0);
    }
}

ON_EACH_ISA(integer_folds)
ON_EACH_ISA(tree_folds)
ON_EACH_ISA(exact_folds)
ON_EACH_ISA(ties_broken_from_afar)
ON_EACH_ISA(known_answers)
ON_EACH_ISA(travelling_sums)
ON_EACH_ISA(travelling_sums_of_the_most_pes)

int main(void)
{
    const CU_TestInfo tests[] = {
        EACH_ISA("integers wrap and compare by their sign", integer_folds),
        EACH_ISA("floating-point folds follow the tree", tree_folds),
        EACH_ISA("exact folds agree with MPFR", exact_folds),
        EACH_ISA("a distant bit breaks a tie", ties_broken_from_afar),
        EACH_ISA("known answers", known_answers),
        EACH_ISA("travelling sums agree with MPFR", travelling_sums),
        EACH_ISA("travelling sums hold 2^19 PEs", travelling_sums_of_the_most_pes),
        {"only the instruction sets on offer can be selected", selection},
        CU_TEST_INFO_NULL};
    return run_suite("fold", tests);
}
