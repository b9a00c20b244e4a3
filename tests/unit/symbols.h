/* Sums of symbols instead of numbers, which show the order of every addition. */
#ifndef TESTS_UNIT_SYMBOLS_H
#define TESTS_UNIT_SYMBOLS_H

#include "base/common.h"

/* Two symbols are equal only if they were formed by the same additions. 0 is unwritten memory. */
typedef uint64_t symbol;

static inline symbol symbol_of_pe(int pe)
{
    return hash_word(1, (uint64_t)pe);
}

static inline symbol symbol_of_sum(symbol left, symbol right)
{
    return left && right ? hash_word(hash_word(2, left), right) : 0;
}

/* Ordered mode's definition, as the manual gives it. */
static inline symbol tree(const symbol *values, int n)
{
    if (n == 1)
        return values[0];
    int half = 1;
    while (2 * half < n)
        half *= 2;
    return symbol_of_sum(tree(values, half), tree(values + half, n - half));
}

#endif
