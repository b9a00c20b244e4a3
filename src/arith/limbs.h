/* Fixed-point numbers of any length. Limb i weighs 2^(32 i) and is a signed 64-bit word, so that
 * about 2^31 terms can be added before any carry has to be passed on. */
#ifndef ARITH_LIMBS_H
#define ARITH_LIMBS_H

#include "arith/format.h"

__extension__ typedef __int128 int128;

enum { LIMB_BITS = 32 };
#define LIMB_MASK INT64_C(0xffffffff)

/* The compiler forgets what it knows of a variable. Done to a pointer between two limbs, it keeps
 * them out of one vector, whose load would stall on each earlier store that it half overlaps. */
#ifdef __CUDACC__
#define FORGET(variable) (void)0
#else
#define FORGET(variable) __asm__("" : "+r"(variable))
#endif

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
    FORGET(at);
    at[1] += sign * (uint32_t)upper;
    FORGET(at);
    at[2] += sign * (upper >> LIMB_BITS);
}

/* Adds high * 2^64 + low, which is less than 2^95 in magnitude, to the three limbs from `at` on. It
 * takes fewer instructions than limbs_add, but any negative number changes the third limb. */
ARITH_INLINE void limbs_add_words(int64_t *at, uint64_t low, int64_t high)
{
    FORGET(at);
    at[2] += high;
    at[0] += (uint32_t)low;
    FORGET(at);
    at[1] += (int64_t)(low >> LIMB_BITS);
}

/* Adds value * 2^position. One multiplication does the work of two shifts, and keeps the sign. The
 * product is at most 2^(63 + 31) in magnitude, so each of three limbs changes by less than 2^32. */
ARITH_INLINE void limbs_add_signed(int64_t *limbs, size_t position, int64_t value)
{
#if defined(__x86_64__) && !defined(__CUDACC__)
    /* GCC 12 would add several moves, which show in the time of a single addition. */
    uint64_t low = (uint64_t)value;
    int64_t high = 0;
    __asm__("btsl %k2, %k1\n\timulq %1" : "+a"(low), "+d"(high) : "r"(position) : "cc");
#else
    int128 product = (int128)value * (INT64_C(1) << position % LIMB_BITS);
    uint64_t low = (uint64_t)product;
    int64_t high = (int64_t)(product >> 64);
#endif
    limbs_add_words(limbs + position / LIMB_BITS, low, high);
}

/* One signed multiplication, which GCC makes three if it knows the sign of an operand. */
ARITH_INLINE int128 wide_product(int64_t a, int64_t b)
{
    FORGET(a);
    FORGET(b);
    return (int128)a * b;
}

/* limbs_add for a term's finite value, where limbs[0] is limb number low. */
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

ARITH_INLINE struct limb_range limb_range_union(struct limb_range a, struct limb_range b)
{
    struct limb_range both = {a.first < b.first ? a.first : b.first, a.end > b.end ? a.end : b.end};
    return a.first == a.end ? b : b.first == b.end ? a : both;
}

ARITH_INLINE bool eight_limbs_are_zero(const int64_t *at)
{
    return (at[0] | at[1] | at[2] | at[3] | at[4] | at[5] | at[6] | at[7]) == 0;
}

ARITH_INLINE struct limb_range limbs_in_use(const int64_t *limbs, int count)
{
    int first = 0, end = count;
    while (end >= 8 && eight_limbs_are_zero(limbs + end - 8))
        end -= 8;
    while (end > 0 && limbs[end - 1] == 0)
        end--;
    while (first + 8 <= end && eight_limbs_are_zero(limbs + first))
        first += 8;
    while (first < end && limbs[first] == 0)
        first++;
    struct limb_range range = {first, end};
    return range;
}

/* limbs_carry (below), where the limbs in use are known. */
ARITH_INLINE void limbs_carry_used(int64_t *limbs, int count, struct limb_range used)
{
    uint64_t carry = 0;
    int i = used.first;
    for (; i < count - 1 && (i < used.end || carry != 0); i++) {
        uint64_t sum = (uint64_t)limbs[i] + carry;
        limbs[i] = (int32_t)sum;
        carry = (uint64_t)((int64_t)(sum - (uint64_t)limbs[i]) >> LIMB_BITS);
    }
    limbs[i] = (int64_t)((uint64_t)limbs[i] + carry);
}

