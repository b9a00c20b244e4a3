/* Single steps, rounding, and the accumulator: its stored format, and the ways of adding to it. */
#include <float.h>
#include <math.h>
#include <mpfr.h>

#include "kernel/select.h"
#include "support.h"

static void steps(void)
{
    seed_test();
    for (int round = 0; round < 2000 * SHAPE_COUNT; round++) {
        float f[4], want_f[2];
        double d[4], want_d[2];
        fill_sample(format_of(TYPE_FLOAT), round % SHAPE_COUNT, f, 4);
        fill_sample(format_of(TYPE_DOUBLE), round % SHAPE_COUNT, d, 4);

        float got_f[] = {float_maximum(f[0], f[1]), float_minimum(f[0], f[1])};
        double got_d[] = {double_maximum(d[0], d[1]), double_minimum(d[0], d[1])};
        for (int i = 0; i < 2; i++) {
            oracle_reduce(TYPE_FLOAT, i ? OP_MIN : OP_MAX, &want_f[i], f, 2);
            oracle_reduce(TYPE_DOUBLE, i ? OP_MIN : OP_MAX, &want_d[i], d, 2);
        }
        EXPECT_BITS(got_f, want_f, sizeof got_f, "max and min of %a, %a:", f[0], f[1]);
        EXPECT_BITS(got_d, want_d, sizeof got_d, "max and min of %a, %a:", d[0], d[1]);

        struct complex_float cf = complex_float_multiply((struct complex_float){f[0], f[1]},
                                                         (struct complex_float){f[2], f[3]});
        struct complex_double cd = complex_double_multiply((struct complex_double){d[0], d[1]},
                                                           (struct complex_double){d[2], d[3]});
        cf = (struct complex_float){float_canonical(cf.re), float_canonical(cf.im)};
        cd = (struct complex_double){double_canonical(cd.re), double_canonical(cd.im)};
        oracle_reduce(TYPE_COMPLEX_FLOAT, OP_PROD, want_f, f, 2);
        oracle_reduce(TYPE_COMPLEX_DOUBLE, OP_PROD, want_d, d, 2);
        EXPECT_BITS(&cf, want_f, sizeof cf, "complex product:");
        EXPECT_BITS(&cd, want_d, sizeof cd, "complex product:");
    }
}

static void set_binary128(mpfr_t to, uint128 bits)
{
    int field = (int)(bits >> 112) & 0x7fff;
    uint64_t high = (uint64_t)(bits >> 64) & 0xffffffffffff, low = (uint64_t)bits;
    mpfr_set_ui_2exp(to, high | (uint64_t)(field > 0) << 48, 64, MPFR_RNDN);
    mpfr_add_ui(to, to, low, MPFR_RNDN);
    mpfr_mul_2si(to, to, (field > 0 ? field : 1) - 16383 - 112, MPFR_RNDN);
    if (field == 0x7fff && (high | low) != 0)
        mpfr_set_nan(to);
    else if (field == 0x7fff)
        mpfr_set_inf(to, 1);
    mpfr_setsign(to, to, (int)(bits >> 127), MPFR_RNDN);
}

static void round_to_binary128(mpfr_t to, mpfr_t exact)
{
    mpfr_exp_t least = mpfr_get_emin(), greatest = mpfr_get_emax();
    int direction = mpfr_set(to, exact, MPFR_RNDN);
    mpfr_set_emin(-16493);
    mpfr_set_emax(16384);
    mpfr_subnormalize(to, mpfr_check_range(to, direction, MPFR_RNDN), MPFR_RNDN);
    mpfr_set_emin(least);
    mpfr_set_emax(greatest);
}

