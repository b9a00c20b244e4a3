#include "oracle.h"

#include <float.h>
#include <math.h>
#include <mpfr.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "samples.h"

long double real_at(enum elem_type type, const void *array, size_t index)
{
    if (type == TYPE_FLOAT)
        return ((const float *)array)[index];
    if (type == TYPE_DOUBLE)
        return ((const double *)array)[index];
    return ((const long double *)array)[index];
}

void store_real(enum elem_type type, void *array, size_t index, long double value)
{
    if (isnan(value))
        value = NAN;
    if (type == TYPE_FLOAT) {
        ((float *)array)[index] = (float)value;
    } else if (type == TYPE_DOUBLE) {
        ((double *)array)[index] = (double)value;
    } else {
        memset((long double *)array + index, 0, sizeof value);
        memcpy((long double *)array + index, &value, LDBL_MANT_DIG == 64 ? 10 : sizeof value);
    }
}

static long double step(enum elem_type type, enum reduce_op op, long double a, long double b)
{
    if (op == OP_MAX || op == OP_MIN) {
        if (isnan(a) || isnan(b))
            return NAN;
        bool a_is_less = a == b ? signbit(a) != 0 : a < b;
        return a_is_less == (op == OP_MIN) ? a : b;
    }
    if (type == TYPE_FLOAT)
        return op == OP_SUM ? (float)a + (float)b : (float)a * (float)b;
    if (type == TYPE_DOUBLE)
        return op == OP_SUM ? (double)a + (double)b : (double)a * (double)b;
    return op == OP_SUM ? a + b : a * b;
}

static size_t left_size(size_t count)
{
    size_t size = 1;
    while (2 * size < count)
        size *= 2;
    return size;
}

static long double tree(enum elem_type type, enum reduce_op op, const void *x, const void *y,
                        size_t first, size_t count)
{
    if (count == 1) {
        long double value = real_at(type, x, first);
        return y ? step(type, OP_PROD, value, real_at(type, y, first)) : value;
    }
    size_t left = left_size(count);
    return step(type, op, tree(type, op, x, y, first, left),
                tree(type, op, x, y, first + left, count - left));
}

static void set_real(mpfr_t to, enum elem_type type, const void *array, size_t index)
{
    if (type == TYPE_LONG_DOUBLE)
        mpfr_set_ld(to, real_at(type, array, index), MPFR_RNDN);
    else
        mpfr_set_d(to, (double)real_at(type, array, index), MPFR_RNDN);
}

/* Every precision is large enough that only the last conversion rounds. */
static long double exact(enum elem_type type, const void *x, const void *y, size_t count)
{
    mpfr_t sum, term, factor;
    mpfr_init2(sum, type == TYPE_FLOAT ? 640 : type == TYPE_DOUBLE ? 4288 : 33024);
    mpfr_inits2(128, term, factor, (mpfr_ptr)NULL);
    mpfr_set_zero(sum, -1);
    for (size_t i = 0; i < count; i++) {
        set_real(term, type, x, i);
        if (y) {
            set_real(factor, type, y, i);
            mpfr_mul(term, term, factor, MPFR_RNDN);
        }
        mpfr_add(sum, sum, term, MPFR_RNDN);
    }
    long double value = type == TYPE_FLOAT    ? mpfr_get_flt(sum, MPFR_RNDN)
                        : type == TYPE_DOUBLE ? mpfr_get_d(sum, MPFR_RNDN)
                                              : mpfr_get_ld(sum, MPFR_RNDN);
    mpfr_clears(sum, term, factor, (mpfr_ptr)NULL);
    mpfr_free_cache();
    return value;
}

void oracle_real(enum elem_type type, enum reduce_op op, void *result, const void *x, const void *y,
                 size_t count)
{
    long double value = op == OP_MAX ? -INFINITY : op == OP_MIN ? INFINITY : 0;
    if (count > 0)
        value = op == OP_EXACT_SUM ? exact(type, x, y, count) : tree(type, op, x, y, 0, count);
    store_real(type, result, 0, value);
}

struct pair {
    long double re, im;
};

static struct pair complex_product(enum elem_type part, const void *x, size_t first, size_t count)
{
    if (count == 1)
        return (struct pair){real_at(part, x, 2 * first), real_at(part, x, 2 * first + 1)};
    size_t left = left_size(count);
    struct pair a = complex_product(part, x, first, left);
    struct pair b = complex_product(part, x, first + left, count - left);
    return (struct pair){
        step(part, OP_SUM, step(part, OP_PROD, a.re, b.re), -step(part, OP_PROD, a.im, b.im)),
        step(part, OP_SUM, step(part, OP_PROD, a.re, b.im), step(part, OP_PROD, a.im, b.re))};
}

static void reduce_complex(enum elem_type part, enum reduce_op op, void *result, const void *x,
                           size_t count)
{
    if (op == OP_PROD) {
        struct pair product = complex_product(part, x, 0, count);
        store_real(part, result, 0, product.re);
        store_real(part, result, 1, product.im);
        return;
    }
    size_t size = part == TYPE_FLOAT ? sizeof(float) : sizeof(double);
    char *parts = allocate(count * size);
    for (size_t which = 0; which < 2; which++) {
        for (size_t i = 0; i < count; i++)
            memcpy(parts + i * size, (const char *)x + (2 * i + which) * size, size);
        oracle_real(part, op, (char *)result + which * size, parts, NULL, count);
    }
    free(parts);
}

/* The operands are in the top bits, where they compare as they do in their own type. */
static uint64_t integer_step(enum reduce_op op, bool is_signed, int shift, uint64_t a, uint64_t b)
{
    bool a_is_less = is_signed ? (int64_t)a < (int64_t)b : a < b;
    switch (op) {
    case OP_AND:
        return a & b;
    case OP_OR:
        return a | b;
    case OP_XOR:
        return a ^ b;
    case OP_MAX:
        return a_is_less ? b : a;
    case OP_MIN:
        return a_is_less ? a : b;
    case OP_SUM:
        return a + b;
    default:
        return a * (b >> shift);
    }
}

static void reduce_integers(enum elem_type type, enum reduce_op op, void *result, const char *x,
                            size_t count)
{
    static const struct {
        size_t size;
        bool is_signed;
    } integers[TYPE_COUNT] = {
        [TYPE_INT8] = {1, true},    [TYPE_UINT8] = {1, false},  [TYPE_INT16] = {2, true},
        [TYPE_UINT16] = {2, false}, [TYPE_INT32] = {4, true},   [TYPE_UINT32] = {4, false},
        [TYPE_INT64] = {8, true},   [TYPE_UINT64] = {8, false},
    };
    size_t size = integers[type].size;
    if (size == 0)
        abort();
    int shift = 64 - 8 * (int)size;
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t value = 0;
        memcpy(&value, x + i * size, size);
        value <<= shift;
        total = i == 0 ? value : integer_step(op, integers[type].is_signed, shift, total, value);
    }
    total >>= shift;
    memcpy(result, &total, size);
}

void oracle_reduce(enum elem_type type, enum reduce_op op, void *result, const void *x,
                   size_t count)
{
    if (type == TYPE_FLOAT || type == TYPE_DOUBLE || type == TYPE_LONG_DOUBLE)
        oracle_real(type, op, result, x, NULL, count);
    else if (type == TYPE_COMPLEX_FLOAT || type == TYPE_COMPLEX_DOUBLE)
        reduce_complex(type == TYPE_COMPLEX_FLOAT ? TYPE_FLOAT : TYPE_DOUBLE, op, result, x, count);
    else
        reduce_integers(type, op, result, x, count);
}
