/* Sums of terms whose exponents are far apart. Bin b holds those near 2^(32 b) as a few integers,
 * which one vector addition updates. scatter.h fills the bins. */
#ifndef KERNEL_BINS_H
#define KERNEL_BINS_H

#include "arith/accum.h"

/* A term changes a word by at most 2^BIN_WORD_BITS, so no word of a full bin exceeds 2^56. */
enum { BIN_WORD_BITS = 42, BIN_CAPACITY = 1 << 14 };

/* Bin b is the sum of its nwords words, w from 0, times 2^(exponent + 32 b + BIN_WORD_BITS w).
 * nwords is 2 or 4. The accumulator learns of a term other than -0. */
void shmemi_bins_empty_into(const int64_t *bins, int nbins, int nwords, int exponent,
                            struct accum *accum);

#endif
