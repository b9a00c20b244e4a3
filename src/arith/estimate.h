/* An exact sum cut to its leading 80 bits or more, with a bound on the rest. That nearly always
 * decides how the sum rounds, and takes four words where an accumulator takes 136.
 *
 * A place is an exponent plus PLACE_BIAS, and the places are cut into fixed bins of 42. An estimate
 * has a signed digit for each of three neighbouring bins. Each part of a sum makes an estimate,
 * which must promise that
 *
 *   1. no digit is larger than 2^42;
 *   2. its sum is within 2^error of digits + rest, where the rest is at most one unit of the last
 *      digit, and is zero unless depth reaches below that digit.
 *
 * A merge keeps the three highest bins of either side and adds them without carries. Every other
 * field is a maximum or a union. So merging is associative and commutative, and whoever merges the
 * same parts in whatever order has the same bytes, and reaches the same verdict.
 *
 * No floating-point control affects anything here.
 */
#ifndef ARITH_ESTIMATE_H
#define ARITH_ESTIMATE_H

#include "arith/accum.h"

enum {
    DIGIT_BITS = 42,
    ESTIMATE_DIGITS = 3,
    /* This makes the place of every bit of an accumulator positive. */
    PLACE_BIAS = 54 * DIGIT_BITS,
    ABOVE_ALL_BINS = 256,
    /* The digits of this many parts add up to at most 2^62. */
    ESTIMATE_MOST_PARTS = 1 << 20,
};

#define DIGIT_MASK ((INT64_C(1) << DIGIT_BITS) - 1)

/* All zeros is the sum of nothing. */
struct estimate {
    int16_t top;   /* the bin of digits[0]. Bin b starts at place b * DIGIT_BITS. */
    int16_t depth; /* ABOVE_ALL_BINS less the lowest bin that a part has used, or 0 */
    int16_t error; /* the place of the largest error of a part, or 0 if all are exact */
    uint16_t seen;
    int64_t digits[ESTIMATE_DIGITS];
};

ARITH_INLINE int16_t greater_16(int a, int b)
{
    return (int16_t)(a > b ? a : b);
}

ARITH_INLINE int64_t estimate_digit(const struct estimate *estimate, int bin)
{
    unsigned index = (unsigned)(estimate->top - bin);
    return index < ESTIMATE_DIGITS ? estimate->digits[index] : 0;
}

ARITH_INLINE struct estimate estimate_merge(const struct estimate *a, const struct estimate *b)
{
    struct estimate sum = {greater_16(a->top, b->top),
                           greater_16(a->depth, b->depth),
                           greater_16(a->error, b->error),
                           (uint16_t)(a->seen | b->seen),
                           {0}};
    for (int i = 0; i < ESTIMATE_DIGITS; i++)
        sum.digits[i] = estimate_digit(a, sum.top - i) + estimate_digit(b, sum.top - i);
    return sum;
}

/* Takes in magnitude * 2^exponent, cut towards zero. Pieces come from the top down, and have no bit
 * in common, so they keep both promises. */
ARITH_INLINE void estimate_append(struct estimate *estimate, uint64_t magnitude, int exponent,
                                  bool negative)
{
    if (magnitude == 0)
        return;
    int place = exponent + PLACE_BIAS;
    if (estimate->top == 0)
        estimate->top = (int16_t)((place + floor_log2(magnitude)) / DIGIT_BITS);
    int lowest_bin = (place + floor_log2(magnitude & (0 - magnitude))) / DIGIT_BITS;
    estimate->depth = (int16_t)(ABOVE_ALL_BINS - lowest_bin);
    for (int i = 0; i < ESTIMATE_DIGITS; i++) {
        int shift = place - (estimate->top - i) * DIGIT_BITS;
        if (shift <= -64 || shift >= DIGIT_BITS)
            continue;
        int64_t digit =
            (int64_t)(shift < 0 ? magnitude >> -shift : magnitude << shift) & DIGIT_MASK;
        estimate->digits[i] += negative ? -digit : digit;
    }
}