/* AArch64's long double, checked on whatever machine has MPFR. */
static void binary128_sums(void)
{
    const struct format format = {113, 112, 15, 16};
    const struct window window = window_between(format, -16494, 16271);
    int64_t *wide = allocate(wide_words(window) * sizeof *wide);
    mpfr_t sum, value, want;
    mpfr_init2(sum, 33024);
    mpfr_inits2(113, value, want, (mpfr_ptr)NULL);
    seed_test();

    for (int round = 0; round < 300 * SHAPE_COUNT; round++) {
        uint128 x[16];
        size_t count = 1 + random_below(LENGTH(x));
        unsigned seen = 0;
        fill_sample(format, round % SHAPE_COUNT, x, count);
        wide_clear(window, wide);
        mpfr_set_zero(sum, -1);
        for (size_t i = 0; i < count; i++) {
            struct term term = format_unpack(format, x[i]);
            wide_add_term(window, wide, term);
            seen |= term.seen;
            set_binary128(value, x[i]);
            mpfr_add(sum, sum, value, MPFR_RNDN);
        }
        wide_set_seen(window, wide, seen);
        uint128 got = wide_round(format, window, wide);
        set_binary128(value, got);
        round_to_binary128(want, sum);
        if (mpfr_nan_p(want))
            CU_ASSERT(got == (uint128)0x7fff8 << 108)
        else
            CU_ASSERT(mpfr_equal_p(value, want) && !mpfr_signbit(value) == !mpfr_signbit(want))
    }
    mpfr_clears(sum, value, want, (mpfr_ptr)NULL);
    free(wide);
}

static void expect_value(const struct accum *accum, double want)
{
    double got = accum_to_double(accum);
    CU_ASSERT_EQUAL(accum_state(accum), ACCUM_OK);
    EXPECT_BITS(&got, &want, sizeof want, "%a is not %a:", got, want);
}

static struct accum product_of(double x, double y)
{
    struct accum accum = {0};
    accum_add_product(&accum, x, y);
    return accum;
}

static void zeros_and_specials(void)
{
    static const struct {
        double x, y, want;
    } cases[] = {{-0.0, 1, -0.0},
                 {-0.0, -1, 0.0},
                 {-0x1p-1074, 0x1p-1074, -0.0},
                 {0x1p-1074, 0.5, 0.0},
                 {0x1p-1074, 0x1.0000000000001p-1, 0x1p-1074},
                 {0x3p-1074, 0.5, 0x2p-1074},
                 {INFINITY, 0, NAN},
                 {-INFINITY, -0x1p-1074, INFINITY},
                 {-NAN, 1, NAN},
                 {DBL_MAX, -2, -INFINITY}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct accum accum = product_of(cases[i].x, cases[i].y), empty = {0};
        accum_merge(&accum, &empty);
        expect_value(&accum, cases[i].want);
        expect_value(&empty, 0.0);
    }

    struct accum accum = product_of(DBL_MAX, 1);
    accum_add_double(&accum, 0x1p970);
    expect_value(&accum, INFINITY);
    accum_add_product(&accum, -0x1p-1074, 0x1p-1074);
    expect_value(&accum, DBL_MAX);
}

/* By way of a double, this sum would become a tie and round down. */
static void floats_are_rounded_once(void)
{
    struct accum accum = {0};
    accum_add_float(&accum, 1);
    accum_add_float(&accum, 0x1p-24F);
    accum_add_double(&accum, 0x1p-200);
    CU_ASSERT(accum_to_float(&accum) == 1 + 0x1p-23F);
}

static void capacity(void)
{
    for (int sign = -1; sign <= 1; sign += 2) {
        struct accum most = product_of(sign * DBL_MAX, DBL_MAX);
        struct accum opposite = product_of(-sign * DBL_MAX, DBL_MAX);
        for (int doubling = 0; doubling < 63; doubling++) {
            accum_merge(&most, &most);
            accum_merge(&opposite, &opposite);
        }
        accum_add_double(&opposite, 0x1p-1074);
        accum_merge(&opposite, &most);
        expect_value(&opposite, 0x1p-1074);

        accum_merge(&most, &most);
        CU_ASSERT_EQUAL(accum_state(&most), ACCUM_OVERFLOWED);
        CU_ASSERT(isnan(accum_to_double(&most)));
        accum_merge(&opposite, &most);
        CU_ASSERT_EQUAL(accum_state(&opposite), ACCUM_OVERFLOWED);
    }
}

