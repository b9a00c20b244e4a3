/* The exact accumulator. Its bytes are shmemx_accum_t, and users keep them in checkpoints: see
 * docs/accumulator-format.md before changing anything. No floating-point control affects it. */
#ifndef ARITH_ACCUM_H
#define ARITH_ACCUM_H

#include "arith/limbs.h"
#include "arith/scalar.h"

/* Products of doubles lie in [2^-2148, 2^2048). The limbs reach from 2^-2176 up to 2^2111. */
enum {
    ACCUM_VERSION = 1,
    ACCUM_LOW = -68,
    ACCUM_LIMBS = 134,
    ACCUM_MAX_PENDING = 1 << 29,
    ACCUM_FLAG_OVERFLOW = 16,
    ACCUM_ALL_FLAGS = 31
};

#define ACCUM_TOP_LIMIT (INT64_C(1) << 31)

struct accum {
    uint32_t version; /* 0 while all is zero */
    uint32_t flags;   /* SEEN_* and ACCUM_FLAG_OVERFLOW */
    uint32_t pending; /* no limb is larger than (pending + 1) * 2^32 */
    uint32_t reserved;
    int64_t limbs[ACCUM_LIMBS];
};

static_assert(sizeof(struct accum) == 1088, "the size is part of the checkpoint format");

enum accum_state { ACCUM_OK, ACCUM_OVERFLOWED, ACCUM_UNKNOWN_VERSION, ACCUM_DAMAGED };

/* What the first 16 bytes tell: cheap enough to ask before adding a single value. */
ARITH_INLINE enum accum_state accum_header_state(const struct accum *accum)
{
    if (accum->version > ACCUM_VERSION)
        return ACCUM_UNKNOWN_VERSION;
    if (accum->flags > ACCUM_ALL_FLAGS || accum->pending >= ACCUM_MAX_PENDING ||
        accum->reserved != 0 || (accum->version == 0 && (accum->flags | accum->pending) != 0))
        return ACCUM_DAMAGED;
    return accum->flags & ACCUM_FLAG_OVERFLOW ? ACCUM_OVERFLOWED : ACCUM_OK;
}

/* No limb of a sound accumulator is larger in magnitude. */
ARITH_INLINE uint64_t accum_limb_bound(const struct accum *accum)
{
    return accum->flags & SEEN_NOT_MINUS_ZERO ? (accum->pending + UINT64_C(1)) << LIMB_BITS : 0;
}

ARITH_INLINE struct limb_range accum_in_use(const struct accum *accum)
{
    return limbs_in_use(accum->limbs, ACCUM_LIMBS);
}

ARITH_INLINE enum accum_state accum_state(const struct accum *accum)
{
    enum accum_state state = accum_header_state(accum);
    if (state != ACCUM_OK)
        return state;

    /* Both differences are non-negative just when the limb is in [-bound, bound]. */
    struct limb_range used = accum_in_use(accum);
    uint64_t bound = accum_limb_bound(accum), signs = 0;
    for (int i = used.first; i < used.end; i++)
        signs |= (bound - (uint64_t)accum->limbs[i]) | (bound + (uint64_t)accum->limbs[i]);
    return signs >> 63 ? ACCUM_DAMAGED : ACCUM_OK;
}

/* A function whose name ends in _used is told a range outside which the limbs are zero. */
ARITH_INLINE void accum_normalize_used(struct accum *accum, struct limb_range used)
{
    int64_t *top = &accum->limbs[ACCUM_LIMBS - 1];
    limbs_carry_used(accum->limbs, ACCUM_LIMBS, used);
    if (*top < -ACCUM_TOP_LIMIT || *top > ACCUM_TOP_LIMIT) {
        accum->flags |= ACCUM_FLAG_OVERFLOW;
        *top = 0;
    }
    accum->pending = 0;
}

/* Passes all carries on. Equal sums of like terms then have equal bytes. */
ARITH_INLINE void accum_normalize(struct accum *accum)
{
    accum_normalize_used(accum, accum_in_use(accum));
}

/* To be called after adding straight to the limbs: at most ACCUM_MAX_PENDING additions, each of
 * which changed a limb by at most 2^32, for terms with these flags. */
ARITH_INLINE void accum_record(struct accum *accum, uint32_t additions, unsigned seen)
{
    accum->version = ACCUM_VERSION;
    accum->flags |= seen;
    accum->pending += additions;
    if (accum->pending >= ACCUM_MAX_PENDING)
        accum_normalize(accum);
}

ARITH_INLINE void accum_add_term(struct accum *accum, struct term term)
{
    limbs_add_term(accum->limbs, ACCUM_LOW, term);
    accum_record(accum, 1, term.seen);
}

ARITH_INLINE struct term float_term(float x)
{
    struct format format = FLOAT_FORMAT;
    return format_unpack(format, float_bits(x));
}

