/* A sum in each lane, kept to about twice the precision of a double together with a bound on what
 * that misses. The bound nearly always proves how the exact sum rounds.
 *
 * Below, S is the exact sum, u = 2^-53, and fl(x) is x rounded to the nearest double. Formulas in
 * comments are exact. The proofs need the default floating-point controls, and two facts:
 *
 *   - |fl(a + b) - (a + b)| <= u * |a + b| unless it overflows, since a subnormal sum is exact;
 *   - rounding is monotonic, also where it overflows. So if both ends of an interval round alike,
 *     all of it does.
 */
#ifndef KERNEL_CASCADE_H
#define KERNEL_CASCADE_H

#include "kernel/vector.h"

/* For up to 2^50 terms, |S - (sum + error)| <= 8/7 * lost. After an overflow or a term that is not
 * finite, lost is NaN or infinite, and stays so. */
struct cascade {
    vec_f64 sum, error, lost;
};

/* Knuth's TwoSum: adds x to *sum, and returns exactly what the rounding dropped. If any
 * step overflows or an operand is not finite, what it returns is not finite either. */
TEMPLATE vec_f64 two_sum(vec_f64 *sum, vec_f64 x)
{
    vec_f64 before = *sum;
    *sum = before + x;
    vec_f64 taken = *sum - before;
    return (before - (*sum - taken)) + (x - taken);
}

TEMPLATE struct cascade cascade_empty(void)
{
    return (struct cascade){splat_f64(-0.0), {0}, {0}};
}

/* The inner two_sum passes on what it drops, so S - (sum + error) is the total from the outer one.
 * lost adds up the magnitudes, and each addition shrinks it by a factor of at most 1 - u. After
 * n <= 2^50 terms, (1 - u)^n >= 1 - n * u >= 7/8. Each magnitude is at most 2^970, half the largest
 * last place, so a lost of finite ones stays below 2^1021. */
TEMPLATE void cascade_add(struct cascade *cascade, vec_f64 x)
{
    cascade->lost += abs_f64(two_sum(&cascade->error, two_sum(&cascade->sum, x)));
}

/* Sets *result to doubles that convert to the correctly rounded sums in type, except in the lanes
 * of the mask that it returns. For float, the terms must be multiples of 2^-149, as floats are, or
 * else the caller must distrust a result below 2^-126: above that, the proof does not use this. */
TEMPLATE vec cascade_round(enum elem_type type, struct cascade cascade, vec_f64 *result)
{
    /* Now head = fl(head + tail), and |S - (head + tail)| <= 8/7 * lost. */
    vec_f64 head = cascade.sum;
    vec_f64 tail = two_sum(&head, cascade.error);
    /* Adding an error of +0 would lose the sign of a sum of -0s. */
    *result = (vec_f64)vec_select((vec)(cascade.error == 0), (vec)cascade.sum, (vec)head);

    if (!float_else_double(type)) {
        /* If lost is 0, S is sum + error and head is its rounding, even if that overflowed.
         *
         * Otherwise lost >= 2^-1074. Doubling it is exact. Scaling tail is exact too, or underflows
         * by at most 2^-1075 <= lost / 2. With the rounding of their sum, which cannot overflow,
         *
         *   margin >= (1 - u) * (3/2 * lost + 8u * |tail|).
         *
         * Rounding tail + margin or tail - margin moves it by at most u * (|tail| + margin), which
         * leaves it at a distance from tail of at least
         *
         *   (1 - u) * margin - u * |tail| >= (1 - u)^2 * 3/2 * lost > 8/7 * lost.
         *
         * So both S and head + tail lie between the two ends. If the ends round alike, S rounds to
         * head. They are different multiples of 2^-1074, so they cannot both round to zero, whose
         * sign == would overlook. */
        vec_f64 margin = 2 * cascade.lost + 0x1p-50 * abs_f64(tail);
        /* A NaN in lost or tail fails the comparison. So does an infinite one, which gives a NaN or
         * opposite infinities. */
        vec sure =
            (vec)(cascade.lost == 0) | (vec)(head + (tail - margin) == head + (tail + margin));
        return ~sure;
    }

    /* Converting head rounds a second time, so here the interval must hold S and head itself:
     *
     *   |S - head| <= |tail| + 8/7 * lost <= 8/7 * missing / (1 - u).
     *
     * If missing is 0, head is S and is rounded only once. */
    vec_f64 missing = cascade.lost + abs_f64(tail);
    /* head and missing are multiples of 2^-149, so both products are exact, and
     *
     *   margin >= (1 - u) * (2 * missing + 4u * |head|).
     *
     * As above, each end, once rounded to a double, is at a distance from head of at least
     *
     *   (1 - u) * margin - u * |head| >= (1 - u)^2 * 2 * missing > |S - head|.
     *
     * If the ends convert to the same float, be it infinite, so do S and head. They are over 2^-148
     * apart, so they cannot both convert to zero. A missing that is not finite fails as above. */
    vec_f64 margin = 2 * missing + 0x1p-51 * abs_f64(head);
    half_f32 below = __builtin_convertvector(head - margin, half_f32);
    half_f32 above = __builtin_convertvector(head + margin, half_f32);
    return ~((vec)(missing == 0) |
             (vec)((vec_f64)NATIVE_WIDEN(below) == (vec_f64)NATIVE_WIDEN(above)));
}

#endif
