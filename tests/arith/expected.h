/* The oracle's results, for arrays of the library's element types. They are stored as the library
 * must store them. */
#ifndef TESTS_ARITH_EXPECTED_H
#define TESTS_ARITH_EXPECTED_H

#include <stddef.h>

#include "arith/types.h"

/* In these three, type is a real floating type. */
long double real_at(enum elem_type type, const void *array, size_t index);
void store_real(enum elem_type type, void *array, size_t index, long double value);
/* The reduction of x[0..count), or with y, of the products. op may be OP_EXACT_SUM. */
void oracle_real(enum elem_type type, enum reduce_op op, void *result, const void *x, const void *y,
                 size_t count);
/* The same for any type, without products. count must not be 0. */
void oracle_reduce(enum elem_type type, enum reduce_op op, void *result, const void *x,
                   size_t count);

#endif
