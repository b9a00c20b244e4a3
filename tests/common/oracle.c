#include "oracle.h"

#include <float.h>
#include <math.h>
#include <mpfr.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const struct real_format float_format = {sizeof(float), sizeof(float), FLT_MANT_DIG,
                                         FLT_MIN_EXP - FLT_MANT_DIG, FLT_MAX_EXP};
const struct real_format double_format = {sizeof(double), sizeof(double), DBL_MANT_DIG,
                                          DBL_MIN_EXP - DBL_MANT_DIG, DBL_MAX_EXP};
const struct real_format long_double_format = {
    sizeof(real), LDBL_MANT_DIG == 64 ? 10 : sizeof(real), LDBL_MANT_DIG,
    LDBL_MIN_EXP - LDBL_MANT_DIG, LDBL_MAX_EXP};

union any_real {
    float as_float;
    double as_double;
    real as_real;
};

real read_real(const struct real_format *format, const void *bytes)
{
    union any_real value;
    memcpy(&value, bytes, format->size);
    if (format == &float_format)
        return value.as_float;
    return format == &double_format ? value.as_double : value.as_real;
}

void write_real(const struct real_format *format, void *bytes, real value)
{
    union any_real stored;
    if (isnan(value))
        value = NAN;
    if (format == &float_format)
        stored.as_float = (float)value;
    else if (format == &double_format)
        stored.as_double = (double)value;
    else
        stored.as_real = value;
    memset(bytes, 0, format->size);
    memcpy(bytes, &stored, format->significant_bytes);
}

real rounded(const struct real_format *format, real value)
{
    if (format == &float_format)
        return (float)value;
    return format == &double_format ? (double)value : value;
}

static real add_in(const struct real_format *format, real a, real b)
{
    if (format == &float_format)
        return (float)a + (float)b;
    return format == &double_format ? (double)a + (double)b : a + b;
}

static real multiply_in(const struct real_format *format, real a, real b)
{
    if (format == &float_format)
        return (float)a * (float)b;
    return format == &double_format ? (double)a * (double)b : a * b;
}

static size_t left_half(size_t count)
{
    size_t half = 1;
    while (2 * half < count)
        half *= 2;
    return half;
}

real tree_dot(const struct real_format *format, const real *x, const real *y, size_t count)
{
    if (count == 0)
        return 0;
    if (count == 1)
        return y ? multiply_in(format, x[0], y[0]) : x[0];
    size_t half = left_half(count);
    return add_in(format, tree_dot(format, x, y, half),
                  tree_dot(format, x + half, y ? y + half : NULL, count - half));
}

real tree_sum(const struct real_format *format, const real *values, size_t count)
{
    return tree_dot(format, values, NULL, count);
}

real tree_product(const struct real_format *format, const real *values, size_t count)
{
    if (count == 1)
        return values[0];
    size_t half = left_half(count);
    return multiply_in(format, tree_product(format, values, half),
                       tree_product(format, values + half, count - half));
}

void tree_complex_product(const struct real_format *format, real result[2], const real *re,
                          const real *im, size_t count)
{
    if (count == 1) {
        result[0] = re[0];
        result[1] = im[0];
        return;
    }
    size_t half = left_half(count);
    real x[2], y[2];
    tree_complex_product(format, x, re, im, half);
    tree_complex_product(format, y, re + half, im + half, count - half);
    result[0] = add_in(format, multiply_in(format, x[0], y[0]), -multiply_in(format, x[1], y[1]));
    result[1] = add_in(format, multiply_in(format, x[0], y[1]), multiply_in(format, x[1], y[0]));
}

static real extreme(const real *values, size_t count, real sign)
{
    real best = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        real value = sign * values[i];
        if (isnan(value))
            return NAN;
        if (value > best || (value == best && signbit(best)))
            best = value;
    }
    return sign * best;
}

real maximum(const real *values, size_t count)
{
    return extreme(values, count, 1);
}

real minimum(const real *values, size_t count)
{
    return extreme(values, count, -1);
}

static void set_mpfr(mpfr_t number, const struct real_format *format, real value)
{
    if (format == &long_double_format)
        mpfr_set_ld(number, value, MPFR_RNDN);
    else
        mpfr_set_d(number, (double)value, MPFR_RNDN);
}

static real get_mpfr(const mpfr_t number, const struct real_format *format)
{
    if (format == &float_format)
        return mpfr_get_flt(number, MPFR_RNDN);
    return format == &double_format ? mpfr_get_d(number, MPFR_RNDN)
                                    : mpfr_get_ld(number, MPFR_RNDN);
}

/* Takes what an MPFR operation returns. */
static void require_no_rounding(int direction)
{
    if (direction != 0) {
        fprintf(stderr, "the oracle's precision is too small for an exact sum\n");
        abort();
    }
}

real exact_dot(const struct real_format *format, const real *x, const real *y, size_t count)
{
    if (count == 0)
        return 0;
    mpfr_prec_t range = format->max_exponent - format->min_exponent;
    mpfr_t sum, term, factor;
    mpfr_init2(sum, (y ? 2 * range : range) + 64);
    mpfr_init2(term, (mpfr_prec_t)2 * format->digits);
    mpfr_init2(factor, format->digits);
    mpfr_set_zero(sum, -1);
    for (size_t i = 0; i < count; i++) {
        set_mpfr(term, format, x[i]);
        if (y) {
            set_mpfr(factor, format, y[i]);
            require_no_rounding(mpfr_mul(term, term, factor, MPFR_RNDN));
        }
        require_no_rounding(mpfr_add(sum, sum, term, MPFR_RNDN));
    }
    real result = get_mpfr(sum, format);
    mpfr_clear(sum);
    mpfr_clear(term);
    mpfr_clear(factor);
    mpfr_free_cache(); /* each thread has its own */
    return result;
}

uint64_t combine_integers(enum operation operation, uint64_t a, uint64_t b, uint64_t sign)
{
    switch (operation) {
    case AND:
        return a & b;
    case OR:
        return a | b;
    case XOR:
        return a ^ b;
    case MAX:
        return (a ^ sign) > (b ^ sign) ? a : b;
    case MIN:
        return (a ^ sign) < (b ^ sign) ? a : b;
    case SUM:
        return a + b;
    default:
        return a * b;
    }
}
