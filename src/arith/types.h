/* The element types and operations that reductions are made of. */
#ifndef ARITH_TYPES_H
#define ARITH_TYPES_H

#include "arith/inline.h"

/* arith/elements.h has their properties. Their order means nothing. */
enum elem_type {
    TYPE_INT8,
    TYPE_UINT8,
    TYPE_INT16,
    TYPE_UINT16,
    TYPE_INT32,
    TYPE_UINT32,
    TYPE_INT64,
    TYPE_UINT64,
    TYPE_FLOAT,
    TYPE_DOUBLE,
    TYPE_LONG_DOUBLE,
    TYPE_COMPLEX_FLOAT,
    TYPE_COMPLEX_DOUBLE,
    /* Partial results of the global routines. They live on the host and have OP_SUM only. */
    TYPE_ACCUM,
    TYPE_ESTIMATE,
    TYPE_BUNDLE, /* its header gives its size; the table has the largest */
    TYPE_COUNT
};

/* How a routine for just these two types tells them apart. Any other type traps, where a plain
 * comparison would read it as double. */
ARITH_INLINE bool float_else_double(enum elem_type type)
{
    trap_unless(type == TYPE_FLOAT || type == TYPE_DOUBLE);
    return type == TYPE_FLOAT;
}

enum reduce_op { OP_AND, OP_OR, OP_XOR, OP_MAX, OP_MIN, OP_SUM, OP_PROD, OP_EXACT_SUM, OP_COUNT };

/* The same values as shmemx_reduce_mode_t. */
enum reduce_mode { MODE_FAST, MODE_ORDERED, MODE_EXACT };

ARITH_INLINE const char *reduce_mode_name(enum reduce_mode mode)
{
    return mode == MODE_FAST ? "fast" : mode == MODE_ORDERED ? "ordered" : "exact";
}

/* The stretch of the fixed-point number line that some values occupy, in 32-bit limbs [low, high).
 * The union of two windows is the least low and the greatest high. */
struct window {
    int32_t low, high;
};

/* An exact sum travels as this many int64 words: the limbs of its window, room for carries, and
 * counts of the special terms. Adding such words as plain integers, over up to 2^19 PEs, adds the
 * sums. */
enum { WIDE_EXTRA_WORDS = 3 };

#endif