ARITH_INLINE struct term double_term(double x)
{
    struct format format = DOUBLE_FORMAT;
    return format_unpack(format, double_bits(x));
}

/* Adds a normal float or double to the limbs, as one addition for accum_record. Of any other value
 * it adds nothing, and returns false. Every instruction here shows in the time of a short sum. */
ARITH_TEMPLATE bool accum_add_if_normal(struct format format, struct accum *accum, uint64_t bits)
{
    uint64_t at_top = bits << (64 - 8 * format.bytes), leading = UINT64_C(1) << (format.digits - 1);
    size_t field_below = (at_top << 1 >> (64 - format.exponent_bits)) - 1;
    if (__builtin_expect(field_below >= (size_t)format_special_field(format) - 1, 0))
        return false;

    size_t position = field_below + (size_t)(format_ulp(format, 1) - ACCUM_LOW * LIMB_BITS);
    uint64_t sign = (uint64_t)((int64_t)at_top >> 63);
    int64_t significand = (int64_t)((((bits & (leading - 1)) | leading) ^ sign) - sign);
    limbs_add_signed(accum->limbs, position, significand);
    return true;
}

/* Adds a float or a double in the commonest case, or else changes nothing and returns false. The
 * header must be sound, need no change of its flags and have room for one more addition; the value
 * must be normal or zero. */
ARITH_TEMPLATE bool accum_try_add(struct format format, struct accum *accum, uint64_t bits)
{
    uint64_t version_and_flags, pending_and_reserved;
    memcpy(&version_and_flags, &accum->version, sizeof version_and_flags);
    memcpy(&pending_and_reserved, &accum->pending, sizeof pending_and_reserved);
    if (__builtin_expect(version_and_flags != (ACCUM_VERSION | (uint64_t)SEEN_ORDINARY << 32), 0) ||
        __builtin_expect(pending_and_reserved >= ACCUM_MAX_PENDING - 1, 0))
        return false;
    if (!accum_add_if_normal(format, accum, bits))
        return bits << (65 - 8 * format.bytes) == 0;
    pending_and_reserved++;
    memcpy(&accum->pending, &pending_and_reserved, sizeof pending_and_reserved);
    return true;
}

ARITH_INLINE void accum_merge_used(struct accum *accum, struct limb_range used,
                                   const struct accum *other, struct limb_range other_used)
{
    for (int i = other_used.first; i < other_used.end; i++)
        accum->limbs[i] = (int64_t)((uint64_t)accum->limbs[i] + (uint64_t)other->limbs[i]);
    accum->flags |= other->flags;
    if (other->version > accum->version)
        accum->version = other->version;
    accum_normalize_used(accum, limb_range_union(used, other_used));
}

/* other may be accum itself. The result is normalized. */
ARITH_INLINE void accum_merge(struct accum *accum, const struct accum *other)
{
    accum_merge_used(accum, accum_in_use(accum), other, accum_in_use(other));
}

/* As accum_merge_used. A difference that is exactly zero is +0, whatever zeros went into it. */
ARITH_INLINE void accum_subtract_used(struct accum *accum, struct limb_range used,
                                      const struct accum *other, struct limb_range other_used)
{
    uint32_t flags = other->flags & ~(uint32_t)SEEN_NAN;
    if (other->flags & SEEN_PLUS_INFINITY)
        flags |= SEEN_MINUS_INFINITY;
    if (other->flags & SEEN_MINUS_INFINITY)
        flags |= SEEN_PLUS_INFINITY;
    accum->flags |= flags;
    if (accum->flags & SEEN_TERM)
        accum->flags |= SEEN_NOT_MINUS_ZERO;
    for (int i = other_used.first; i < other_used.end; i++)
        accum->limbs[i] = (int64_t)((uint64_t)accum->limbs[i] - (uint64_t)other->limbs[i]);
    if (other->version > accum->version)
        accum->version = other->version;
    accum_normalize_used(accum, limb_range_union(used, other_used));
}

ARITH_TEMPLATE uint128 accum_round_used(struct format format, const struct accum *accum,
                                        struct limb_range used)
{
    if (accum->flags & ACCUM_FLAG_OVERFLOW)
        return format_nan(format);
    return limbs_round_used(format, accum->limbs, ACCUM_LOW, used, accum->flags);
}

/* An accumulator that has overflowed gives NaN. */
ARITH_TEMPLATE uint128 accum_round(struct format format, const struct accum *accum)
{
    return accum_round_used(format, accum, accum_in_use(accum));
}

ARITH_INLINE float accum_to_float(const struct accum *accum)
{
    struct format format = FLOAT_FORMAT;
    return float_from_bits((uint32_t)accum_round(format, accum));
}

ARITH_INLINE double accum_to_double(const struct accum *accum)
{
    struct format format = DOUBLE_FORMAT;
    return double_from_bits((uint64_t)accum_round(format, accum));
}

#endif
