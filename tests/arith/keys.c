/* Sums by key, with and without a plan. */
#include <fenv.h>
#include <math.h>

#include "support.h"

/* The sizes at which the library changes its method. */
enum { BUCKET = 1 << 15, LONG_RUN = 2048, MAX_LIMBS = 16 };

struct problem {
    enum elem_type type;
    size_t size, nkeys, count;
    int32_t *keys;
    char *values;
    char *ordered, *exact; /* the right sums */
    size_t *lengths;
};

/* Key k has lengths[k] values. The keys are in order, and the values are zeros. */
static struct problem problem_of(enum elem_type type, const size_t *lengths, size_t nkeys)
{
    struct problem p = {.type = type, .size = elem_size(type), .nkeys = nkeys};
    for (size_t k = 0; k < nkeys; k++)
        p.count += lengths[k];
    p.keys = allocate(p.count * sizeof *p.keys);
    p.values = allocate(p.count * p.size);
    p.ordered = allocate(nkeys * p.size);
    p.exact = allocate(nkeys * p.size);
    p.lengths = memcpy(allocate(nkeys * sizeof *lengths), lengths, nkeys * sizeof *lengths);
    for (size_t k = 0, i = 0; k < nkeys; k++) {
        for (size_t end = i + lengths[k]; i < end; i++)
            p.keys[i] = (int32_t)k;
    }
    return p;
}

static void free_problem(struct problem *p)
{
    free(p->lengths);
    free(p->exact);
    free(p->ordered);
    free(p->values);
    free(p->keys);
}

/* While the keys are in order. */
static void solve(struct problem *p)
{
    const char *run = p->values;
    for (size_t k = 0; k < p->nkeys; run += p->lengths[k++] * p->size) {
        oracle_real(p->type, OP_SUM, p->ordered + k * p->size, run, NULL, p->lengths[k]);
        oracle_real(p->type, OP_EXACT_SUM, p->exact + k * p->size, run, NULL, p->lengths[k]);
    }
}

/* Each key's values keep their order, so the sums stay. */
static void shuffle(struct problem *p)
{
    char *sorted = p->values;
    size_t *next = allocate(p->nkeys * sizeof *next);
    for (size_t k = 1; k < p->nkeys; k++)
        next[k] = next[k - 1] + p->lengths[k - 1];
    random_shuffle(p->keys, p->count, sizeof *p->keys);
    p->values = allocate(p->count * p->size);
    for (size_t i = 0; i < p->count; i++)
        memcpy(p->values + i * p->size, sorted + next[p->keys[i]]++ * p->size, p->size);
    free(next);
    free(sorted);
}

static void expect_sums(const struct problem *p, const char *got, const char *want,
                        const char *what)
{
    for (size_t k = 0; k < p->nkeys; k++)
        EXPECT_BITS(got + k * p->size, want + k * p->size, p->size,
                    "%s sum of key %zu of %zu, with %zu of %zu values:", what, k, p->nkeys,
                    p->lengths[k], p->count);
}

static void check_ordered(const struct problem *p, const struct key_groups *groups)
{
    char *sums = allocate(p->nkeys * p->size);
    uint8_t *present = allocate(p->nkeys);
    engine->key_sums_ordered(groups, sums, present);
    for (size_t k = 0; k < p->nkeys; k++) {
        long double sum = real_at(p->type, sums, k);
        CU_ASSERT_EQUAL(present[k], p->lengths[k] > 0);
        CU_ASSERT(present[k] || (sum == 0 && signbit(sum)));
    }
    engine->key_clear_absent(p->type, sums, present, p->nkeys);
    expect_sums(p, sums, p->ordered, "ordered");
    free(present);
    free(sums);
}