/* Brings all limbs but the last into [-2^31, 2^31), keeping the value. Like digits in [0, 2^32)
 * these are unique, but a negative number does not spread its sign over all the limbs above it. */
ARITH_INLINE void limbs_carry(int64_t *limbs, int count)
{
    limbs_carry_used(limbs, count, limbs_in_use(limbs, count));
}

/* Whether head * 2^exponent rounds as every number within 2^32 * 2^exponent of it does. head is at
 * least 2^94 in magnitude, so the last of its top 64 bits weighs 2^31 or more, and those numbers
 * are less than 3 such units from these bits. Rounding changes only halfway between two results. */
ARITH_TEMPLATE bool head_decides(struct format format, int128 head, int exponent)
{
    if (format.digits > 53)
        return false;
    uint128 magnitude = head < 0 ? 0 - (uint128)head : (uint128)head;
    int shift = leading_zeros((uint64_t)(magnitude >> 64));
    uint64_t top = (uint64_t)(magnitude >> 64) << shift | (uint64_t)magnitude >> (64 - shift);
    uint64_t ulp = UINT64_C(1) << (64 - format.digits);
    bool is_normal = exponent + 128 - shift - format.digits >= format_ulp(format, 0);
    return is_normal && (top - ulp / 2 + 3) % ulp > 6;
}

/* limbs_round (below), where the limbs in use are known. */
ARITH_TEMPLATE uint128 limbs_round_used(struct format format, const int64_t *limbs, int low,
                                        struct limb_range used, unsigned seen)
{
    if ((seen & SEEN_NAN) == SEEN_NAN)
        return format_nan(format);
    if (seen & SEEN_NAN)
        return format_infinity(format, (seen & SEEN_MINUS_INFINITY) != 0);

    /* Take limbs from the top while the head is in [-2^94, 2^94), so that it stays below 2^127. */
    int128 head = 0;
    int next = used.end;
    while (next > used.first && (uint64_t)(head >> 64) + (UINT64_C(1) << 30) < UINT64_C(1) << 31)
        head = (int128)((uint128)head << LIMB_BITS) + limbs[--next];
    if (head == 0)
        return format_pack(format, (seen & SEEN_ORDINARY) == SEEN_TERM, 0, 0);

    /* The other limbs, each below 2^63, come to less than 2^32 of the head's units. Where that can
     * matter they give a carry, and a fraction: one more digit, and a bit for all below it. */
    int exponent = (low + next) * LIMB_BITS;
    uint64_t fraction = 0;
    if (next > used.first && !head_decides(format, head, exponent)) {
        int64_t carry = 0;
        uint32_t digit = 0, below = 0;
        for (int i = used.first; i < next; i++) {
            int64_t sum = (int64_t)((uint64_t)limbs[i] + (uint64_t)carry);
            below |= digit;
            digit = (uint32_t)sum;
            carry = sum >> LIMB_BITS;
        }
        head += carry;
        fraction = (uint64_t)digit << LIMB_BITS | (below != 0);
    }

    bool negative = head < 0;
    uint128 sign = (uint128)(head >> 127);
    uint128 magnitude = ((uint128)head ^ sign) - sign;
    if (fraction != 0 && negative) {
        magnitude--;
        fraction = 0 - fraction;
    }
    if (magnitude >> 64 == 0) {
        magnitude <<= 64;
        exponent -= 64;
    }
    int shift = leading_zeros((uint64_t)(magnitude >> 64));
    magnitude <<= shift & 63;
    if (fraction != 0)
        magnitude |= fraction >> (64 - shift) | (fraction << shift != 0);
    return format_round(format, negative, magnitude, exponent - shift);
}

/* The bits of a sum, rounded once. limbs[0] is limb number low. */
ARITH_TEMPLATE uint128 limbs_round(struct format format, const int64_t *limbs, int low, int count,
                                   unsigned seen)
{
    return limbs_round_used(format, limbs, low, limbs_in_use(limbs, count), seen);
}

#endif
