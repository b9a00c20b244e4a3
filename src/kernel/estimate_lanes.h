/* Estimates side by side, one in each lane, and how to make them from doubles. */
#ifndef KERNEL_ESTIMATE_LANES_H
#define KERNEL_ESTIMATE_LANES_H

#include "arith/estimate.h"
#include "kernel/cascade.h"
#include "kernel/deposit.h"

/* header holds the four short fields, as the first word of an estimate does. */
struct estimate_lanes {
    vec header, digits[ESTIMATE_DIGITS];
};

enum { DEPTH_SHIFT = 16, ERROR_SHIFT = 32, SEEN_SHIFT = 48, FIELD_MASK = 0xffff };

/* Between these top bins, the pivots for the three digits and for one more above are normal. */
enum { LEAST_VECTOR_TOP = 31, MOST_VECTOR_TOP = 76 };

/* The place of the leading bit of a double with exponent field 0, if it had one. */
enum { PLACE_OF_FIELD_0 = PLACE_BIAS - 1023 };

TEMPLATE vec splat(uint64_t value)
{
    return (vec){0} + value;
}

TEMPLATE vec exponent_field(vec_f64 x)
{
    return (vec)abs_f64(x) >> 52;
}

/* For lanes below 2^15, or where only their top 16 bits matter. */
static inline vec greater_of_small(vec a, vec b)
{
    return (vec)NATIVE_MAX_I16(a, b);
}

static inline vec lesser_of_small(vec a, vec b)
{
    return (vec)NATIVE_MIN_I16(a, b);
}

/* pivot_with_last_place, for a place in each lane. */
TEMPLATE vec_f64 pivot_at(vec place)
{
    return (vec_f64)((place + 52 - PLACE_OF_FIELD_0) << 52 | UINT64_C(1) << 51);
}

/* The estimates of sums that are within the place error of high + low, which is below 2^960.
 *
 * Let w be the top digit's unit. |head| < 2^42 w, and |tail| <= 2^-12 w. Each peeling rounds to
 * nearest and so leaves at most half a unit. The digits are therefore at most 2^42, 2^41 + 2^30 and
 * 2^41 + 2^41, and the rest is at most twice half a unit, as arith/estimate.h demands. */
TEMPLATE struct estimate_lanes estimates_of_sums(vec_f64 high, vec_f64 low, vec error, vec seen)
{
    /* Divides by DIGIT_BITS, for places below 2^14. */
    enum { RECIPROCAL_BITS = 20, RECIPROCAL = (1 << RECIPROCAL_BITS) / DIGIT_BITS + 1 };
    vec_f64 head = high, tail = two_sum(&head, low);
    vec top = (vec)((vec_u32)(exponent_field(head) + PLACE_OF_FIELD_0) * RECIPROCAL);
    top = greater_of_small(top >> RECIPROCAL_BITS, splat(LEAST_VECTOR_TOP));

    struct estimate_lanes lanes;
    vec is_used = (vec)(head != 0), depth = ABOVE_ALL_BINS - top;
    vec place = (vec)((vec_u32)top * DIGIT_BITS);
    UNROLL
    for (int i = 0; i < ESTIMATE_DIGITS; i++, place -= DIGIT_BITS) {
        vec_f64 pivot = pivot_at(place), sum = pivot;
        peel(&sum, &head);
        if (i > 0)
            peel(&sum, &tail);
        lanes.digits[i] = (vec)sum - (vec)pivot;
        depth -= (vec)(head != 0) | (vec)(tail != 0); /* one deeper, since something is left */
    }
    lanes.header =
        top | (depth & is_used) << DEPTH_SHIFT | error << ERROR_SHIFT | seen << SEEN_SHIFT;
    return lanes;
}

/* Of the four vectors that count estimates begin to fill, the bytes in one. */
TEMPLATE size_t bytes_in_vector(size_t count, size_t vector)
{
    size_t bytes = count * sizeof(struct estimate), before = vector * VECTOR_BYTES;
    return bytes < before ? 0 : bytes - before < VECTOR_BYTES ? bytes - before : VECTOR_BYTES;
}

/* count is at most F64_LANES. The other lanes are empty. */
TEMPLATE struct estimate_lanes load_estimates(const struct estimate *estimates, size_t count)
{
    vec words[4];
    UNROLL
    for (size_t v = 0; v < 4; v++)
        words[v] = vec_load_part(estimates, v * VECTOR_BYTES, bytes_in_vector(count, v), (vec){0});
    vec evens[] = {even_lanes(words[0], words[1]), even_lanes(words[2], words[3])};
    vec odds[] = {odd_lanes(words[0], words[1]), odd_lanes(words[2], words[3])};
    return (struct estimate_lanes){
        even_lanes(evens[0], evens[1]),
        {even_lanes(odds[0], odds[1]), odd_lanes(evens[0], evens[1]), odd_lanes(odds[0], odds[1])}};
}

TEMPLATE void store_estimates(struct estimate *estimates, size_t count, struct estimate_lanes lanes)
{
    vec evens[] = {zip_first(lanes.header, lanes.digits[1]),
                   zip_second(lanes.header, lanes.digits[1])};
    vec odds[] = {zip_first(lanes.digits[0], lanes.digits[2]),
                  zip_second(lanes.digits[0], lanes.digits[2])};
    vec words[] = {zip_first(evens[0], odds[0]), zip_second(evens[0], odds[0]),
                   zip_first(evens[1], odds[1]), zip_second(evens[1], odds[1])};
    UNROLL
    for (size_t v = 0; v < 4; v++)
        vec_store_part(estimates, v * VECTOR_BYTES, bytes_in_vector(count, v), words[v]);
}

/* The same, with code of its own for the commonest counts. */
TEMPLATE void store_some_estimates(struct estimate *estimates, size_t count,
                                   struct estimate_lanes lanes)
{
    if (count == F64_LANES)
        store_estimates(estimates, F64_LANES, lanes);
    else if (count == 1)
        store_estimates(estimates, 1, lanes);
    else
        store_estimates(estimates, count, lanes);
}

#endif