/* Returns whether widening did floating-point arithmetic, as only vectors do for short runs. */
static bool check_exact(const struct problem *p, const struct key_groups *groups)
{
    struct window window = engine->key_window(groups);
    struct window right = engine->window_of(p->type, p->values, p->count);
    CU_ASSERT_FATAL(window.low == right.low && window.high == right.high);
    size_t words = wide_words(window), cut = random_below(3) ? random_below(p->nkeys) : 0;
    int64_t *wide = allocate(p->nkeys * words * sizeof *wide);
    char *sums = allocate(p->nkeys * p->size);
    memset(wide, 0x55, p->nkeys * words * sizeof *wide);
    (void)feclearexcept(FE_INEXACT);
    engine->key_widen(groups, window, wide, 0, cut);
    engine->key_widen(groups, window, wide + cut * words, cut, p->nkeys - cut);
    bool has_rounded = fetestexcept(FE_INEXACT);

    bool may_travel = true;
    for (size_t k = 0; k < p->nkeys; k++) {
        for (int limb = 0; limb <= window_limbs(window); limb++)
            may_travel &= llabs(wide[k * words + (size_t)limb]) <= LIMB_MASK + 1;
    }
    CU_ASSERT(may_travel);
    engine->narrow(p->type, window, sums, wide, p->nkeys);
    expect_sums(p, sums, p->exact, "exact");
    free(sums);
    free(wide);
    return has_rounded;
}

static void check_groups(const struct problem *p, struct key_groups *groups, bool ordered_first)
{
    CU_ASSERT_PTR_NOT_NULL_FATAL(groups);
    if (ordered_first)
        check_ordered(p, groups);
    check_exact(p, groups);
    if (!ordered_first)
        check_ordered(p, groups);
    engine->key_release(groups);
}

/* From keys that are gone afterwards. */
static struct key_plan *plan_for(const struct problem *p)
{
    size_t bytes = p->count * sizeof *p->keys;
    int32_t *keys = memcpy(allocate(bytes), p->keys, bytes);
    struct key_plan *plan = engine->key_plan_create(p->nkeys, keys, p->count);
    random_bytes(keys, bytes);
    free(keys);
    CU_ASSERT_PTR_NOT_NULL_FATAL(plan);
    return plan;
}

static void check_with_and_without_plan(const struct problem *p)
{
    check_groups(p, engine->key_group(p->type, p->nkeys, p->keys, p->values, p->count),
                 random_below(2));

    /* A second call, of the other type, starts while the first holds the plan's memory. */
    struct key_plan *plan = plan_for(p);
    void *zeros = allocate(p->count * sizeof(double));
    struct key_groups *groups = engine->key_plan_group(plan, p->type, p->values);
    struct key_groups *other =
        engine->key_plan_group(plan, p->type == TYPE_FLOAT ? TYPE_DOUBLE : TYPE_FLOAT, zeros);
    CU_ASSERT_FATAL(groups && other);
    check_ordered(p, groups);
    engine->key_window(other);
    engine->key_release(other);
    check_exact(p, groups);
    engine->key_release(groups);
    check_groups(p, engine->key_plan_group(plan, p->type, p->values), false);
    engine->key_plan_destroy(plan);
    free(zeros);
}

static void check_lengths(enum elem_type type, enum shape shape, const size_t *lengths,
                          size_t nkeys)
{
    struct problem p = problem_of(type, lengths, nkeys);
    fill_sample(format_of(type), shape, p.values, p.count);
    /* Ties, cancellation and zeros show only if they fall within one key. */
    if (shape != SHAPE_ALIKE && random_below(2)) {
        for (size_t k = 0, first = 0; k < nkeys; first += lengths[k++])
            fill_sample(format_of(type), shape, p.values + first * p.size, lengths[k]);
    }
    solve(&p);
    check_with_and_without_plan(&p);
    shuffle(&p);
    check_with_and_without_plan(&p);
    free_problem(&p);
}

static void random_sums(void)
{
    for (int round = 0; round < 12 * 2 * SHAPE_COUNT; round++) {
        size_t lengths[128], nkeys = 1 + random_length(7);
        int max_log = 1 + (int)random_below(nkeys < 8 ? 13 : 8);
        for (size_t k = 0; k < nkeys; k++)
            lengths[k] = random_length(max_log);
        check_lengths(round % 2 ? TYPE_FLOAT : TYPE_DOUBLE, round / 2 % SHAPE_COUNT, lengths,
                      nkeys);
    }
}

