/* One step of a reduction on each type but long double. NaNs need only be made canonical at the
 * end, since every step keeps a NaN a NaN. */
#ifndef ARITH_SCALAR_H
#define ARITH_SCALAR_H

#include "arith/inline.h"

#define FLOAT_SIGN UINT32_C(0x80000000)
#define FLOAT_INFINITY UINT32_C(0x7f800000)
#define FLOAT_NAN UINT32_C(0x7fc00000)
#define DOUBLE_SIGN UINT64_C(0x8000000000000000)
#define DOUBLE_INFINITY UINT64_C(0x7ff0000000000000)
#define DOUBLE_NAN UINT64_C(0x7ff8000000000000)

struct complex_float {
    float re, im;
};

struct complex_double {
    double re, im;
};

ARITH_INLINE uint32_t float_bits(float x)
{
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

ARITH_INLINE uint64_t double_bits(double x)
{
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

ARITH_INLINE float float_from_bits(uint32_t bits)
{
    float x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

ARITH_INLINE double double_from_bits(uint64_t bits)
{
    double x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

/* CUDA fuses plain operators where it can, and never these. */
#if defined(__CUDA_ARCH__) && !defined(__clang__)
#define ARITH_ROUNDED(intrinsic, a, op, b) intrinsic(a, b)
#else
#define ARITH_ROUNDED(intrinsic, a, op, b) ((a)op(b))
#endif

ARITH_INLINE float float_add(float a, float b)
{
    return ARITH_ROUNDED(__fadd_rn, a, +, b);
}

ARITH_INLINE double double_add(double a, double b)
{
    return ARITH_ROUNDED(__dadd_rn, a, +, b);
}

ARITH_INLINE float float_multiply(float a, float b)
{
    return ARITH_ROUNDED(__fmul_rn, a, *, b);
}

ARITH_INLINE double double_multiply(double a, double b)
{
    return ARITH_ROUNDED(__dmul_rn, a, *, b);
}

ARITH_INLINE struct complex_float complex_float_multiply(struct complex_float a,
                                                         struct complex_float b)
{
    struct complex_float product = {
        float_add(float_multiply(a.re, b.re), -float_multiply(a.im, b.im)),
        float_add(float_multiply(a.re, b.im), float_multiply(a.im, b.re))};
    return product;
}

ARITH_INLINE struct complex_double complex_double_multiply(struct complex_double a,
                                                           struct complex_double b)
{
    struct complex_double product = {
        double_add(double_multiply(a.re, b.re), -double_multiply(a.im, b.im)),
        double_add(double_multiply(a.re, b.im), double_multiply(a.im, b.re))};
    return product;
}

/* The rest looks only at bits, so no floating-point control affects it and it cannot trap. */

ARITH_INLINE bool float_is_nan(float x)
{
    return (float_bits(x) & ~FLOAT_SIGN) > FLOAT_INFINITY;
}

ARITH_INLINE bool double_is_nan(double x)
{
    return (double_bits(x) & ~DOUBLE_SIGN) > DOUBLE_INFINITY;
}

ARITH_INLINE float float_canonical(float x)
{
    return float_is_nan(x) ? float_from_bits(FLOAT_NAN) : x;
}

ARITH_INLINE double double_canonical(double x)
{
    return double_is_nan(x) ? double_from_bits(DOUBLE_NAN) : x;
}

/* An integer that is ordered as the numbers are, with -0 below +0. */
ARITH_INLINE int32_t float_rank(float x)
{
    int32_t bits = (int32_t)float_bits(x);
    return bits ^ ((bits >> 31) & INT32_MAX);
}

ARITH_INLINE int64_t double_rank(double x)
{
    int64_t bits = (int64_t)double_bits(x);
    return bits ^ ((bits >> 63) & INT64_MAX);
}

ARITH_INLINE float float_maximum(float a, float b)
{
    if (float_is_nan(a) || float_is_nan(b))
        return float_from_bits(FLOAT_NAN);
    return float_from_bits(float_rank(a) > float_rank(b) ? float_bits(a) : float_bits(b));
}

ARITH_INLINE float float_minimum(float a, float b)
{
    if (float_is_nan(a) || float_is_nan(b))
        return float_from_bits(FLOAT_NAN);
    return float_from_bits(float_rank(a) < float_rank(b) ? float_bits(a) : float_bits(b));
}

ARITH_INLINE double double_maximum(double a, double b)
{
    if (double_is_nan(a) || double_is_nan(b))
        return double_from_bits(DOUBLE_NAN);
    return double_from_bits(double_rank(a) > double_rank(b) ? double_bits(a) : double_bits(b));
}

ARITH_INLINE double double_minimum(double a, double b)
{
    if (double_is_nan(a) || double_is_nan(b))
        return double_from_bits(DOUBLE_NAN);
    return double_from_bits(double_rank(a) < double_rank(b) ? double_bits(a) : double_bits(b));
}

/* For integers of any width and sign: convert the result back to the operands' type. */
ARITH_INLINE uint64_t wrapping_add(uint64_t a, uint64_t b)
{
    return a + b;
}

ARITH_INLINE uint64_t wrapping_multiply(uint64_t a, uint64_t b)
{
    return a * b;
}

#endif
