/* Reductions of whole arrays, however they are cut. tests/summary has the ordered ones. */
#include <float.h>
#include <math.h>

#include "support.h"

enum { MAX_PARTS = 9 };

struct arrays {
    enum elem_type type;
    enum shape shape;
    size_t count, size;
    char *x, *y; /* y is NULL for a sum */
    struct sources memory;
};

/* Successive rounds go through every type and shape, for sums and for dot products. */
static struct arrays random_arrays(int round, int max_log)
{
    struct arrays a = {.type = round % 2 ? TYPE_FLOAT : TYPE_DOUBLE,
                       .shape = round / 4 % SHAPE_COUNT,
                       .count = random_length(max_log)};
    a.size = elem_size(a.type);
    a.memory = sources_create(2, a.count, a.size);
    a.x = a.memory.arrays[0];
    fill_sample(format_of(a.type), a.shape, a.x, a.count);
    if (round / 2 % 2) {
        a.y = a.memory.arrays[1];
        assert(a.y);
        fill_factors(format_of(a.type), a.y, a.count);
    }
    return a;
}

static void expect_result(const struct arrays *a, enum reduce_op op, const void *got)
{
    element want;
    oracle_real(a->type, op, &want, a->x, a->y, a->count);
    EXPECT_BITS(got, &want, a->size, "op %d of %zu %s of shape %d:", op, a->count,
                a->y ? "products" : "values", a->shape);
}

/* Part p is [cuts[p], cuts[p + 1]). Some are empty. Returns the number of parts. */
static size_t random_cuts(size_t count, size_t cuts[MAX_PARTS + 1])
{
    size_t nparts = 1 + random_below(MAX_PARTS);
    cuts[0] = 0;
    for (size_t p = 1; p < nparts; p++)
        cuts[p] = cuts[p - 1] + (random_below(4) ? random_below(count - cuts[p - 1] + 1) : 0);
    cuts[nparts] = count;
    return nparts;
}

/* Merges random runs of neighbours until parts[0] holds everything. */
static void merge_parts(struct accum *parts, size_t nparts)
{
    do {
        size_t first = random_below(nparts), n = 1 + random_below(nparts - first);
        struct accum *run = parts + first;
        const void *sources[MAX_PARTS];
        for (size_t s = 0; s < n; s++)
            sources[s] = run + s;
        engine->fold(TYPE_ACCUM, OP_SUM, run, sources, n, 1);
        memmove(run + 1, run + n, (nparts - first - n) * sizeof *run);
        nparts -= n - 1;
    } while (nparts > 1);
}

static void exact_by_parts(const struct arrays *a, struct accum *total)
{
    struct accum parts[MAX_PARTS] = {0};
    size_t cuts[MAX_PARTS + 1], nparts = random_cuts(a->count, cuts);
    for (size_t p = 0; p < nparts; p++) {
        engine->array_exact(a->type, &parts[p], a->x + cuts[p] * a->size,
                            a->y ? a->y + cuts[p] * a->size : NULL, cuts[p + 1] - cuts[p]);
        CU_ASSERT_EQUAL(accum_state(&parts[p]), ACCUM_OK);
    }
    merge_parts(parts, nparts);
    *total = parts[0];
}

static void exact_sums(void)
{
    for (int round = 0; round < 40 * 4 * SHAPE_COUNT; round++) {
        struct arrays a = random_arrays(round, round % 5 ? 11 : round % 35 ? 14 : 17);
        struct accum total, permuted, one_by_one = {0};
        exact_by_parts(&a, &total);
        uint128 got = accum_round(format_of(a.type), &total);
        expect_result(&a, OP_EXACT_SUM, &got);

        /* Rounding would hide a wrong bit far down, so compare all the limbs too. */
        for (size_t i = 0; i < a.count; i++) {
            const float *xf = (float *)a.x + i, *yf = a.y ? (float *)a.y + i : NULL;
            if (float_else_double(a.type))
                accum_add_product(&one_by_one, *xf, yf ? *yf : 1);
            else
                accum_add_product(&one_by_one, ((double *)a.x)[i], a.y ? ((double *)a.y)[i] : 1);
        }
        accum_normalize(&one_by_one);
        CU_ASSERT(memcmp(&total, &one_by_one, sizeof total) == 0);

        uint64_t order = random_bits();
        for (size_t which = 0; which < 2; which++) {
            seed_random(order);
            random_shuffle(a.memory.arrays[which], a.count, a.size);
        }
        exact_by_parts(&a, &permuted);
        CU_ASSERT(memcmp(&total, &permuted, sizeof total) == 0);
        sources_destroy(a.memory);
    }
}

/* Whole blocks of the largest significand, whose exponent jumps by every distance: the most that
 * pivots chosen for one block can be asked to bear in the next. */
static void plateaus(void)
{
    enum { PLATEAU = 2048, COUNT = 4 * PLATEAU };
    static double x[COUNT];
    for (int jump = -100; jump <= 100; jump++) {
        struct accum got = {0}, want = {0};
        double levels[] = {0x1.fffffffffffffp0, ldexp(0x1.fffffffffffffp0, jump)};
        for (size_t i = 0; i < COUNT; i++) {
            x[i] = levels[i / PLATEAU % 2];
            accum_add_double(&want, x[i]);
        }
        engine->array_exact(TYPE_DOUBLE, &got, x, NULL, COUNT);
        accum_normalize(&got);
        accum_normalize(&want);
        CU_ASSERT(memcmp(&got, &want, sizeof got) == 0);
    }
}

