/* Loops over types and operations that do not rely on the order of their enums. */
#ifndef TESTS_ARITH_EACH_H
#define TESTS_ARITH_EACH_H

#include "arith/types.h"

/* Runs the statement that follows with name set to each of the other arguments. */
#define FOR_EACH(tag, name, ...)                                                   \
    for (enum tag name##_list[] = {__VA_ARGS__}, *name##_next = name##_list, name; \
         name##_next < name##_list + sizeof name##_list / sizeof name &&           \
         (name = *name##_next, true);                                              \
         name##_next++)
#define FOR_EACH_TYPE(name, ...) FOR_EACH(elem_type, name, __VA_ARGS__)
#define FOR_EACH_OP(name, ...) FOR_EACH(reduce_op, name, __VA_ARGS__)

#define INTEGER_TYPES \
    TYPE_INT8, TYPE_UINT8, TYPE_INT16, TYPE_UINT16, TYPE_INT32, TYPE_UINT32, TYPE_INT64, TYPE_UINT64
#define REAL_TYPES TYPE_FLOAT, TYPE_DOUBLE, TYPE_LONG_DOUBLE
#define COMPLEX_TYPES TYPE_COMPLEX_FLOAT, TYPE_COMPLEX_DOUBLE

#define REAL_OPS OP_MAX, OP_MIN, OP_SUM, OP_PROD
#define INTEGER_OPS OP_AND, OP_OR, OP_XOR, REAL_OPS

#endif
