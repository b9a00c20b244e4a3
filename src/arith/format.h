/* Binary floating-point formats, taken apart and put together with integer operations alone. */
#ifndef ARITH_FORMAT_H
#define ARITH_FORMAT_H

#include "arith/inline.h"
#include "arith/types.h"

/* For a function that is several times as fast where its format is a constant. */
#define ARITH_TEMPLATE __attribute__((always_inline)) ARITH_INLINE

struct format {
    int digits;        /* of the significand, with its leading bit */
    int stored_digits; /* one fewer, except on the x87 */
    int exponent_bits;
    int bytes; /* with padding */
};

/* Initializers. long double is always the host's. */
/* clang-format off */
#define NO_FORMAT {0, 0, 0, 0}
#define FLOAT_FORMAT {24, 23, 8, 4}
#define DOUBLE_FORMAT {53, 52, 11, 8}
#ifdef __x86_64__
#define LONG_DOUBLE_FORMAT {64, 64, 15, 16}
#else
#define LONG_DOUBLE_FORMAT {113, 112, 15, 16}
#endif
/* clang-format on */

/* What a sum must remember of its terms beside their finite values. The flags of a sum are the OR
 * of its terms' flags. Checkpoints hold these values. */
enum {
    SEEN_TERM = 1,
    SEEN_NOT_MINUS_ZERO = 2,
    SEEN_PLUS_INFINITY = 4,
    SEEN_MINUS_INFINITY = 8,
    SEEN_NAN = SEEN_PLUS_INFINITY | SEEN_MINUS_INFINITY,
    SEEN_ORDINARY = SEEN_TERM | SEEN_NOT_MINUS_ZERO
};

/* The number significand * 2^exponent. The significand of an infinity or a NaN is 0. */
struct term {
    uint128 significand;
    int exponent;
    bool negative;
    unsigned seen;
};

/* The exponent field of infinities and NaNs. */
ARITH_INLINE int format_special_field(struct format format)
{
    return (1 << format.exponent_bits) - 1;
}

/* The exponent of the last place of numbers with this exponent field. */
ARITH_INLINE int format_ulp(struct format format, int field)
{
    return (field > 1 ? field : 1) - format_special_field(format) / 2 - (format.digits - 1);
}

ARITH_INLINE uint128 format_leading_bit(struct format format)
{
    return (uint128)1 << (format.digits - 1);
}

ARITH_INLINE uint128 format_pack(struct format format, bool negative, int field,
                                 uint128 significand)
{
    uint128 stored = significand & (((uint128)1 << format.stored_digits) - 1);
    unsigned head = (unsigned)negative << format.exponent_bits | (unsigned)field;
    return (uint128)head << format.stored_digits | stored;
}

ARITH_INLINE uint128 format_infinity(struct format format, bool negative)
{
    return format_pack(format, negative, format_special_field(format), format_leading_bit(format));
}

ARITH_INLINE uint128 format_nan(struct format format)
{
    return format_infinity(format, false) | format_leading_bit(format) >> 1;
}

ARITH_INLINE uint128 format_load(struct format format, const void *array, size_t index)
{
    uint128 bits = 0;
    memcpy(&bits, (const char *)array + index * (size_t)format.bytes, (size_t)format.bytes);
    return bits;
}

ARITH_INLINE void format_store(struct format format, void *array, size_t index, uint128 bits)
{
    memcpy((char *)array + index * (size_t)format.bytes, &bits, (size_t)format.bytes);
}

/* Ignores padding. Encodings that the x87 refuses as operands count as NaN. */
ARITH_INLINE struct term format_unpack(struct format format, uint128 bits)
{
    uint128 leading = format_leading_bit(format);
    unsigned head = (unsigned)(bits >> format.stored_digits);
    int field = (int)head & format_special_field(format);
    struct term term = {bits & (((uint128)1 << format.stored_digits) - 1),
                        format_ulp(format, field), (head >> format.exponent_bits & 1) != 0,
                        SEEN_ORDINARY};

    if (field == 0) {
        if (term.significand == 0 && term.negative)
            term.seen = SEEN_TERM;
        return term;
    }
    if (format.stored_digits < format.digits)
        term.significand |= leading;
    if (field == format_special_field(format) || !(term.significand & leading)) {
        unsigned infinity = term.negative ? SEEN_MINUS_INFINITY : SEEN_PLUS_INFINITY;
        term.seen |= term.significand == leading ? infinity : (unsigned)SEEN_NAN;
        term.significand = 0;
    }
    return term;
}

/* The exact product of two floats or doubles. */
ARITH_INLINE struct term term_product(struct term a, struct term b)
{
    struct term product = {(uint128)(uint64_t)a.significand * (uint64_t)b.significand,
                           a.exponent + b.exponent, a.negative != b.negative, SEEN_ORDINARY};
    if (product.significand != 0)
        return product;

    unsigned a_special = a.seen & SEEN_NAN, b_special = b.seen & SEEN_NAN;
    bool has_zero = (a.significand == 0 && !a_special) || (b.significand == 0 && !b_special);
    if (!a_special && !b_special)
        product.seen = product.negative ? SEEN_TERM : SEEN_ORDINARY;
    else if (has_zero || a_special == SEEN_NAN || b_special == SEEN_NAN)
        product.seen |= SEEN_NAN;
    else
        product.seen |= product.negative ? SEEN_MINUS_INFINITY : SEEN_PLUS_INFINITY;
    return product;
}

/* Rounds significand * 2^exponent to nearest even. Bit 127 of the significand must be set; bit 0
 * may stand for any bits below it. */
ARITH_TEMPLATE uint128 format_round(struct format format, bool negative, uint128 significand,
                                    int exponent)
{
    int least_ulp = format_ulp(format, 0);
    int dropped = 128 - format.digits;

    /* Most floats and doubles take one word. The leading bit, and any carry, add to the field. */
    int field_below = exponent + dropped - least_ulp;
    if (format.digits <= 53 && field_below >= 0 && field_below < format_special_field(format) - 1) {
        uint64_t top = (uint64_t)(significand >> 64) | ((uint64_t)significand != 0);
        uint64_t kept = top >> (64 - format.digits), rest = top << format.digits;
        return (uint64_t)format_pack(format, negative, field_below, 0) + kept +
               ((rest | (kept & 1)) > UINT64_C(1) << 63);
    }

    if (exponent + dropped < least_ulp)
        dropped = least_ulp - exponent;
    if (dropped > 128)
        return format_pack(format, negative, 0, 0);

    uint128 kept = significand >> 1 >> (dropped - 1);
    uint128 rest = significand << (128 - dropped);
    kept += (rest | (kept & 1)) > (uint128)1 << 127;

    /* A subnormal has no leading bit to add to the field; a carry out of the top adds two. */
    int field = exponent + dropped - least_ulp + (int)(kept >> (format.digits - 1));
    if (field >= format_special_field(format))
        return format_infinity(format, negative);
    return format_pack(format, negative, field, kept >> format.digits ? kept >> 1 : kept);
}

#endif
