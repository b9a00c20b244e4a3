/* The yardstick of the solver benchmark: vector loops that add in any order, and fuse products. */
#ifndef BENCH_SOLVER_H
#define BENCH_SOLVER_H

#include <stdbool.h>
#include <stddef.h>

/* sums[f] is the sum of the f-th stretch of count elements of x, or with y, of their products.
 * count is at least 16. */
typedef void plain_sums_fn(void *sums, const void *x, const void *y, size_t count, size_t nfields);

/* The widest vectors that this processor has, unless SHMEM_ISA names narrower ones. */
int plain_vector_bytes(void);
plain_sums_fn *plain_sums_for(bool is_float);

#endif