static void run_lengths(void)
{
    size_t lengths[140 + 5 * 3], nkeys = 0;
    for (size_t power = 256; power <= 2 * (size_t)LONG_RUN; power *= 2) {
        for (size_t length = power - 1; length <= power + 1; length++)
            lengths[nkeys++] = length;
    }
    while (nkeys < LENGTH(lengths)) {
        lengths[nkeys] = LENGTH(lengths) - 1 - nkeys;
        nkeys++;
    }
    FOR_EACH_TYPE (type, TYPE_FLOAT, TYPE_DOUBLE)
        check_lengths(type, SHAPE_ALIKE, lengths, nkeys);
}

/* Without a plan, these counts leave room for two rows of 16 for each key, which hold 255 values.
 */
static void full_rows(void)
{
    for (size_t longest = 255; longest <= 257; longest++) {
        size_t lengths[] = {3, 0, 17, 16, 1, 15, 2, longest};
        FOR_EACH_TYPE (type, TYPE_FLOAT, TYPE_DOUBLE)
            check_lengths(type, SHAPE_ALIKE, lengths, LENGTH(lengths));
    }
}

/* So many rows that they are prefetched, first with room for every key and then without. */
static void many_rows(void)
{
    static size_t lengths[4100];
    for (size_t k = 0; k < LENGTH(lengths); k++)
        lengths[k] = 25 + random_below(16);
    for (; lengths[7] < 1000; lengths[7] += 600)
        check_lengths(TYPE_DOUBLE, SHAPE_ALIKE, lengths, LENGTH(lengths));
}

/* An empty bucket, a key too long for 16-bit places, a full bucket, and many keys in two more. */
static void buckets(void)
{
    size_t lengths[1000] = {0, 0, 2 * BUCKET + 1, 0, BUCKET - 1, 1};
    for (size_t k = 6; k < LENGTH(lengths) - 20; k++)
        lengths[k] = random_below(80);
    check_lengths(TYPE_FLOAT, SHAPE_ALIKE, lengths, LENGTH(lengths));
    check_lengths(TYPE_DOUBLE, SHAPE_DRIFTING, lengths, LENGTH(lengths));
}

/* Doubles that reach both ends of limbs [low, high). Key 0 has the most that its top limb can be
 * asked to bear, key 1 the largest rests, and in key 2 the top cancels to show the lowest bit. */
static bool check_window(int low, int high, size_t length)
{
    struct problem p = problem_of(TYPE_DOUBLE, (size_t[]){length, length, 4}, 3);
    double *x = (double *)p.values, sign = random_below(2) ? 1 : -1;
    double largest = sign * ldexp(0x1.fffffffffffffp-1, 32 * high);
    for (size_t i = 0; i < length; i++) {
        x[i] = largest;
        x[length + i] =
            sign * ldexp(0x1.fffffffffffffp-2, 32 * (high - 1) + (high - low == 2) * 22);
    }
    memcpy(x + 2 * length,
           (double[]){largest, ldexp(0x1.0000000000001p52, 32 * low), -largest,
                      -ldexp(0x1p52, 32 * low)},
           4 * sizeof *x);
    struct window window = engine->window_of(p.type, x, p.count);
    CU_ASSERT(window.low == low && window.high == high);
    solve(&p);
    struct key_groups *groups = engine->key_group(p.type, p.nkeys, p.keys, x, p.count);
    bool used_vectors = check_exact(&p, groups);
    engine->key_release(groups);
    free_problem(&p);
    return used_vectors;
}