/* 2^32 additions fill a limb twice over, so carries must have been passed on in time. */
static void no_lost_carry(void)
{
    enum { BATCH = 1 << 12 };
    const double all_ones = 0x1.fffffffffffffp+20;
    struct accum accum = {0}, batch = {0};
    for (int i = 0; i < BATCH; i++)
        accum_add_double(&batch, all_ones);
    CU_ASSERT_EQUAL(batch.pending, BATCH);
    for (uint64_t added = 0; added < UINT64_C(1) << 32; added += BATCH) {
        for (int limb = -ACCUM_LOW - 2; limb <= -ACCUM_LOW + 1; limb++)
            accum.limbs[limb] += batch.limbs[limb];
        accum_record(&accum, BATCH, SEEN_ORDINARY);
    }
    expect_value(&accum, all_ones * 0x1p32);
}

enum { EXACT_BITS = LIMB_BITS * (ACCUM_LIMBS + 2) };

static void set_to_limbs(mpfr_t sum, const struct accum *accum)
{
    mpfr_set_zero(sum, 1);
    for (int i = ACCUM_LIMBS - 1; i >= 0; i--) {
        mpfr_mul_2si(sum, sum, LIMB_BITS, MPFR_RNDN);
        mpfr_add_si(sum, sum, accum->limbs[i], MPFR_RNDN);
    }
    mpfr_mul_2si(sum, sum, (long)ACCUM_LOW * LIMB_BITS, MPFR_RNDN);
}

/* Sums at and near halfway points, with borrows of every size between their limbs. Those make the
 * top limbs alone round the other way. */
static void rounding_sees_every_limb(void)
{
    mpfr_t sum;
    mpfr_init2(sum, EXACT_BITS);
    seed_test();
    for (int round = 0; round < 6000; round++) {
        int digits = round % 2 ? 24 : 53, least = round % 2 ? -149 : -1074;
        int ulp = least + (round % 8 < 2 ? 0 : (int)random_below(round % 2 ? 254 : 2046));
        int position = ulp - 1 - ACCUM_LOW * LIMB_BITS;
        uint64_t kept = random_below(4) ? random_bits() | DOUBLE_SIGN : UINT64_MAX;
        kept >>= 64 - digits + (ulp == least ? (int)random_below(20) : 0);

        struct accum accum = {ACCUM_VERSION, SEEN_ORDINARY, ACCUM_MAX_PENDING - 1, 0, {0}};
        limbs_add(accum.limbs, position, 2 * kept + 1, random_below(2));
        if (random_below(4))
            limbs_add(accum.limbs, position - 1 - (int)random_length(9), 1, random_below(2));
        for (size_t borrows = random_length(5); borrows > 0; borrows--) {
            int64_t *at = accum.limbs + limb_of(position) + 4 - random_below(12);
            int64_t borrow = (int64_t)random_bits() >> (35 + random_length(4) % 28);
            if (llabs(at[0] / (LIMB_MASK + 1) + borrow) < ACCUM_MAX_PENDING - 2) {
                at[0] += borrow * (LIMB_MASK + 1);
                at[1] -= borrow;
            }
        }

        set_to_limbs(sum, &accum);
        expect_value(&accum, mpfr_get_d(sum, MPFR_RNDN));
        float got = accum_to_float(&accum), want = mpfr_get_flt(sum, MPFR_RNDN);
        EXPECT_BITS(&got, &want, sizeof want, "%a is not %a:", got, want);
    }
    mpfr_clear(sum);
}

static void quick_additions(void)
{
    const struct accum start = {ACCUM_VERSION, SEEN_ORDINARY, ACCUM_MAX_PENDING - 2, 0, {0}};
    mpfr_t sum;
    mpfr_init2(sum, EXACT_BITS);
    seed_test();
    FOR_EACH_TYPE (type, TYPE_FLOAT, TYPE_DOUBLE) {
        struct format format = format_of(type);
        int special = format_special_field(format);
        for (int head = 0; head < 2 * (special + 1); head++) {
            int field = head & special;
            uint64_t bits = (uint64_t)format_pack(format, head > special, field, random_bits() | 1);
            struct accum accum = start;
            bool added = accum_try_add(format, &accum, bits);
            CU_ASSERT_EQUAL(added, field != 0 && field != special);
            CU_ASSERT_EQUAL(accum.pending, start.pending + added);
            set_to_limbs(sum, &accum);
            CU_ASSERT(mpfr_cmp_ld(sum, added ? real_at(type, &bits, 0) : 0) == 0);
        }
    }
    mpfr_clear(sum);

    struct accum refusing[] = {start, start, start, start, start, {0}};
    refusing[0].pending++;
    refusing[1].reserved = 1;
    refusing[2].version++;
    refusing[3].flags |= ACCUM_FLAG_OVERFLOW;
    refusing[4].flags = SEEN_TERM;
    for (size_t i = 0; i < LENGTH(refusing); i++)
        CU_ASSERT_FALSE(accum_try_add(format_of(TYPE_DOUBLE), &refusing[i], double_bits(1)));
}