/* A fill value under a weight of zero. Without fused operations, splitting it overflows. */
static void zero_times_the_largest(void)
{
    enum { MOST = 600 };
    static double x[MOST], y[MOST];
    for (size_t count = 1; count <= MOST; count += 1 + count / 8) {
        for (int round = 0; round < 4; round++) {
            struct arrays a = {TYPE_DOUBLE, SHAPE_ZEROS, count, sizeof *x,
                               (char *)x,   (char *)y,   {0}};
            double *values = round % 2 ? x : y, *weights = round % 2 ? y : x;
            for (size_t i = 0; i < count; i++) {
                values[i] = 1;
                weights[i] = -0.0;
            }
            values[random_below(count)] = DBL_MAX;
            if (round >= 2)
                weights[random_below(count)] = 0.5;
            struct accum accum = {0};
            engine->array_exact(TYPE_DOUBLE, &accum, x, y, count);
            expect_result(&a, OP_EXACT_SUM, &(double){accum_to_double(&accum)});
        }
    }
}

/* Without fused operations a product is taken apart into halves, and those of a subnormal are not
 * balanced. Each subnormal near a power of two meets factors whose upper half rounds up. */
static void subnormal_factors(void)
{
    enum { COUNT = 64 };
    static const double factors[] = {0x1.fffffffffffffp300, 0x1.ffffffc000001p300,
                                     0x1.ffffff4000001p300, 0x1.0000004000001p300};
    double x[COUNT], y[COUNT];
    for (int bit = 1; bit < DBL_MANT_DIG; bit++) {
        for (size_t round = 0; round < 2 * 3 * LENGTH(factors); round++) {
            struct arrays a = {TYPE_DOUBLE, SHAPE_TINY, COUNT, sizeof *x,
                               (char *)x,   (char *)y,  {0}};
            for (size_t i = 0; i < COUNT; i++) {
                (round % 2 ? x : y)[i] = double_from_bits((UINT64_C(1) << bit) - 1 + round / 2 % 3);
                (round % 2 ? y : x)[i] = factors[round / 6];
            }
            struct accum accum = {0};
            engine->array_exact(TYPE_DOUBLE, &accum, x, y, COUNT);
            expect_result(&a, OP_EXACT_SUM, &(double){accum_to_double(&accum)});
        }
    }
}

static void strided_sums(void)
{
    for (int round = 0; round < 4 * 4 * SHAPE_COUNT; round += 1 + round % 2 * 2) {
        struct arrays a = random_arrays(round, 13);
        ptrdiff_t stride = (ptrdiff_t)random_below(7) - 3;
        size_t n = stride == 0 ? a.count : a.count / (size_t)labs(stride);
        const char *first = stride < 0 && n > 0 ? a.x + (a.count - 1) * a.size : a.x;

        struct accum accum = {0};
        set_hostile_controls();
        shmemi_accum_add_strided(a.type, &accum, first, n, stride);
        uint128 got = accum_round(format_of(a.type), &accum);
        set_default_controls();

        a.x = a.memory.arrays[1];
        a.count = n;
        for (size_t i = 0; i < n; i++)
            memcpy(a.x + i * a.size, first + (ptrdiff_t)(i * a.size) * stride, a.size);
        expect_result(&a, OP_EXACT_SUM, &got);
        sources_destroy(a.memory);
    }
}

static void extremes(void)
{
    for (int round = 0; round < 20 * 4 * SHAPE_COUNT; round++) {
        struct arrays a = random_arrays(round, round % 15 ? 11 : 17);
        enum reduce_op op = a.y ? OP_MAX : OP_MIN;
        element got;
        a.y = NULL;
        set_hostile_controls();
        engine->array_fast(a.type, op, &got, a.x, NULL, a.count);
        set_default_controls();
        expect_result(&a, op, &got);
        sources_destroy(a.memory);
    }
}

/* Sums of small integers, zeros and infinities are the same in any order. */
static void fill_order_free(enum elem_type type, void *array, size_t count, bool special)
{
    for (size_t i = 0; i < count; i++) {
        long double value = (long double)random_below(33) - 16;
        store_real(type, array, i, special && random_below(count) == 0 ? value * INFINITY : value);
    }
}

static void fast_sums(void)
{
    for (int round = 0; round < 10 * 4 * SHAPE_COUNT; round++) {
        struct arrays a = random_arrays(round, round % 5 ? 12 : 18);
        if (a.shape != SHAPE_ZEROS)
            fill_order_free(a.type, a.x, a.count, a.shape == SHAPE_SPECIAL);
        if (a.y)
            fill_order_free(a.type, a.y, a.count, false);
        element got;
        engine->array_fast(a.type, OP_SUM, &got, a.x, a.y, a.count);
        expect_result(&a, OP_SUM, &got);
        sources_destroy(a.memory);
    }
}

ON_EACH_ISA(exact_sums)
ON_EACH_ISA(plateaus)
ON_EACH_ISA(zero_times_the_largest)
ON_EACH_ISA(subnormal_factors)
ON_EACH_ISA(strided_sums)
ON_EACH_ISA(extremes)
ON_EACH_ISA(fast_sums)

int main(void)
{
    const CU_TestInfo tests[] = {
        EACH_ISA("exact sums agree with MPFR under any cut and order", exact_sums),
        EACH_ISA("exact sums bear a jump of any size", plateaus),
        EACH_ISA("zero times the largest double keeps its sign", zero_times_the_largest),
        EACH_ISA("products with a subnormal factor are exact", subnormal_factors),
        EACH_ISA("strided sums agree with MPFR under any controls", strided_sums),
        EACH_ISA("max and min are right under any controls", extremes),
        EACH_ISA("fast sums take every term once", fast_sums),
        CU_TEST_INFO_NULL};
    return run_suite("array", tests);
}
