/* Splitting doubles and their products without error.
 *
 * Adding x to a much larger pivot keeps the part of x above the pivot's last place, and two
 * subtractions recover the rest exactly. The rest goes to the next level, whose pivot is smaller.
 * If the last level reaches down to the last place of every term, nothing is ever rounded away, and
 * each level's change from its pivot is an integer that the accumulator can take. */
#ifndef KERNEL_DEPOSIT_H
#define KERNEL_DEPOSIT_H

#include "kernel/vector.h"

/* The bits of 1.5 times a power of two, so that sums of either sign keep its exponent. Adding a
 * multiple of 2^exponent to it, of fewer than 2^51 units, adds the units to its bits. */
TEMPLATE uint64_t pivot_with_last_place(int exponent)
{
    return (uint64_t)(exponent + 1075) << 52 | UINT64_C(1) << 51;
}

TEMPLATE vec_f64 pivot_for(int exponent)
{
    return splat_f64(double_from_bits(pivot_with_last_place(exponent)));
}

/* Moves the part of *x above the last place of *sum into it. Both steps back are exact as long as
 * *sum keeps its exponent. */
TEMPLATE void peel(vec_f64 *sum, vec_f64 *x)
{
    vec_f64 before = *sum;
    *sum += *x;
    *x = subtract_on_multiplier(*x, *sum - before);
}

/* Spreads x over levels first to last. It must be a multiple of the last level's last place. */
TEMPLATE void deposit(vec_f64 *sums, int first, int last, vec_f64 x)
{
    UNROLL
    for (int level = first; level < last; level++)
        peel(&sums[level], &x);
    if (first <= last)
        sums[last] += x;
}

/* x * y - product, if nothing underflows. */
TEMPLATE vec_f64 product_error(vec_f64 x, vec_f64 y, vec_f64 product)
{
#if HAVE_FMA
    return (vec_f64)NATIVE_FMA(x, y, -product);
#else
    /* Dekker's product, on halves of 26 bits. A tie goes towards zero. Otherwise the subnormal
     * 2^-1048 would get an upper half of twice its size, and the first difference could round. */
    const uint64_t low_bits = (UINT64_C(1) << 27) - 1, below_half = low_bits / 2;
    vec_f64 x_high = (vec_f64)(((vec)x + below_half) & ~low_bits), x_low = x - x_high;
    vec_f64 y_high = (vec_f64)(((vec)y + below_half) & ~low_bits), y_low = y - y_high;
    return x_high * y_high - product + x_high * y_low + x_low * y_high + x_low * y_low;
#endif
}

#endif
