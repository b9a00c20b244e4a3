/* Fixed-point numbers of any length. Limb i weighs 2^(32 i) and is a signed 64-bit word, so that
 * about 2^31 terms can be added before any carry has to be passed on. */
#ifndef ARITH_LIMBS_H
#define ARITH_LIMBS_H

#include "arith/format.h"

enum { LIMB_BITS = 32 };
#define LIMB_MASK INT64_C(0xffffffff)

/* The limb that holds the bit of weight 2^exponent. */
ARITH_INLINE int limb_of(int exponent)
{
    return exponent >> 5;
}

/* Adds or subtracts magnitude * 2^position. Touches three limbs, each by less than 2^32. */
ARITH_INLINE void limbs_add(int64_t *limbs, int position, uint64_t magnitude, bool negative)
{
    uint64_t *at = (uint64_t *)limbs + limb_of(position);
    int shift = position & (LIMB_BITS - 1);
    uint64_t sign = 1 - 2 * (uint64_t)negative;
    uint64_t upper = magnitude >> (LIMB_BITS - shift);
    at[0] += sign * (uint32_t)(magnitude << shift);
    at[1] += sign * (uint32_t)upper;
    at[2] += sign * (upper >> LIMB_BITS);
}

/* The same for a term's finite value, where limbs[0] is limb number low. */
ARITH_INLINE void limbs_add_term(int64_t *limbs, int low, struct term term)
{
    int position = term.exponent - low * LIMB_BITS;
    if (term.significand != 0)
        limbs_add(limbs, position, (uint64_t)term.significand, term.negative);
    if (term.significand >> 64 != 0)
        limbs_add(limbs, position + 64, (uint64_t)(term.significand >> 64), term.negative);
}

/* The limbs [first, end) outside which all are zero. */
struct limb_range {
    int first, end;
};

ARITH_INLINE struct limb_range limbs_in_use(const int64_t *limbs, int count)
{
    int first = 0, end = count;
    while (end >= 4 && (limbs[end - 1] | limbs[end - 2] | limbs[end - 3] | limbs[end - 4]) == 0)
        end -= 4;
    while (end > 0 && limbs[end - 1] == 0)
        end--;
    while (first + 4 <= end &&
           (limbs[first] | limbs[first + 1] | limbs[first + 2] | limbs[first + 3]) == 0)
        first += 4;
    while (first < end && limbs[first] == 0)
        first++;
    struct limb_range range = {first, end};
    return range;
}

/* Brings all limbs but the last into [-2^31, 2^31), keeping the value. Like digits in [0, 2^32)
 * these are unique, but a negative number does not spread its sign over all the limbs above it. */
ARITH_INLINE void limbs_carry(int64_t *limbs, int count)
{
    struct limb_range used = limbs_in_use(limbs, count);
    uint64_t carry = 0;
    int i = used.first;
    for (; i < count - 1 && (i < used.end || carry != 0); i++) {
        uint64_t sum = (uint64_t)limbs[i] + carry;
        limbs[i] = (int32_t)sum;
        carry = (uint64_t)((int64_t)(sum - (uint64_t)limbs[i]) >> LIMB_BITS);
    }
    limbs[i] = (int64_t)((uint64_t)limbs[i] + carry);
}

ARITH_INLINE bool limbs_negative(const int64_t *limbs, int count)
{
    int64_t carry = 0;
    for (int i = 0; i < count; i++)
        carry = (int64_t)((uint64_t)limbs[i] + (uint64_t)carry) >> LIMB_BITS;
    return carry < 0;
}

/* The bits of a sum, rounded once. limbs[0] is limb number low. */
ARITH_INLINE uint128 limbs_round(struct format format, const int64_t *limbs, int low, int count,
                                 unsigned seen)
{
    if ((seen & SEEN_NAN) == SEEN_NAN)
        return format_nan(format);
    if (seen & SEEN_NAN)
        return format_infinity(format, (seen & SEEN_MINUS_INFINITY) != 0);

    struct limb_range used = limbs_in_use(limbs, count);
    limbs += used.first;
    low += used.first;
    count = used.end - used.first;
    bool negative = limbs_negative(limbs, count);

    /* Slide a view of five 32-bit digits up the magnitude, and keep it as it was at the highest
     * digit that is not zero. */
    uint128 view = 0, head = 0;
    uint32_t fifth = 0, head_fifth = 0, below = 0, head_below = 0;
    int top = 0;
    int64_t carry = 0;
    for (int i = 0; i < count || carry != 0; i++) {
        uint64_t limb = i < count ? (uint64_t)limbs[i] : 0;
        int64_t sum = (int64_t)((negative ? 0 - limb : limb) + (uint64_t)carry);
        if (i >= count && sum < 0)
            return format_nan(format); /* only limbs that have wrapped around get here */
        carry = sum >> LIMB_BITS;
        below |= fifth;
        fifth = (uint32_t)view;
        view = view >> LIMB_BITS | (uint128)(uint32_t)sum << 96;
        if ((uint32_t)sum != 0) {
            head = view;
            head_fifth = fifth;
            head_below = below;
            top = i;
        }
    }
    if (head == 0)
        return format_pack(format, (seen & SEEN_ORDINARY) == SEEN_TERM, 0, 0);

    int shift = leading_zeros((uint64_t)(head >> 64));
    uint64_t tail = (uint64_t)head_fifth << shift;
    head = head << shift | tail >> LIMB_BITS | (unsigned)(((uint32_t)tail | head_below) != 0);
    return format_round(format, negative, head, (low + top - 3) * LIMB_BITS - shift);
}

#endif
