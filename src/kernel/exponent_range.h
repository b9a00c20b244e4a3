/* The largest and the smallest exponent that each lane has seen. The sign and the exponent lie in a
 * lane's top 16 bits, and every instruction set has a maximum and a minimum of that width. The
 * lower bits of a lane mean nothing here. */
#ifndef KERNEL_EXPONENT_RANGE_H
#define KERNEL_EXPONENT_RANGE_H

#include "kernel/vector.h"

struct exponent_range {
    vec most;  /* a magnitude */
    vec least; /* a magnitude with the sign bit set, or anything positive for none */
};

/* The exponent fields of all lanes together. least > most if every value was zero. */
struct fields {
    int least, most;
};

TEMPLATE struct exponent_range range_empty(void)
{
    return (struct exponent_range){{0}, (vec)((vec_i16){0} + INT16_MAX)};
}

TEMPLATE struct exponent_range range_union(struct exponent_range a, struct exponent_range b)
{
    return (struct exponent_range){(vec)NATIVE_MAX_I16(a.most, b.most),
                                   (vec)NATIVE_MIN_I16(a.least, b.least)};
}

/* Subtracting 1 from the sign and magnitude turns zero, and only zero, positive. It also makes a
 * power of two seem one exponent smaller, which errs on the safe side. */
TEMPLATE struct exponent_range range_of(enum elem_type type, vec x)
{
    if (float_else_double(type)) {
        vec_u32 magnitude = (vec_u32)x & ~FLOAT_SIGN;
        return (struct exponent_range){(vec)magnitude, (vec)(magnitude + (FLOAT_SIGN - 1))};
    }
    vec magnitude = x & ~DOUBLE_SIGN;
    return (struct exponent_range){magnitude, magnitude + (DOUBLE_SIGN - 1)};
}

#define PARTNER_LANE(i, distance) ((i) ^ (distance))
#define RANGE_OF_PARTNERS(range, distance)                                                    \
    ((struct exponent_range){SHUFFLE_F64((range).most, (range).most, PARTNER_LANE, distance), \
                             SHUFFLE_F64((range).least, (range).least, PARTNER_LANE, distance)})

TEMPLATE struct fields range_fields(enum elem_type type, struct exponent_range range)
{
    if (F64_LANES >= 8)
        range = range_union(range, RANGE_OF_PARTNERS(range, 4 % F64_LANES));
    if (F64_LANES >= 4)
        range = range_union(range, RANGE_OF_PARTNERS(range, 2 % F64_LANES));
    range = range_union(range, RANGE_OF_PARTNERS(range, 1));
    if (float_else_double(type))
        range = range_union(range, (struct exponent_range){range.most << 32, range.least << 32});

    int fraction_bits = 15 - format_of(type).exponent_bits;
    int most = ((vec_i16)range.most)[3], least = ((vec_i16)range.least)[3];
    return (struct fields){(least - INT16_MIN) >> fraction_bits, most >> fraction_bits};
}

/* Whether every lane's exponent fields are at most limit, and at most spread apart. The fraction
 * bits that take part can only make it say no. range must come from range_of. */
TEMPLATE bool range_within(enum elem_type type, struct exponent_range range, int limit, int spread)
{
    int unit = 1 << (15 - format_of(type).exponent_bits);
    vec_i16 gap = (vec_i16)((vec_u16)range.most - (vec_u16)range.least); /* plus INT16_MIN */
    vec beyond = (vec)(((vec_i16)range.most > (int16_t)(limit * unit)) |
                       (gap > (int16_t)(INT16_MIN + spread * unit)));
    return (float_else_double(type) ? NATIVE_SIGNS_32(beyond) : NATIVE_SIGNS_64(beyond)) == 0;
}

#endif
