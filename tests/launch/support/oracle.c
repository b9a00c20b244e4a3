#include "oracle.h"

#include <float.h>
#include <math.h>
#include <mpfr.h>
#include <stdlib.h>
#include <string.h>

#include "testing.h"

const struct format float_format = {sizeof(float), sizeof(float), FLT_MANT_DIG,
                                    FLT_MIN_EXP - FLT_MANT_DIG, FLT_MAX_EXP};
const struct format double_format = {sizeof(double), sizeof(double), DBL_MANT_DIG,
                                     DBL_MIN_EXP - DBL_MANT_DIG, DBL_MAX_EXP};
const struct format long_double_format = {sizeof(real), LDBL_MANT_DIG == 64 ? 10 : sizeof(real),
                                          LDBL_MANT_DIG, LDBL_MIN_EXP - LDBL_MANT_DIG,
                                          LDBL_MAX_EXP};

union any_real {
    float as_float;
    double as_double;
    real as_real;
};

real load_real(const struct format *format, const void *bytes)
{
    union any_real value;
    memcpy(&value, bytes, format->size);
    if (format == &float_format)
        return value.as_float;
    return format == &double_format ? value.as_double : value.as_real;
}

void store_real(const struct format *format, void *bytes, real value)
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

real rounded(const struct format *format, real value)
{
    if (format == &float_format)
        return (float)value;
    return format == &double_format ? (double)value : value;
}

real add_in(const struct format *format, real a, real b)
{
    if (format == &float_format)
        return (float)a + (float)b;
    return format == &double_format ? (double)a + (double)b : a + b;
}

real multiply_in(const struct format *format, real a, real b)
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

real tree_sum(const struct format *format, const real *values, size_t count)
{
    if (count <= 1)
        return count ? values[0] : 0;
    size_t half = left_half(count);
    return add_in(format, tree_sum(format, values, half),
                  tree_sum(format, values + half, count - half));
}

real tree_product(const struct format *format, const real *values, size_t count)
{
    if (count == 1)
        return values[0];
    size_t half = left_half(count);
    return multiply_in(format, tree_product(format, values, half),
                       tree_product(format, values + half, count - half));
}

void tree_complex_product(const struct format *format, real result[2], const real *re,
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

static void set_mpfr(mpfr_t number, const struct format *format, real value)
{
    if (format == &long_double_format)
        mpfr_set_ld(number, value, MPFR_RNDN);
    else
        mpfr_set_d(number, (double)value, MPFR_RNDN);
}

static real get_mpfr(const mpfr_t number, const struct format *format)
{
    if (format == &float_format)
        return mpfr_get_flt(number, MPFR_RNDN);
    return format == &double_format ? mpfr_get_d(number, MPFR_RNDN)
                                    : mpfr_get_ld(number, MPFR_RNDN);
}

real exact_dot(const struct format *format, const real *x, const real *y, size_t count)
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
            EXPECT(mpfr_mul(term, term, factor, MPFR_RNDN) == 0);
        }
        EXPECT(mpfr_add(sum, sum, term, MPFR_RNDN) == 0);
    }
    real result = get_mpfr(sum, format);
    mpfr_clear(sum);
    mpfr_clear(term);
    mpfr_clear(factor);
    return result;
}

/* The usual bound for any order of additions, with the rounding of the exact value counted in. */
static real any_order_tolerance(const struct format *format, const real *x, const real *y,
                                size_t count)
{
    real magnitude = 0;
    for (size_t i = 0; i < count; i++)
        magnitude += fabsl(y ? x[i] * y[i] : x[i]);
    if (count > 0 && magnitude == 0)
        return LDBL_TRUE_MIN; /* a zero of either sign */
    real steps = ldexpl((real)count + 1, -format->digits);
    real underflow = y ? ldexpl((real)count, format->min_exponent) : 0;
    return steps / (1 - steps) * magnitude + underflow;
}

struct answer dot_in_mode(const struct format *format, shmemx_reduce_mode_t mode, const real *x,
                          const real *y, size_t count)
{
    if (mode == SHMEMX_REDUCE_EXACT)
        return (struct answer){exact_dot(format, x, y, count), 0};
    if (mode == SHMEMX_REDUCE_FAST)
        return (struct answer){exact_dot(format, x, y, count),
                               any_order_tolerance(format, x, y, count)};
    if (!y)
        return (struct answer){tree_sum(format, x, count), 0};

    real *products = allocate(count, sizeof *products);
    for (size_t i = 0; i < count; i++)
        products[i] = multiply_in(format, x[i], y[i]);
    struct answer answer = {tree_sum(format, products, count), 0};
    free(products);
    return answer;
}

bool is_answer(const struct format *format, const void *result, struct answer answer)
{
    if (isfinite(answer.value) && answer.tolerance > 0)
        return fabsl(load_real(format, result) - answer.value) <= answer.tolerance;
    char expected[sizeof(real)];
    store_real(format, expected, answer.value);
    return memcmp(result, expected, format->significant_bytes) == 0;
}
