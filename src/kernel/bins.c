#include "kernel/bins.h"

/* Adds two neighbouring words of each bin. Goes three limbs beyond the last bin's first. */
static inline void add_pairs(struct accum *accum, int exponent, const int64_t *pair,
                             const int64_t *end, int nwords)
{
    int64_t *limb = accum->limbs + (limb_of(exponent) - ACCUM_LOW);
    int64_t low_unit = INT64_C(1) << (exponent & (LIMB_BITS - 1));
    int64_t high_unit = low_unit << (BIN_WORD_BITS - LIMB_BITS);

    /* The carry is in units of the next limb. With words up to 2^56 and an exponent at most 26 bits
     * into its limb, it stays below 2^(56 + 26 + 10 + 1). */
    int128 carry = 0;
    for (; pair < end; pair += nwords) {
        carry += wide_product(pair[0], low_unit);
        *limb++ += (uint32_t)carry;
        carry = (carry >> LIMB_BITS) + wide_product(pair[1], high_unit);
    }
    limbs_add_words(limb, (uint64_t)carry, (int64_t)(carry >> 64));
}

void shmemi_bins_empty_into(const int64_t *bins, int nbins, int nwords, int exponent,
                            struct accum *accum)
{
    struct limb_range used = limbs_in_use(bins, nbins * nwords);
    int nwords_log = floor_log2((uint64_t)nwords);
    int first = used.first >> nwords_log, end = (used.end + nwords - 1) >> nwords_log;
    for (int w = 0; w < nwords; w += 2)
        add_pairs(accum, exponent + first * LIMB_BITS + w * BIN_WORD_BITS,
                  &bins[first * nwords + w], &bins[(ptrdiff_t)end * nwords], nwords);
    accum_record(accum, (uint32_t)nwords / 2, SEEN_ORDINARY);
}
