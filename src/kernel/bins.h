/* Exact sums of values whose exponents are too far apart for vectors. A value goes, with one
 * 128-bit addition, to the bin of its sign and the top bits of its exponent. */
#ifndef KERNEL_BINS_H
#define KERNEL_BINS_H

#include "arith/elements.h"

enum { BIN_EXPONENTS = 32, BIN_COUNT = 2 * 2048 / BIN_EXPONENTS };

/* A value is less than 2^84 of its bin's units, so a bin holds 2^44 of them. */
struct bins {
    bool in_use; /* sums is cleared when this is first set */
    uint128 sums[BIN_COUNT];
};

/* Adds finite doubles. Whatever they are, the accumulator learns of a term other than -0.
 */
void shmemi_bins_add(struct bins *bins, const void *x, size_t count);
void shmemi_bins_empty_into(const struct bins *bins, struct accum *accum);

#endif
