/* The largest and the smallest exponent that each lane has seen. The sign and the exponent lie in a
 * lane's top 16 bits, and every instruction set has a maximum and a minimum of that width. The
 * lower bits of a lane mean nothing here. */
#ifndef KERNEL_EXTENT_H
#define KERNEL_EXTENT_H

#include "kernel/vector.h"

struct extent {
    vec most;  /* a magnitude */
    vec least; /* a magnitude with the sign bit set, or anything positive for none */
};

/* The exponent fields of all lanes together. least > most if every value was zero. */
struct fields {
    int least, most;
};

TEMPLATE struct extent extent_empty(void)
{
    return (struct extent){{0}, (vec)((vec_i16){0} + INT16_MAX)};
}

TEMPLATE struct extent extent_union(struct extent a, struct extent b)
{
    return (struct extent){(vec)NATIVE_MAX_I16(a.most, b.most),
                           (vec)NATIVE_MIN_I16(a.least, b.least)};
}

/* Subtracting 1 from the sign and magnitude turns zero, and only zero, positive. It also makes a
 * power of two seem one exponent smaller, which errs on the safe side. */
TEMPLATE struct extent extent_of(enum elem_type type, vec x)
{
    if (float_else_double(type)) {
        vec_u32 magnitude = (vec_u32)x & ~FLOAT_SIGN;
        return (struct extent){(vec)magnitude, (vec)(magnitude + (FLOAT_SIGN - 1))};
    }
    vec magnitude = x & ~DOUBLE_SIGN;
    return (struct extent){magnitude, magnitude + (DOUBLE_SIGN - 1)};
}

TEMPLATE struct fields extent_fields(enum elem_type type, struct extent extent)
{
    int stride = (int)elem_size(type) / 2;
    int fraction_bits = 15 - format_of(type).exponent_bits;
    int most = 0, least = INT16_MAX;
    UNROLL
    for (int i = stride - 1; i < VECTOR_BYTES / 2; i += stride) {
        int lane_most = ((vec_i16)extent.most)[i], lane_least = ((vec_i16)extent.least)[i];
        most = lane_most > most ? lane_most : most;
        least = lane_least < least ? lane_least : least;
    }
    return (struct fields){(least - INT16_MIN) >> fraction_bits, most >> fraction_bits};
}

/* Whether every lane's exponent fields are at most limit, and at most spread apart. The fraction
 * bits that take part can only make it say no. extent must come from extent_of. */
TEMPLATE bool extent_within(enum elem_type type, struct extent extent, int limit, int spread)
{
    int unit = 1 << (15 - format_of(type).exponent_bits);
    vec_i16 gap = (vec_i16)((vec_u16)extent.most - (vec_u16)extent.least); /* plus INT16_MIN */
    vec beyond = (vec)(((vec_i16)extent.most > (int16_t)(limit * unit)) |
                       (gap > (int16_t)(INT16_MIN + spread * unit)));
    return (float_else_double(type) ? NATIVE_SIGNS_32(beyond) : NATIVE_SIGNS_64(beyond)) == 0;
}

#endif
