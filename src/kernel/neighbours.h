/* Adding neighbouring lanes, as the tree does. type is TYPE_FLOAT or TYPE_DOUBLE. */
#ifndef KERNEL_NEIGHBOURS_H
#define KERNEL_NEIGHBOURS_H

#include "kernel/steps.h"

TEMPLATE size_t lanes_of(enum elem_type type)
{
    return VECTOR_BYTES / elem_size(type);
}

/* Padding that changes no sum and no tree. */
TEMPLATE vec minus_zeros(enum elem_type type)
{
    return float_else_double(type) ? (vec)splat_f32(-0.0F) : (vec)splat_f64(-0.0);
}

/* Shuffles are cheapest inside 16-byte chunks, so the first steps pair neighbours within each
 * chunk, and the later ones pair whole chunks. side is 0 for the left neighbours and 1 for the
 * right. */
#define WITHIN_CHUNKS(i, side, chunk, lanes)                                                       \
    ((i) / (chunk) * (chunk) + (i) % (chunk) / ((chunk) / 2) * (lanes) + (i) % ((chunk) / 2) * 2 + \
     (side))
#define ACROSS_CHUNKS(i, side, chunk) (((i) / (chunk)*2 + (side)) * (chunk) + (i) % (chunk))
#define WITHIN_F32(i, side) WITHIN_CHUNKS(i, side, 4, F32_LANES)
#define WITHIN_F64(i, side) WITHIN_CHUNKS(i, side, 2, F64_LANES)
#define ACROSS_F32(i, side) ACROSS_CHUNKS(i, side, 4)
#define ACROSS_F64(i, side) ACROSS_CHUNKS(i, side, 2)

TEMPLATE vec add_neighbours(enum elem_type type, int step, vec a, vec b)
{
    if (float_else_double(type)) {
        vec_f32 x = (vec_f32)a, y = (vec_f32)b;
        if (step % __builtin_ctz(F32_LANES) < 2)
            return (vec)(SHUFFLE_F32(x, y, WITHIN_F32, 0) + SHUFFLE_F32(x, y, WITHIN_F32, 1));
        return (vec)(SHUFFLE_F32(x, y, ACROSS_F32, 0) + SHUFFLE_F32(x, y, ACROSS_F32, 1));
    }
    vec_f64 x = (vec_f64)a, y = (vec_f64)b;
    if (step % __builtin_ctz(F64_LANES) < 1)
        return (vec)(SHUFFLE_F64(x, y, WITHIN_F64, 0) + SHUFFLE_F64(x, y, WITHIN_F64, 1));
    return (vec)(SHUFFLE_F64(x, y, ACROSS_F64, 0) + SHUFFLE_F64(x, y, ACROSS_F64, 1));
}

#define CHUNKWISE_TO_ORDER(i, unused) (2 * (i) % F64_LANES + 2 * (i) / F64_LANES)

/* The sums of neighbours, first a's and then b's. */
TEMPLATE vec add_pairs(enum elem_type type, vec a, vec b)
{
    if (VECTOR_BYTES == 32) { /* which has no shuffle across the chunks of two vectors */
        vec sums = add_neighbours(type, 0, a, b);
        return SHUFFLE_F64(sums, sums, CHUNKWISE_TO_ORDER, 0);
    }
    if (!float_else_double(type))
        return add_f64(even_lanes(a, b), odd_lanes(a, b));
    vec_f32 x = (vec_f32)a, y = (vec_f32)b;
    return (vec)(SHUFFLE_F32(x, y, EVERY_OTHER, 0) + SHUFFLE_F32(x, y, EVERY_OTHER, 1));
}

#endif