static void window_edges(void)
{
    static const struct {
        int low, high;
        bool suits_vectors;
    } windows[] = {{-1, 1, true},   {-33, -30, true},     {-34, -31, false},        {27, 30, true},
                   {28, 31, false}, {0, MAX_LIMBS, true}, {0, MAX_LIMBS + 1, false}};
    for (size_t w = 0; w < LENGTH(windows); w++) {
        CU_ASSERT_EQUAL(check_window(windows[w].low, windows[w].high, 100),
                        windows[w].suits_vectors);
        check_window(windows[w].low, windows[w].high, LONG_RUN - 1);
        check_window(windows[w].low, windows[w].high, LONG_RUN);
    }
}

/* Sums of small integers and infinities are the same in any order. */
static void fast_sums(void)
{
    for (int round = 0; round < 100; round++) {
        size_t lengths[64], nkeys = 1 + random_length(6);
        for (size_t k = 0; k < nkeys; k++)
            lengths[k] = random_length(round % 10 ? 6 : 13);
        struct problem p = problem_of(round % 2 ? TYPE_FLOAT : TYPE_DOUBLE, lengths, nkeys);
        for (size_t i = 0; i < p.count; i++) {
            long double value = (long double)random_below(33) - 16;
            store_real(p.type, p.values, i, random_below(p.count) < 2 ? value * INFINITY : value);
        }
        solve(&p);
        if (random_below(2))
            shuffle(&p);

        char *sums = allocate(nkeys * p.size);
        random_bytes(sums, nkeys * p.size);
        engine->key_sums_fast(p.type, sums, nkeys, p.keys, p.values, p.count);
        expect_sums(&p, sums, p.exact, "fast");
        struct key_plan *plan = plan_for(&p);
        random_bytes(sums, nkeys * p.size);
        engine->key_plan_sums_fast(plan, p.type, sums, p.values);
        expect_sums(&p, sums, p.exact, "planned fast");
        engine->key_plan_destroy(plan);
        free(sums);
        free_problem(&p);
    }
}

static void bad_keys(void)
{
    for (int round = 0; round < 300; round++) {
        size_t count = 1 + random_length(10), nkeys = 1 + random_length(8);
        int32_t *keys = allocate(count * sizeof *keys);
        for (size_t i = 0; i < count; i++)
            keys[i] = (int32_t)(random_length(8) % nkeys);
        CU_ASSERT_EQUAL(engine->first_bad_key(keys, count, nkeys), count);
        CU_ASSERT_EQUAL(engine->first_bad_key(keys, count, 0), 0);

        const int32_t bad[] = {(int32_t)nkeys, INT32_MAX, -1, INT32_MIN};
        size_t at = random_below(count);
        keys[at] = keys[count - 1] = bad[round % 4];
        CU_ASSERT_EQUAL(engine->first_bad_key(keys, count, nkeys), at);
        CU_ASSERT_EQUAL(engine->first_bad_key(keys, count, SIZE_MAX), keys[at] < 0 ? at : count);
        free(keys);
    }
    CU_ASSERT_PTR_NULL(engine->key_group(TYPE_DOUBLE, SIZE_MAX, NULL, NULL, 0));
    CU_ASSERT_PTR_NULL(engine->key_plan_create(SIZE_MAX, NULL, 0));
}

ON_EACH_ISA(random_sums)
ON_EACH_ISA(run_lengths)
ON_EACH_ISA(window_edges)
ON_EACH_ISA(fast_sums)
ON_EACH_ISA(bad_keys)

/* No vector code decides these. */
static void rows_and_buckets(void)
{
    run_on("auto", full_rows);
    run_on("auto", many_rows);
    run_on("auto", buckets);
}

int main(void)
{
    const CU_TestInfo tests[] = {
        EACH_ISA("ordered and exact sums agree with the tree and MPFR", random_sums),
        EACH_ISA("runs of every length", run_lengths),
        EACH_ISA("exact sums use vectors up to the edges of their range", window_edges),
        {"full rows and buckets", rows_and_buckets},
        EACH_ISA("fast sums take every value once", fast_sums),
        EACH_ISA("the first bad key is found", bad_keys),
        CU_TEST_INFO_NULL};
    return run_suite("keys", tests);
}
