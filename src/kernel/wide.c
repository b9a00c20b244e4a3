/* Floats and doubles to and from their travelling form, a vector of elements at a time. */
#include "arith/wide.h"
#include "kernel/cascade.h"
#include "kernel/deposit.h"
#include "kernel/exponent_range.h"
#include "kernel/plain.h"
#include "kernel/variant.h"

/* Between these limbs, the weights and pivots below are normal numbers. */
enum { LOWEST_LIMB = -31, HIGHEST_LIMB = 30 };

static inline bool suits_vectors(enum elem_type type, struct window window)
{
    return (type == TYPE_FLOAT || type == TYPE_DOUBLE) && window_limbs(window) > 0 &&
           window.low >= LOWEST_LIMB && window.high <= HIGHEST_LIMB;
}

/* Unlike range_of, this is tight, and leaves out infinities and NaNs. */
TEMPLATE struct exponent_range finite_range(enum elem_type type, vec x)
{
    if (float_else_double(type)) {
        vec_i32 magnitude = (vec_i32)x & INT32_MAX;
        vec_i32 counts = (magnitude > 0) & (magnitude < (int32_t)FLOAT_INFINITY);
        return (struct exponent_range){(vec)(magnitude & counts),
                                       (vec)((magnitude | INT32_MIN) & counts)};
    }
    vec_f64 magnitude = abs_f64((vec_f64)x);
    vec counts = (vec)(magnitude > 0) & (vec)(magnitude < double_from_bits(DOUBLE_INFINITY));
    return (struct exponent_range){(vec)magnitude & counts, (x | DOUBLE_SIGN) & counts};
}

TEMPLATE struct window window_of(enum elem_type type, const char *x, size_t count)
{
    size_t bytes = count * elem_size(type), at = 0;
    struct exponent_range range = range_empty();
    for (; at + VECTOR_BYTES <= bytes; at += VECTOR_BYTES)
        range = range_union(range, finite_range(type, vec_load(x, at)));
    for (; at < bytes; at += elem_size(type))
        range = range_union(range, finite_range(type, vec_load_bytes(x, at, elem_size(type))));

    struct format format = format_of(type);
    struct fields fields = range_fields(type, range);
    if (fields.least > fields.most)
        return empty_window();
    return window_between(format, format_ulp(format, fields.least),
                          format_ulp(format, fields.most));
}

/* shmemi_window_of_sse2, shmemi_window_of_avx2, shmemi_window_of_avx512, shmemi_window_of_neon */
struct window PER_ISA(window_of)(enum elem_type type, const void *x, size_t count)
{
    if (type == TYPE_FLOAT)
        return window_of(TYPE_FLOAT, x, count);
    if (type == TYPE_DOUBLE)
        return window_of(TYPE_DOUBLE, x, count);
    return shmemi_window_of_plain(type, x, count);
}

/* One word of each of F64_LANES consecutive elements. */
TEMPLATE void scatter(int64_t *word, size_t words, vec value)
{
    UNROLL
    for (size_t lane = 0; lane < F64_LANES; lane++)
        word[lane * words] = (int64_t)value[lane];
}

#define WORD_OF_LANE(lane, word) (uint64_t)(word)[(lane)*words]

TEMPLATE vec gather(const int64_t *word, size_t words)
{
    return (vec){EACH_F64(WORD_OF_LANE, word)};
}

/* Peels the limbs off from the top, rounding to nearest, so they may differ in sign. */
TEMPLATE bool widen_vector(struct window window, int64_t *wide, vec_f64 x)
{
    if (vec_any(~(vec)(abs_f64(x) < double_from_bits(DOUBLE_INFINITY))))
        return false;
    size_t words = wide_words(window);
    int limbs = window_limbs(window);
    vec minus_zero = (vec)(x == 0) & (vec)((vec_i64)x >> 63);
    scatter(wide + limbs, words, (vec){0});
    scatter(wide + limbs + 1, words, (~minus_zero & WIDE_HIGH_COUNT) | WIDE_LOW_COUNT);
    scatter(wide + limbs + 2, words, (vec){0});
    for (int limb = limbs - 1; limb >= 0; limb--) {
        vec_f64 pivot = pivot_for((window.low + limb) * LIMB_BITS), sum = pivot;
        peel(&sum, &x);
        scatter(wide + limb, words, (vec)sum - (vec)pivot);
    }
    return true;
}

/* shmemi_widen_sse2, shmemi_widen_avx2, shmemi_widen_avx512, shmemi_widen_neon */
void PER_ISA(widen)(enum elem_type type, struct window window, int64_t *wide, const void *x,
                    size_t count)
{
    size_t words = wide_words(window), size = elem_size(type), i = 0;
    if (suits_vectors(type, window)) {
        for (; i + F64_LANES <= count; i += F64_LANES) {
            if (!widen_vector(window, wide + i * words, load_as_f64(type, x, i, F64_LANES)))
                shmemi_widen_plain(type, window, wide + i * words, (const char *)x + i * size,
                                   F64_LANES);
        }
    }
    if (i < count)
        shmemi_widen_plain(type, window, wide + i * words, (const char *)x + i * size, count - i);
}

/* Each limb is exactly a double, so this is an exact sum of a few doubles. Cutting floats into
 * limbs and adding those leaves multiples of 2^-149, as the cascade requires. */
TEMPLATE bool narrow_vector(enum elem_type type, struct window window, void *dest,
                            const int64_t *wide)
{
    size_t words = wide_words(window);
    int limbs = window_limbs(window);
    struct cascade cascade = cascade_empty();
    vec too_large = {0};
    for (int limb = limbs; limb >= 0; limb--) {
        vec pivot = (vec)pivot_for((window.low + limb) * LIMB_BITS);
        vec sum = gather(wide + limb, words) + pivot;
        too_large |= sum ^ pivot;
        cascade_add(&cascade, (vec_f64)sum - (vec_f64)pivot);
    }

    vec_f64 result;
    vec unsure = cascade_round(type, cascade, &result);
    vec terms = gather(wide + limbs + 1, words), infinities = gather(wide + limbs + 2, words);
    if (vec_any(unsure | (vec)((vec_u32)(too_large >> 52 | infinities) != 0)))
        return false;
    /* All terms are -0 just when 0 < terms < WIDE_HIGH_COUNT. */
    vec minus_zero = (0 - terms) & (terms - WIDE_HIGH_COUNT) & DOUBLE_SIGN;
    store_from_f64(type, dest, 0, F64_LANES, (vec_f64)((vec)result | minus_zero));
    return true;
}

/* shmemi_narrow_sse2, shmemi_narrow_avx2, shmemi_narrow_avx512, shmemi_narrow_neon */
void PER_ISA(narrow)(enum elem_type type, struct window window, void *dest, const int64_t *wide,
                     size_t count)
{
    size_t words = wide_words(window), size = elem_size(type), i = 0;
    if (suits_vectors(type, window)) {
        for (; i + F64_LANES <= count; i += F64_LANES) {
            char *to = (char *)dest + i * size;
            if (!narrow_vector(type, window, to, wide + i * words))
                shmemi_narrow_plain(type, window, to, wide + i * words, F64_LANES);
        }
    }
    if (i < count)
        shmemi_narrow_plain(type, window, (char *)dest + i * size, wide + i * words, count - i);
}
