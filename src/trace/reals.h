/* The formats of the reals in a trace, which need not be this machine's. A real is its bits, without
 * padding. Nothing here depends on the floating-point controls. */
#ifndef TRACE_REALS_H
#define TRACE_REALS_H

#include "arith/format.h"

__extension__ typedef __int128 int128;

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

ARITH_TEMPLATE bool real_is_nan(struct format format, uint128 bits)
{
    return (format_unpack(format, bits).seen & SEEN_NAN) == SEEN_NAN;
}

/* How many ulps a real is from zero, negative if the real is. Both zeros give 0, and an infinity
 * comes next after the largest finite real. Not for a NaN. */
ARITH_TEMPLATE int128 real_ordinal(struct format format, uint128 bits)
{
    const struct term term = format_unpack(format, bits);
    const uint128 binades = (uint128)(term.exponent - format_ulp(format, 0));
    const uint128 within = term.seen & SEEN_NAN ? format_leading_bit(format) : term.significand;
    const int128 distance = (int128)((binades << (format.digits - 1)) + within);
    return term.negative ? -distance : distance;
}

#endif
