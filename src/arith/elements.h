/* The table of element types. For a constant type each accessor folds to a constant; otherwise it
 * costs one load. */
#ifndef ARITH_ELEMENTS_H
#define ARITH_ELEMENTS_H

#include "arith/accum.h"
#include "arith/bundle.h"
#include "arith/estimate.h"
#include "arith/format.h"
#include "arith/tree.h"
#include "arith/types.h"

enum elem_class {
    CLASS_SIGNED,
    CLASS_UNSIGNED,
    CLASS_REAL,
    CLASS_COMPLEX,
    CLASS_PARTIAL /* accumulators, estimates and bundles */
};

struct elem_row {
    char name[20]; /* no pointer, so that the table needs no relocation */
    unsigned size;
    enum elem_class elem_class;
    enum elem_type real_type; /* the type itself, if it is not made of one real type */
    struct format format;     /* of real_type */
};

#ifdef __clang__
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wc99-designator"
#endif
ARITH_INLINE const struct elem_row *elem_row_of(enum elem_type type)
{
    /* C++ takes these designators as an extension. g++ refuses them if they are out of order. */
    /* clang-format off */
    __extension__ static const struct elem_row rows[TYPE_COUNT] = {
        [TYPE_INT8]           = {"int8",           1,  CLASS_SIGNED,   TYPE_INT8,   NO_FORMAT},
        [TYPE_UINT8]          = {"uint8",          1,  CLASS_UNSIGNED, TYPE_UINT8,  NO_FORMAT},
        [TYPE_INT16]          = {"int16",          2,  CLASS_SIGNED,   TYPE_INT16,  NO_FORMAT},
        [TYPE_UINT16]         = {"uint16",         2,  CLASS_UNSIGNED, TYPE_UINT16, NO_FORMAT},
        [TYPE_INT32]          = {"int32",          4,  CLASS_SIGNED,   TYPE_INT32,  NO_FORMAT},
        [TYPE_UINT32]         = {"uint32",         4,  CLASS_UNSIGNED, TYPE_UINT32, NO_FORMAT},
        [TYPE_INT64]          = {"int64",          8,  CLASS_SIGNED,   TYPE_INT64,  NO_FORMAT},
        [TYPE_UINT64]         = {"uint64",         8,  CLASS_UNSIGNED, TYPE_UINT64, NO_FORMAT},
        [TYPE_FLOAT]          = {"float",          4,  CLASS_REAL,     TYPE_FLOAT,  FLOAT_FORMAT},
        [TYPE_DOUBLE]         = {"double",         8,  CLASS_REAL,     TYPE_DOUBLE, DOUBLE_FORMAT},
        [TYPE_LONG_DOUBLE]    = {"long double",    16, CLASS_REAL,     TYPE_LONG_DOUBLE,
                                 LONG_DOUBLE_FORMAT},
        [TYPE_COMPLEX_FLOAT]  = {"complex float",  8,  CLASS_COMPLEX,  TYPE_FLOAT,  FLOAT_FORMAT},
        [TYPE_COMPLEX_DOUBLE] = {"complex double", 16, CLASS_COMPLEX,  TYPE_DOUBLE, DOUBLE_FORMAT},
        [TYPE_ACCUM]          = {"accumulator", sizeof(struct accum),
                                                       CLASS_PARTIAL,  TYPE_ACCUM,  NO_FORMAT},
        [TYPE_ESTIMATE]       = {"estimate", sizeof(struct estimate),
                                                       CLASS_PARTIAL,  TYPE_ESTIMATE, NO_FORMAT},
        [TYPE_BUNDLE]         = {"bundle", BUNDLE_MOST_BYTES,
                                                       CLASS_PARTIAL,  TYPE_BUNDLE, NO_FORMAT},
    };
    /* clang-format on */
    return &rows[type];
}
#ifdef __clang__
#pragma clang diagnostic pop
#endif

ARITH_INLINE size_t elem_size(enum elem_type type)
{
    return elem_row_of(type)->size;
}

ARITH_INLINE enum elem_class elem_class_of(enum elem_type type)
{
    return elem_row_of(type)->elem_class;
}

ARITH_INLINE bool is_floating(enum elem_type type)
{
    enum elem_class found = elem_class_of(type);
    return found == CLASS_REAL || found == CLASS_COMPLEX;
}

/* The component of a complex type. Other types give themselves. */
ARITH_INLINE enum elem_type elem_real_type(enum elem_type type)
{
    return elem_row_of(type)->real_type;
}

ARITH_INLINE const char *elem_name(enum elem_type type)
{
    return elem_row_of(type)->name;
}

/* The format of elem_real_type(type). Traps if it has none. */
ARITH_INLINE struct format format_of(enum elem_type type)
{
    struct format format = elem_row_of(type)->format;
    trap_unless(format.digits != 0);
    return format;
}

/* Whether the result on a floating type is rounded, and so depends on the mode. */
ARITH_INLINE bool op_rounds(enum reduce_op op)
{
    return op == OP_SUM || op == OP_PROD || op == OP_EXACT_SUM;
}

/* The rest takes float and double, and traps on any other type. */

ARITH_INLINE void accum_value(enum elem_type type, void *result, const struct accum *accum)
{
    if (float_else_double(type))
        *(float *)result = accum_to_float(accum);
    else
        *(double *)result = accum_to_double(accum);
}

#endif