/* For a float or a double, which three bins always hold. */
ARITH_INLINE struct estimate estimate_of_term(struct term term)
{
    struct estimate estimate = {0, 0, 0, (uint16_t)term.seen, {0}};
    estimate_append(&estimate, (uint64_t)term.significand, term.exponent, term.negative);
    return estimate;
}

/* Normalizes the accumulator, which must not have overflowed. */
ARITH_INLINE struct estimate estimate_of_accum(struct accum *accum)
{
    struct estimate estimate = {0, 0, 0, (uint16_t)accum->flags, {0}};
    accum_normalize(accum);
    struct limb_range used = limbs_in_use(accum->limbs, ACCUM_LIMBS);
    for (int i = used.end - 1; i >= used.first; i--) {
        int64_t limb = accum->limbs[i];
        estimate_append(&estimate, (uint64_t)(limb < 0 ? -limb : limb), (i + ACCUM_LOW) * LIMB_BITS,
                        limb < 0);
    }
    return estimate;
}

ARITH_INLINE int estimate_last_bin(const struct estimate *estimate)
{
    return estimate->top - (ESTIMATE_DIGITS - 1);
}

ARITH_INLINE bool estimate_is_exact(const struct estimate *estimate)
{
    return estimate->error == 0 && ABOVE_ALL_BINS - estimate->depth >= estimate_last_bin(estimate);
}

/* The place of a bound on the distance from the digits to the sum, for up to 2^parts_log parts.
 *
 * Let w be the unit of the last digit. What merging has dropped of one part is some of its digits,
 * all in lower bins, and its rest. By the promises that is at most w * (1 + 2^-42 + 2^-84 +
 * 2^-126), which is below 2w. So each part is off by less than 2w + 2^error <= 2 * max(2w,
 * 2^error). */
ARITH_INLINE int estimate_radius(const struct estimate *estimate, int parts_log)
{
    return greater_16(estimate_last_bin(estimate) * DIGIT_BITS + 1, estimate->error) + 1 +
           parts_log;
}

/* The verdict. Returns whether every number within the radius rounds alike, and then sets *bits.
 * Rounding is monotonic, with -0 below +0, so it is enough that both ends do. */
ARITH_INLINE bool estimate_round(struct format format, const struct estimate *estimate,
                                 int parts_log, uint128 *bits)
{
    /* The digits make less than 2^147 units, and the lowest limb starts up to 31 bits lower. */
    enum { MOST_BITS = 147, LIMBS = (MOST_BITS + LIMB_BITS - 1) / LIMB_BITS + 3 };
    int64_t limbs[LIMBS] = {0};
    const int unit = estimate_last_bin(estimate) * DIGIT_BITS - PLACE_BIAS;
    const int low = limb_of(unit), base = unit - low * LIMB_BITS;
    for (int i = 0; i < ESTIMATE_DIGITS; i++) {
        int64_t digit = estimate->digits[ESTIMATE_DIGITS - 1 - i];
        limbs_add(limbs, base + i * DIGIT_BITS, (uint64_t)(digit < 0 ? -digit : digit), digit < 0);
    }
    if (estimate_is_exact(estimate) || (estimate->seen & SEEN_NAN)) {
        *bits = limbs_round(format, limbs, low, LIMBS, estimate->seen);
        return true;
    }

    const int radius = estimate_radius(estimate, parts_log) - PLACE_BIAS - unit;
    if (radius >= MOST_BITS) /* then the ends differ in sign */
        return false;
    limbs_add(limbs, base + radius, 1, true);
    *bits = limbs_round(format, limbs, low, LIMBS, estimate->seen);
    limbs_add(limbs, base + radius, 2, false);
    return limbs_round(format, limbs, low, LIMBS, estimate->seen) == *bits;
}

#endif
