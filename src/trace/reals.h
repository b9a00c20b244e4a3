/* The formats of the reals in a trace, which need not be this machine's. A real is its bits,
 * without padding. Nothing here depends on the floating-point controls. */
#ifndef TRACE_REALS_H
#define TRACE_REALS_H

#include "arith/limbs.h"

enum real_format { REAL_BINARY32, REAL_BINARY64, REAL_X87, REAL_BINARY128, REAL_FORMATS };

struct real_row {
    char name[10];
    int hex_digits;
    struct format format;
};

ARITH_INLINE const struct real_row *real_row_of(enum real_format format)
{
    static const struct real_row rows[REAL_FORMATS] = {
        [REAL_BINARY32] = {"binary32", 8, FLOAT_FORMAT},
        [REAL_BINARY64] = {"binary64", 16, DOUBLE_FORMAT},
        [REAL_X87] = {"x87", 20, {64, 64, 15, 16}},
        [REAL_BINARY128] = {"binary128", 32, {113, 112, 15, 16}},
    };
    return &rows[format];
}

ARITH_TEMPLATE bool real_is_negative(struct format format, uint128 bits)
{
    return bits >> (format.stored_digits + format.exponent_bits) & 1;
}

/* How many ulps a real is from zero. An infinity comes next after the largest finite real, and a
 * NaN further out. */
ARITH_TEMPLATE uint128 real_magnitude(struct format format, uint128 bits)
{
    if (format.stored_digits < format.digits)
        return bits & (format_pack(format, true, 0, 0) - 1);
    /* The x87 stores the leading bit, and refuses some encodings. */
    const struct term term = format_unpack(format, bits);
    const unsigned special = term.seen & SEEN_NAN;
    if (special)
        return format_special_field(format) * format_leading_bit(format) + (special == SEEN_NAN);
    return (term.exponent - format_ulp(format, 0)) * format_leading_bit(format) + term.significand;
}

ARITH_TEMPLATE bool real_is_nan(struct format format, uint128 bits)
{
    return real_magnitude(format, bits) > format_special_field(format) * format_leading_bit(format);
}

/* The magnitude with the real's sign. Both zeros give 0. Not for a NaN. */
ARITH_TEMPLATE int128 real_ordinal(struct format format, uint128 bits)
{
    const int128 magnitude = (int128)real_magnitude(format, bits);
    return real_is_negative(format, bits) ? -magnitude : magnitude;
}

#endif
