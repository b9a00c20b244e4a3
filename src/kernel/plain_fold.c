/* Folds of the types that have no vector instructions. */
#include <float.h>

#include "arith/elements.h"
#include "kernel/plain.h"

static_assert(sizeof(long double) == 16 && (LDBL_MANT_DIG == 64 || LDBL_MANT_DIG == 113),
              "long double must be the x87's format or binary128");

static bool is_nan(struct format format, uint128 bits)
{
    return (format_unpack(format, bits).seen & SEEN_NAN) == SEEN_NAN;
}

/* An integer that is ordered as the numbers are, with -0 below +0. */
static uint128 rank(struct format format, uint128 bits)
{
    uint128 sign = format_pack(format, true, 0, 0);
    return bits & sign ? ~bits & (sign - 1) : bits | sign;
}

static uint128 without_padding(struct format format, uint128 bits)
{
    uint128 sign = format_pack(format, true, 0, 0);
    return bits & (sign | (sign - 1));
}

static uint128 long_double_extreme(enum reduce_op op, const void *const *sources, size_t nsources,
                                   size_t index)
{
    struct format format = format_of(TYPE_LONG_DOUBLE);
    uint128 best = format_infinity(format, op == OP_MAX);
    for (size_t s = 0; s < nsources; s++) {
        uint128 bits = without_padding(format, format_load(format, sources[s], index));
        if (is_nan(format, bits))
            return bits;
        if ((rank(format, bits) > rank(format, best)) == (op == OP_MAX))
            best = bits;
    }
    return best;
}

static long double long_double_tree(enum reduce_op op, const void *const *sources, size_t nsources,
                                    size_t index)
{
    if (nsources == 1)
        return ((const long double *)sources[0])[index];
    size_t half = (size_t)1 << floor_log2(nsources - 1);
    long double left = long_double_tree(op, sources, half, index);
    long double right = long_double_tree(op, sources + half, nsources - half, index);
    return op == OP_PROD ? left * right : left + right;
}

static void fold_long_double(enum reduce_op op, void *dest, const void *const *sources,
                             size_t nsources, size_t index)
{
    struct format format = format_of(TYPE_LONG_DOUBLE);
    uint128 bits;
    if (op == OP_EXACT_SUM && nsources > 2) {
        shmemi_exact_element(TYPE_LONG_DOUBLE, dest, sources, nsources, index);
        return;
    }
    if (op == OP_MAX || op == OP_MIN) {
        bits = long_double_extreme(op, sources, nsources, index);
    } else {
        long double value = long_double_tree(op, sources, nsources, index);
        bits = without_padding(format, format_load(format, &value, 0));
    }
    format_store(format, dest, index, is_nan(format, bits) ? format_nan(format) : bits);
}

static void fold_accum(struct accum *dest, const void *const *sources, size_t nsources,
                       size_t index)
{
    struct accum sum = ((const struct accum *)sources[0])[index];
    if (nsources == 1)
        accum_normalize(&sum);
    for (size_t s = 1; s < nsources; s++)
        accum_merge(&sum, (const struct accum *)sources[s] + index);
    dest[index] = sum;
}

void shmemi_fold_plain(enum elem_type type, enum reduce_op op, void *dest,
                       const void *const *sources, size_t nsources, size_t count)
{
    trap_unless(type == TYPE_LONG_DOUBLE || type == TYPE_ACCUM);
    for (size_t i = 0; i < count; i++) {
        if (type == TYPE_LONG_DOUBLE)
            fold_long_double(op, dest, sources, nsources, i);
        else
            fold_accum(dest, sources, nsources, i);
    }
}
