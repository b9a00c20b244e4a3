#include "expected.h"

#include <stdlib.h>
#include <string.h>

#include "../common/oracle.h"
#include "samples.h"

/* Of a real type, or of the parts of a complex one. NULL for integers. */
static const struct real_format *real_format_of(enum elem_type type)
{
    if (type == TYPE_FLOAT || type == TYPE_COMPLEX_FLOAT)
        return &float_format;
    if (type == TYPE_DOUBLE || type == TYPE_COMPLEX_DOUBLE)
        return &double_format;
    return type == TYPE_LONG_DOUBLE ? &long_double_format : NULL;
}

long double real_at(enum elem_type type, const void *array, size_t index)
{
    const struct real_format *format = real_format_of(type);
    return read_real(format, (const char *)array + index * format->size);
}

void store_real(enum elem_type type, void *array, size_t index, long double value)
{
    const struct real_format *format = real_format_of(type);
    write_real(format, (char *)array + index * format->size, value);
}

/* The caller frees the result. */
static real *widen(enum elem_type type, const void *array, size_t first, size_t stride,
                   size_t count)
{
    real *values = allocate(count * sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = real_at(type, array, first + i * stride);
    return values;
}

static real reduce_reals(enum elem_type type, enum reduce_op op, const real *x, const real *y,
                         size_t count)
{
    switch (op) {
    case OP_MAX:
        return maximum(x, count);
    case OP_MIN:
        return minimum(x, count);
    case OP_PROD:
        return tree_product(real_format_of(type), x, count);
    case OP_EXACT_SUM:
        return exact_dot(real_format_of(type), x, y, count);
    default:
        return tree_dot(real_format_of(type), x, y, count);
    }
}

void oracle_real(enum elem_type type, enum reduce_op op, void *result, const void *x, const void *y,
                 size_t count)
{
    real *xs = widen(type, x, 0, 1, count), *ys = y ? widen(type, y, 0, 1, count) : NULL;
    store_real(type, result, 0, reduce_reals(type, op, xs, ys, count));
    free(xs);
    free(ys);
}

static void reduce_complex(enum elem_type type, enum reduce_op op, void *result, const void *x,
                           size_t count)
{
    real *parts[2] = {widen(type, x, 0, 2, count), widen(type, x, 1, 2, count)}, product[2] = {0};
    if (op == OP_PROD)
        tree_complex_product(real_format_of(type), product, parts[0], parts[1], count);
    for (size_t i = 0; i < 2; i++) {
        store_real(type, result, i,
                   op == OP_PROD ? product[i] : reduce_reals(type, op, parts[i], NULL, count));
        free(parts[i]);
    }
}

static void reduce_integers(enum elem_type type, enum reduce_op op, void *result, const char *x,
                            size_t count)
{
    static const enum operation operations[OP_COUNT] = {
        [OP_AND] = AND, [OP_OR] = OR,   [OP_XOR] = XOR,  [OP_MAX] = MAX,
        [OP_MIN] = MIN, [OP_SUM] = SUM, [OP_PROD] = PROD};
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
    uint64_t sign = (uint64_t)integers[type].is_signed << (8 * size - 1), total = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t value = 0;
        memcpy(&value, x + i * size, size);
        total = i == 0 ? value : combine_integers(operations[op], total, value, sign);
    }
    memcpy(result, &total, size);
}

void oracle_reduce(enum elem_type type, enum reduce_op op, void *result, const void *x,
                   size_t count)
{
    if (type == TYPE_COMPLEX_FLOAT || type == TYPE_COMPLEX_DOUBLE)
        reduce_complex(type, op, result, x, count);
    else if (real_format_of(type))
        oracle_real(type, op, result, x, NULL, count);
    else
        reduce_integers(type, op, result, x, count);
}