/* The extreme values at every shift, onto limbs at their bound with room for one addition. */
static void largest_steps(void)
{
    static const int64_t values[] = {INT64_MAX, -INT64_MAX, 1, -1};
    mpfr_t before, after;
    mpfr_inits2(EXACT_BITS, before, after, (mpfr_ptr)NULL);
    for (size_t round = 0; round < 2 * LENGTH(values) * 2 * LIMB_BITS; round++) {
        int64_t value = values[round / 2 % LENGTH(values)];
        size_t position = round / 2 / LENGTH(values);
        struct accum accum = {ACCUM_VERSION, SEEN_ORDINARY, ACCUM_MAX_PENDING - 2, 0, {0}};
        for (int i = 0; i < 4; i++)
            accum.limbs[i] = (int64_t)accum_limb_bound(&accum) * (round % 2 ? -1 : 1);
        set_to_limbs(before, &accum);
        limbs_add_signed(accum.limbs, position, value);
        accum_record(&accum, 1, SEEN_ORDINARY);
        set_to_limbs(after, &accum);
        mpfr_sub(after, after, before, MPFR_RNDN);
        CU_ASSERT(mpfr_cmp_si_2exp(after, value, (long)position + (long)ACCUM_LOW * LIMB_BITS) ==
                  0);
        CU_ASSERT_EQUAL(accum_state(&accum), ACCUM_OK);
    }
    mpfr_clears(before, after, (mpfr_ptr)NULL);
}

/* The rounded sum is MPFR's, and every limb and flag is that of adding a term at a time. */
static void check_array(enum elem_type type, const void *x, const void *y, size_t count)
{
    struct accum got = {0}, want = {0};
    engine->array_exact(type, &got, x, y, count);
    CU_ASSERT_EQUAL(accum_state(&got), ACCUM_OK);
    element value = {0}, right = {0};
    accum_value(type, &value, &got);
    oracle_real(type, OP_EXACT_SUM, &right, x, y, count);
    EXPECT_BITS(&value, &right, elem_size(type), "%zu %s:", count, y ? "products" : "values");

    struct format format = format_of(type);
    for (size_t i = 0; i < count; i++) {
        struct term term = format_unpack(format, format_load(format, x, i));
        accum_add_term(
            &want, y ? term_product(term, format_unpack(format, format_load(format, y, i))) : term);
    }
    accum_normalize(&got);
    accum_normalize(&want);
    CU_ASSERT(memcmp(&got, &want, sizeof got) == 0);
}

/* Every length up to a few batches, and those around the ends of blocks and stretches. */
static void last_terms(void)
{
    static const size_t ends[] = {256, 512, 1024, 2048, 4096, 8192, 16384};
    for (size_t round = 0; round < (size_t)4 * (200 + 8 * LENGTH(ends)); round++) {
        enum elem_type type = round % 2 ? TYPE_FLOAT : TYPE_DOUBLE;
        size_t count = round / 4;
        if (count >= 200)
            count = ends[count % LENGTH(ends)] - 16 + random_below(48);
        if (count > 2100 && round / 4 >= 200 + LENGTH(ends))
            continue;
        enum shape shape = random_below(2) ? SHAPE_FULL_RANGE : random_below(SHAPE_COUNT);
        struct sources memory = sources_create(2, count, elem_size(type));
        fill_sample(format_of(type), shape, memory.arrays[0], count);
        fill_factors(format_of(type), memory.arrays[1], count);
        if (count > 0 && random_below(8) == 0)
            store_real(type, memory.arrays[random_below(2)], random_below(count), -INFINITY);
        check_array(type, memory.arrays[0], round / 2 % 2 ? memory.arrays[1] : NULL, count);
        sources_destroy(memory);
    }
}

