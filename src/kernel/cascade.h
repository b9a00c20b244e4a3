/* A sum in each lane, kept to about twice the precision of a double together with a bound on what
 * that misses. The bound nearly always proves how the exact sum rounds. */
#ifndef KERNEL_CASCADE_H
#define KERNEL_CASCADE_H

#include "kernel/vector.h"

/* The exact sum is within about lost of sum + error. After an overflow or a term that is not
 * finite, lost is NaN. */
struct cascade {
    vec_f64 sum, error, lost;
};

/* Knuth's TwoSum: adds x to *sum, and returns exactly what the rounding dropped. */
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

TEMPLATE void cascade_add(struct cascade *cascade, vec_f64 x)
{
    cascade->lost += abs_f64(two_sum(&cascade->error, two_sum(&cascade->sum, x)));
}

/* Sets *result to doubles that convert to the correctly rounded sums in type, except in the lanes
 * of the mask that it returns. */
TEMPLATE vec cascade_round(enum elem_type type, struct cascade cascade, vec_f64 *result)
{
    vec_f64 head = cascade.sum;
    vec_f64 tail = two_sum(&head, cascade.error);
    /* Adding an error of +0 would lose the sign of a sum of -0s. */
    *result = (vec_f64)vec_select((vec)(cascade.error == 0), (vec)cascade.sum, (vec)head);

    /* Rounding is monotonic, so if both ends of an interval round alike, so does all of it. The
     * margins also cover their own rounding errors, and those of lost. */
    if (!float_else_double(type)) {
        vec_f64 margin = 2 * cascade.lost + 0x1p-50 * abs_f64(tail);
        vec sure =
            (vec)(cascade.lost == 0) | (vec)(head + (tail - margin) == head + (tail + margin));
        return ~sure;
    }
    vec_f64 missing = cascade.lost + abs_f64(tail);
    vec_f64 margin = 2 * missing + 0x1p-51 * abs_f64(head);
    half_f32 below = __builtin_convertvector(head - margin, half_f32);
    half_f32 above = __builtin_convertvector(head + margin, half_f32);
    return ~((vec)(missing == 0) |
             (vec)((vec_f64)NATIVE_WIDEN(below) == (vec_f64)NATIVE_WIDEN(above)));
}

#endif
