/* The travelling form of an exact sum. For a window of n limbs, one element's words are:
 *
 *   [0, n)  the limbs, each at most 2^32 in magnitude before the PEs' words are added
 *   n       one more limb, for the carries of a sum by key
 *   n + 1   how many PEs had a term (low half), and a term other than -0 (high half)
 *   n + 2   how many had +infinity (low half) and -infinity (high half); a NaN counts as both
 *
 * All zeros is the sum of nothing. Limbs may have either sign, so one sum has many forms.
 */
#ifndef ARITH_WIDE_H
#define ARITH_WIDE_H

#include "arith/elements.h"
#include "arith/limbs.h"

enum { WINDOW_FAR = 1 << 20 };
#define WIDE_LOW_COUNT INT64_C(1)
#define WIDE_HIGH_COUNT (INT64_C(1) << 32)

/* The identity of window_union: the window of zeros, infinities and NaNs. */
ARITH_INLINE struct window empty_window(void)
{
    struct window window = {WINDOW_FAR, -WINDOW_FAR};
    return window;
}

ARITH_INLINE struct window window_union(struct window a, struct window b)
{
    struct window window = {a.low < b.low ? a.low : b.low, a.high > b.high ? a.high : b.high};
    return window;
}

ARITH_INLINE int window_limbs(struct window window)
{
    return window.high > window.low ? window.high - window.low : 0;
}

ARITH_INLINE size_t wide_words(struct window window)
{
    return (size_t)window_limbs(window) + WIDE_EXTRA_WORDS;
}

/* The window of all numbers whose last place is between 2^least_ulp and 2^greatest_ulp. */
ARITH_INLINE struct window window_between(struct format format, int least_ulp, int greatest_ulp)
{
    struct window window = {limb_of(least_ulp), limb_of(greatest_ulp + format.digits - 1) + 1};
    return window;
}

ARITH_INLINE struct window term_window(struct format format, struct term term)
{
    if (term.significand == 0)
        return empty_window();
    return window_between(format, term.exponent, term.exponent);
}

/* Holds every value of a real floating type. */
ARITH_INLINE struct window full_window(enum elem_type type)
{
    struct format format = format_of(type);
    return window_between(format, format_ulp(format, 0),
                          format_ulp(format, format_special_field(format) - 1));
}

ARITH_INLINE void wide_set_seen(struct window window, int64_t *wide, unsigned seen)
{
    int64_t *counts = wide + window_limbs(window) + 1;
    counts[0] = (seen & SEEN_TERM ? WIDE_LOW_COUNT : 0) |
                (seen & SEEN_NOT_MINUS_ZERO ? WIDE_HIGH_COUNT : 0);
    counts[1] = (seen & SEEN_PLUS_INFINITY ? WIDE_LOW_COUNT : 0) |
                (seen & SEEN_MINUS_INFINITY ? WIDE_HIGH_COUNT : 0);
}

ARITH_INLINE unsigned wide_seen(struct window window, const int64_t *wide)
{
    const int64_t *counts = wide + window_limbs(window) + 1;
    return (counts[0] & LIMB_MASK ? SEEN_TERM : 0) | (counts[0] >> 32 ? SEEN_NOT_MINUS_ZERO : 0) |
           (counts[1] & LIMB_MASK ? SEEN_PLUS_INFINITY : 0) |
           (counts[1] >> 32 ? SEEN_MINUS_INFINITY : 0);
}

ARITH_INLINE void wide_clear(struct window window, int64_t *wide)
{
    for (size_t i = 0; i < wide_words(window); i++)
        wide[i] = 0;
}

/* Adds the finite value of a term that lies in the window. After 2^30 of these, and before the
 * words travel, call wide_carry. */
ARITH_INLINE void wide_add_term(struct window window, int64_t *wide, struct term term)
{
    limbs_add_term(wide, window.low, term);
}

ARITH_INLINE void wide_carry(struct window window, int64_t *wide)
{
    limbs_carry(wide, window_limbs(window) + 1);
}

ARITH_INLINE void wide_from_term(struct window window, int64_t *wide, struct term term)
{
    wide_clear(window, wide);
    wide_add_term(window, wide, term);
    wide_set_seen(window, wide, term.seen);
}

/* The bits of the sum, rounded once. */
ARITH_INLINE uint128 wide_round(struct format format, struct window window, const int64_t *wide)
{
    return limbs_round(format, wide, window.low, window_limbs(window) + 1, wide_seen(window, wide));
}

#endif