/* The largest pieces there are, all for one limb or bin: the first, one between and the last. The
 * first term is far from the rest, so that no pivots suit them. */
static void full_bins(void)
{
    enum { COUNT = 16384 + 40 };
    static const double largest[] = {0x1.fffffffffffffp-992, -0x1.fffffffffffffp32, DBL_MAX};
    static double x[COUNT];
    for (size_t which = 0; which < LENGTH(largest); which++) {
        for (size_t i = 0; i < COUNT; i++)
            x[i] = i == 0 ? 0x1p-500 : largest[which];
        for (int is_dot = 0; is_dot < 2; is_dot++) {
            check_array(TYPE_DOUBLE, x, is_dot ? x : NULL, 31);
            check_array(TYPE_DOUBLE, x, is_dot ? x : NULL, COUNT);
        }
    }

    struct accum accum = {ACCUM_VERSION, SEEN_ORDINARY, ACCUM_MAX_PENDING - 1, 0, {0}};
    accum.limbs[-ACCUM_LOW] = (int64_t)accum_limb_bound(&accum);
    for (size_t i = 0; i < 16; i++)
        x[i] = 0x1p32;
    engine->array_exact(TYPE_DOUBLE, &accum, x, NULL, 16);
    expect_value(&accum, 0x1p61 + 0x1p36);
}

/* Two blocks, at each width of vector, and a few more terms. For some jump the second block fills
 * the pivots that it takes over from the first, and has no room for those terms. */
static void full_blocks(void)
{
    static double x[4 * 1024 + 1];
    for (size_t block = 256; block <= 1024; block *= 2) {
        for (int jump = 0; jump < 16; jump++) {
            for (size_t i = 0; i <= 4 * block; i++)
                x[i] = ldexp(0x1.fffffffffffffp0, i / block % 2 || i == 4 * block ? jump : 0);
            check_array(TYPE_DOUBLE, x, NULL, 4 * block + 1);
        }
    }
}

/* One limb at its bound or just beyond, in every place, with a sound one in some other. */
static void every_limb_is_checked(void)
{
    for (int round = 0; round < 8 * ACCUM_LIMBS; round++) {
        int at = round / 8, other = random_below(2) ? at : (int)random_below(ACCUM_LIMBS);
        bool beyond = round % 2, is_empty = round / 4 % 2 && beyond;
        struct accum accum = {0};
        int64_t bound = 0;
        if (!is_empty) {
            accum_record(&accum, (uint32_t)random_length(29), SEEN_ORDINARY);
            accum.limbs[other] = 1;
            bound = (accum.pending + INT64_C(1)) << 32;
        }
        accum.limbs[at] = (bound + beyond) * (round / 2 % 2 ? -1 : 1);

        struct limb_range used = shmemi_variant->accum_survey(&accum);
        CU_ASSERT_EQUAL(used.end < 0, beyond);
        CU_ASSERT_EQUAL(accum_state(&accum), beyond ? ACCUM_DAMAGED : ACCUM_OK);
        CU_ASSERT(beyond || (used.first == (at < other ? at : other) &&
                             used.end == (at < other ? other : at) + 1));
    }
}

static void clearing(void)
{
    struct accum accums[3], want[3];
    random_bytes(accums, sizeof accums);
    memcpy(want, accums, sizeof want);
    want[1] = (struct accum){0};
    shmemi_variant->accum_clear(&accums[1]);
    CU_ASSERT(memcmp(accums, want, sizeof want) == 0);
}

