#include "kernel/bins.h"

/* Several values are read before any bin is written, so that no load waits to learn the address of
 * a store. */
enum { BATCH = 4 };

__attribute__((always_inline)) static inline void add_batch(struct format format, uint128 *sums,
                                                            const void *x, size_t first, size_t n)
{
    uint64_t leading = (uint64_t)format_leading_bit(format), bits[BATCH];
#pragma GCC unroll 4
    for (size_t i = 0; i < n; i++)
        bits[i] = (uint64_t)format_load(format, x, first + i);
#pragma GCC unroll 4
    for (size_t i = 0; i < n; i++) {
        uint64_t head = bits[i] >> format.stored_digits, fraction = bits[i] & (leading - 1);
        /* A subnormal has the last place of exponent field 1. */
        bool normal = (head & (uint64_t)format_special_field(format)) != 0;
        uint64_t significand = fraction + (normal ? leading : fraction);
        sums[head / BIN_EXPONENTS] += (uint128)significand * (UINT64_C(1) << head % BIN_EXPONENTS);
    }
}

__attribute__((always_inline)) static inline void add_values(struct format format, uint128 *sums,
                                                             const void *x, size_t count)
{
    size_t i = 0;
    for (; i + BATCH <= count; i += BATCH)
        add_batch(format, sums, x, i, BATCH);
    for (; i < count; i++)
        add_batch(format, sums, x, i, 1);
}

void shmemi_bins_add(struct bins *bins, const void *x, size_t count)
{
    if (!bins->in_use)
        *bins = (struct bins){.in_use = true};
    add_values(format_of(TYPE_DOUBLE), bins->sums, x, count);
}

void shmemi_bins_empty_into(const struct bins *bins, struct accum *accum)
{
    struct format format = format_of(TYPE_DOUBLE);
    int per_sign = (1 << format.exponent_bits) / BIN_EXPONENTS;
    for (int bin = 0; bins->in_use && bin < 2 * per_sign; bin++) {
        int exponent = format_ulp(format, 1) - 1 + bin % per_sign * BIN_EXPONENTS;
        struct term term = {bins->sums[bin], exponent, bin >= per_sign, SEEN_ORDINARY};
        accum_add_term(accum, term);
    }
}
