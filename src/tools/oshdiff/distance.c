#include "tools/oshdiff/distance.h"

#include <math.h>
#include <stdlib.h>

#ifdef __x86_64__
typedef __float128 quad;
#define quad_to_text strfromf128
#if !__HAVE_FLOAT128 /* glibc hides it from clang */
int strfromf128(char *text, size_t size, const char *format, quad value);
#endif
#else
typedef long double quad;
#define quad_to_text strfroml
#endif

static struct format format_of(enum real_format format)
{
    return real_row_of(format)->format;
}

static struct term term_of(struct real real)
{
    return format_unpack(format_of(real.format), real.bits);
}

bool is_finite_real(struct real real)
{
    return !(term_of(real).seen & SEEN_NAN);
}

static struct real widened(struct real real)
{
    const struct format wide = format_of(REAL_BINARY128);
    const struct term term = term_of(real);
    uint128 bits = format_pack(wide, term.negative, 0, 0);
    if ((term.seen & SEEN_NAN) == SEEN_NAN) {
        bits = format_nan(wide);
    } else if (term.seen & SEEN_NAN) {
        bits = format_infinity(wide, term.negative);
    } else if (term.significand != 0) {
        uint64_t high = term.significand >> 64;
        int shift = high ? leading_zeros(high) : 64 + leading_zeros(term.significand);
        bits = format_round(wide, term.negative, term.significand << shift, term.exponent - shift);
    }
    return (struct real){REAL_BINARY128, bits};
}

static quad value_of(struct real real)
{
    quad value;
    format_store(format_of(REAL_BINARY128), &value, 0, widened(real).bits);
    return value;
}

struct gap gap_between(const struct real pair[2])
{
    struct real a = pair[0], b = pair[1];
    if (a.format != b.format) {
        a = widened(a);
        b = widened(b);
    }
    if (a.bits == b.bits)
        return (struct gap){.kind = SAME_BITS};

    const struct format format = format_of(a.format);
    unsigned a_special = format_unpack(format, a.bits).seen & SEEN_NAN;
    unsigned b_special = format_unpack(format, b.bits).seen & SEEN_NAN;
    if (a_special || b_special)
        return (struct gap){.kind = (a_special & b_special) == SEEN_NAN ? OTHER_NAN : NOT_FINITE};

    int128 x = real_ordinal(format, a.bits), y = real_ordinal(format, b.bits);
    if (x == y) /* or else one is an x87 pseudo-denormal, which no arithmetic gives */
        return (struct gap){.kind = x == 0 ? OTHER_ZERO : SAME_BITS};
    return (struct gap){ULPS_APART, x > y ? (uint128)x - (uint128)y : (uint128)y - (uint128)x};
}

double relative_error(const struct real pair[2])
{
    quad a = value_of(pair[0]), b = value_of(pair[1]);
    quad x = a < 0 ? -a : a, y = b < 0 ? -b : b;
    quad larger = x > y ? x : y, smaller = x > y ? y : x;
    if (larger == 0)
        return 0;
    /* a - b could overflow. */
    return (double)((a < 0) != (b < 0) ? 1 + smaller / larger : (larger - smaller) / larger);
}

static bool is_wider(struct gap a, struct gap b)
{
    return a.kind != b.kind ? a.kind > b.kind : a.ulps > b.ulps;
}

/* Makes the pair the distance's own if it lies farther apart. */
static bool extend(struct distance *distance, const struct real pair[2], struct gap gap)
{
    if (!is_wider(gap, distance->gap))
        return false;
    distance->gap = gap;
    memcpy(distance->pair, pair, sizeof distance->pair);
    return true;
}

unsigned farthest_sample(const struct values *a, const struct values *b, struct distance *distance)
{
    *distance = (struct distance){.format = a->format == b->format ? a->format : REAL_BINARY128,
                                  .is_lower_bound = is_sampled(a)};
    unsigned differing = 0;
    for (unsigned i = 0; i < sample_count(a); i++) {
        const struct real pair[2] = {{a->format, a->samples[i]}, {b->format, b->samples[i]}};
        struct gap gap = gap_between(pair);
        differing += gap.kind != SAME_BITS;
        if (extend(distance, pair, gap)) {
            distance->witness = SAMPLE;
            distance->index = trace_value_index(a->reals, i);
        }
    }
    return differing;
}

uint64_t total_ulps(const struct values *a, const struct values *b)
{
    /* A NaN is missing from the sums, and nothing says where the NaNs are. */
    if (a->format != b->format || a->nans > 0 || b->nans > 0)
        return 0;
    uint64_t difference = a->ordinals - b->ordinals;
    return difference < -difference ? difference : -difference;
}

struct distance distance_between(const struct call *first, const struct call *second)
{
    struct distance distance = {.is_lower_bound = true, .format = REAL_BINARY64};
    if (!first->has_values || !second->has_values)
        return distance;
    const struct values *a = &first->values, *b = &second->values;
    farthest_sample(a, b, &distance);
    if (!is_sampled(a))
        return distance;

    /* If the least reals are k ulps apart, the lesser is at least k from its own counterpart. */
    const struct real least[2] = {{a->format, a->least}, {b->format, b->least}};
    const struct real greatest[2] = {{a->format, a->greatest}, {b->format, b->greatest}};
    if (extend(&distance, least, gap_between(least)))
        distance.witness = LEAST;
    if (extend(&distance, greatest, gap_between(greatest)))
        distance.witness = GREATEST;

    uint64_t total = total_ulps(a, b);
    struct gap inferred = {.kind = a->nans != b->nans ? NOT_FINITE : SAME_BITS};
    if (total > 0) /* some real is off by the mean or more */
        inferred = (struct gap){ULPS_APART, (total - 1) / a->reals + 1};
    if (is_wider(inferred, distance.gap)) {
        distance.gap = inferred;
        distance.witness = NO_WITNESS;
    }
    return distance;
}

double format_digits(enum real_format format)
{
    return round(format_of(format).digits * (M_LN2 / M_LN10));
}

double digits_lost(struct gap gap, enum real_format format)
{
    double all = format_digits(format);
    return gap.kind == NOT_FINITE ? all : fmin(log10((double)gap.ulps + 1), all);
}

const char *real_text(struct real real, char text[NUMBER_SIZE])
{
    static const char *const conversions[REAL_FORMATS] = {[REAL_BINARY32] = "%.9g",
                                                          [REAL_BINARY64] = "%.17g",
                                                          [REAL_X87] = "%.21g",
                                                          [REAL_BINARY128] = "%.36g"};
    quad_to_text(text, NUMBER_SIZE, conversions[real.format], value_of(real));
    return text;
}

const char *integer_text(uint128 value, char text[NUMBER_SIZE])
{
    char *first = text + NUMBER_SIZE - 1;
    *first = '\0';
    do
        *--first = (char)('0' + value % 10);
    while ((value /= 10) > 0);
    return first;
}