static void damage_is_reported(void)
{
    const struct accum good = product_of(1.5, 3);
    struct accum bad[] = {good, good, good, good, good, {0}, {0}};
    bad[0].flags |= 1 << 9;
    bad[1].pending = UINT32_MAX;
    bad[2].reserved = 1;
    bad[3].limbs[7] = INT64_C(1) << 40;
    bad[4].limbs[ACCUM_LIMBS - 1] = INT64_MIN;
    bad[5].limbs[70] = 1;
    bad[6].flags = SEEN_TERM;
    for (size_t i = 0; i < LENGTH(bad); i++)
        CU_ASSERT(accum_state(&bad[i]) == ACCUM_DAMAGED &&
                  shmemi_variant->accum_survey(&bad[i]).end < 0);

    struct accum future = good;
    future.version = ACCUM_VERSION + 1;
    CU_ASSERT_EQUAL(accum_state(&future), ACCUM_UNKNOWN_VERSION);

    seed_test();
    for (int round = 0; round < 1000; round++) {
        struct accum rubbish;
        random_bytes(&rubbish, sizeof rubbish);
        memcpy(&rubbish, &good, (size_t)(round % 2) * offsetof(struct accum, limbs));
        CU_ASSERT_NOT_EQUAL(accum_state(&rubbish), ACCUM_OK);
    }
}

/* The file must never change: it stands for the checkpoints that users hold. It was written after
 * adding these products, with no carry passed on. */
static void version_1_opens(void)
{
    static const double products[][2] = {{0x1.23456789abcdep+1000, 0x1.fedcba9876543p+900},
                                         {-1, 0x1.921fb54442d18p+1},
                                         {0x1p-1074, 0x3p-1074},
                                         {0x1.5bf0a8b145769p-60, 1},
                                         {-0x1.23456789abcdep+1000, 0x1.fedcba9876543p+900}};
    const char *srcdir = getenv("srcdir");
    char path[4096];
    snprintf(path, sizeof path, "%s/tests/arith/accum-v1.bin", srcdir ? srcdir : ".");
    FILE *file = fopen(path, "rb");
    CU_ASSERT_PTR_NOT_NULL_FATAL(file);
    struct accum stored;
    CU_ASSERT_EQUAL(fread(&stored, 1, sizeof stored, file), 1088);
    fclose(file);

    expect_value(&stored, -0x1.921fb54442d18p+1);
    accum_add_double(&stored, 0x1.921fb54442d18p+1);
    expect_value(&stored, 0x1.5bf0a8b145769p-60);
    accum_add_double(&stored, -0x1.921fb54442d18p+1);
    for (size_t i = 0; i < LENGTH(products); i++)
        accum_add_product(&stored, -products[i][0], products[i][1]);
    accum_normalize(&stored);
    for (int i = 0; i < ACCUM_LIMBS; i++)
        CU_ASSERT_EQUAL(stored.limbs[i], 0);
}

ON_EACH_ISA(last_terms)
ON_EACH_ISA(full_blocks)
ON_EACH_ISA(full_bins)
ON_EACH_ISA(every_limb_is_checked)
ON_EACH_ISA(clearing)

int main(void)
{
    const CU_TestInfo tests[] = {
        {"max, min and complex products", steps},
        {"binary128 sums agree with MPFR", binary128_sums},
        {"zeros, underflow, overflow and special products", zeros_and_specials},
        {"a float is rounded once", floats_are_rounded_once},
        {"an accumulator holds 2^63 of the largest products, and reports overflow", capacity},
        {"2^32 values with all bits set lose no carry", no_lost_carry},
        {"rounding agrees with MPFR whatever form the limbs have", rounding_sees_every_limb},
        {"the quick addition takes every normal value, and no doubtful header", quick_additions},
        {"one addition keeps the limbs within their bound", largest_steps},
        EACH_ISA("an array's last terms count once", last_terms),
        EACH_ISA("an array's last terms do not overfill a block", full_blocks),
        EACH_ISA("the largest pieces overflow no limb or bin", full_bins),
        EACH_ISA("a limb beyond its bound is found in any place", every_limb_is_checked),
        EACH_ISA("clearing takes the whole accumulator and no more", clearing),
        {"damaged and unknown accumulators are reported", damage_is_reported},
        {"a stored accumulator of version 1 opens", version_1_opens},
        CU_TEST_INFO_NULL};
    return run_suite("scalar", tests);
}
