/* Exact sums of doubles and their products, at a cost that does not depend on their exponents.
 *
 * The top six bits of a double's exponent field are its bin, b. Scaled by 2^(1023 - 32 b), which is
 * exact, any finite double is a multiple of 2^-52 below 2^32. A product of two is then a multiple
 * of 2^-104 below 2^64, in the sum of their bins. So the same pivots cut every term into a few
 * integers, a vector at a time, and only adding those to their places goes term by term.
 *
 * A few products are cut at the accumulator's limbs and added there; a few values need no cutting.
 * Many terms are cut into wider words, and added to bins with fewer instructions. */
#ifndef KERNEL_SCATTER_H
#define KERNEL_SCATTER_H

#include "kernel/bins.h"
#include "kernel/deposit.h"
#include "kernel/plain.h"

enum {
    SCALE_BIAS = 1023,
    BIN_SHIFT = 57,
    MAX_WORDS = 6,
    /* Products that are cut before any goes to the limbs, since one that is not finite must not. */
    BATCH = 32,
    /* Fewer terms do not repay clearing and emptying the bins. */
    MIN_BINNED_COUNT = 80,
    /* Terms go to the bins a cache line at a time, this many lines after they were cut. Cutting has
     * a long latency, which the additions then hide. */
    LINE_TERMS = LINE_BYTES / sizeof(double),
    LINES_AHEAD = 4,
    GROUP_WORDS = 32, /* of the bins, which are cleared and tested for zero together */
    /* A prefetch from a page that is not mapped is slow, so none goes beyond the array. */
    PREFETCH_BYTES = 2048,
};

_Static_assert(MIN_BINNED_COUNT / 2 >= LINES_AHEAD * LINE_TERMS, "see add_to_bins");

#define BIN_FIELD (UINT64_C(0x3f) << BIN_SHIFT)

/* Word w of a scaled term has the last place 2^(bottom + w * bits). */
struct cut {
    int operands; /* 2 for products */
    int words, bits, bottom;
};

/* Of products. The lowest word starts a limb: -130 - 2 * SCALE_BIAS is a multiple of 32. */
TEMPLATE struct cut cut_for_limbs(void)
{
    return (struct cut){2, MAX_WORDS, LIMB_BITS, -130};
}

TEMPLATE struct cut cut_for_bins(int operands)
{
    return (struct cut){operands, 2 * operands, BIN_WORD_BITS, -52 * operands};
}

/* What the unit of a word of bin 0 weighs. */
TEMPLATE int word_exponent(struct cut cut, int word)
{
    return cut.bottom + word * cut.bits - cut.operands * SCALE_BIAS;
}

struct pieces {
    vec words[MAX_WORDS];
    vec bin;        /* times 2^BIN_SHIFT */
    vec not_finite; /* in bit 62 */
};

TEMPLATE vec_f64 load_scaled(const char *array, size_t index, vec *bin)
{
    vec bits = vec_load(array, index * sizeof(double)), field = bits & BIN_FIELD;
    *bin += field;
    return (vec_f64)bits * (vec_f64)(((uint64_t)(1023 + SCALE_BIAS) << 52) - field);
}

/* A lower word gets at most half a unit of the word above from the term, and as much again from a
 * product's error, so it is at most 2^bits. The top word is at most 2^(32 operands) over its last
 * place: 2^42 for bins, and 2^34 for limbs. */
TEMPLATE struct pieces cut_terms(struct cut cut, const char *x, const char *y, size_t index)
{
    struct pieces pieces = {.bin = {0}};
    int last = cut.words - 1;
    vec_f64 sums[MAX_WORDS];
    UNROLL
    for (int w = 0; w <= last; w++)
        sums[last - w] = pivot_for(cut.bottom + w * cut.bits);

    vec_f64 term = load_scaled(x, index, &pieces.bin);
    if (cut.operands == 2) {
        vec_f64 factor = load_scaled(y, index, &pieces.bin), product = term * factor;
        deposit(sums, 1, last, product_error(term, factor, product));
        term = product;
    }
    if (cut.words == 2) {
        /* A step shorter than deposit. Both pivots, and so their sum, are multiples of 2^-10. */
        vec_f64 both = sums[0] + sums[1];
        sums[0] += term;
        sums[1] = term + (both - sums[0]);
    } else {
        deposit(sums, 0, last, term);
    }

    UNROLL
    for (int w = 0; w <= last; w++)
        pieces.words[w] = (vec)sums[last - w] - pivot_with_last_place(cut.bottom + w * cut.bits);
    /* An infinity leaves a NaN as its rest. Any other sum of the last level is below 2. */
    pieces.not_finite = (vec)sums[last];
    return pieces;
}

/* In bytes, if each bin has a size that is a power of two. */
TEMPLATE vec bin_offsets(struct pieces pieces, size_t size)
{
    return pieces.bin >> (BIN_SHIFT - floor_log2(size));
}

TEMPLATE bool any_not_finite(vec not_finite)
{
    return NATIVE_SIGNS_64(not_finite << 1) != 0;
}

/* Adds from F64_LANES to BATCH products, unless one is not finite. */
TEMPLATE bool add_batch_to_limbs(struct accum *accum, const char *x, const char *y, size_t count)
{
    struct cut cut = cut_for_limbs();
    _Alignas(VECTOR_BYTES) int64_t words[MAX_WORDS][BATCH], offsets[BATCH];
    vec not_finite = {0};
    /* The last vector may overlap the one before, and then stores some pieces again. */
    for (size_t i = 0, last = count - F64_LANES;; i = i + F64_LANES < last ? i + F64_LANES : last) {
        struct pieces pieces = cut_terms(cut, x, y, i);
        not_finite |= pieces.not_finite;
        vec_store(&offsets[i], 0, bin_offsets(pieces, sizeof(int64_t)));
        UNROLL
        for (int w = 0; w < cut.words; w++)
            vec_store(&words[w][i], 0, pieces.words[w]);
        if (i == last)
            break;
    }
    if (any_not_finite(not_finite))
        return false;

    char *lowest = (char *)&accum->limbs[limb_of(word_exponent(cut, 0)) - ACCUM_LOW];
    for (size_t i = 0; i < count; i++) {
        int64_t *limbs = (int64_t *)(lowest + offsets[i]);
        UNROLL
        for (int w = 0; w < cut.words; w++) {
            FORGET(limbs);
            limbs[w] += words[w][i];
        }
    }
    /* A top word counts as four additions of 2^32. */
    accum_record(accum, 4 * (uint32_t)count, SEEN_ORDINARY);
    return true;
}

TEMPLATE bool is_zero_at(const char *array)
{
    return (uint64_t)format_load(format_of(TYPE_DOUBLE), array, 0) << 1 == 0;
}

/* Adds up to BATCH products. */
__attribute__((noinline)) static void scatter_products_to_limbs(struct accum *accum, const char *x,
                                                                const char *y, size_t count)
{
    /* Pieces do not tell -0 from +0, so they need an earlier or a first term that is neither. */
    if (count < F64_LANES ||
        (!(accum->flags & SEEN_NOT_MINUS_ZERO) && (is_zero_at(x) || is_zero_at(y))) ||
        !add_batch_to_limbs(accum, x, y, count))
        shmemi_accum_add_plain(TYPE_DOUBLE, accum, x, y, count);
}

/* Terms [first, end). y is NULL for values. */
TEMPLATE void add_to_limbs(int operands, struct accum *accum, const char *x, const char *y,
                           size_t first, size_t end)
{
    while (first < end) {
        size_t count = end - first, offset = first * sizeof(double);
        if (operands == 1) {
            shmemi_accum_add_plain(TYPE_DOUBLE, accum, x + offset, NULL, count);
            return;
        }
        /* The last batch should not be less than a vector. */
        if (count > BATCH)
            count = count < BATCH + F64_LANES ? BATCH / 2 : BATCH;
        scatter_products_to_limbs(accum, x + offset, y + offset, count);
        first += count;
    }
}

typedef uint64_t value_bin __attribute__((vector_size(16), may_alias));
typedef uint64_t product_bin __attribute__((vector_size(32), may_alias));

/* A line of terms, each with its words side by side. */
struct cut_line {
    _Alignas(LINE_BYTES) uint64_t words[2][4 * LINE_TERMS / 2]; /* the even terms, and the odd */
    void *bins[LINE_TERMS];
};

/* The even or the odd lanes of a, each followed by that of b. No lane leaves its 16 bytes. */
#define PAIRED_LANE(i, odd) (((i) & ~1) + (odd) + (i) % 2 * F64_LANES)
/* The first or second half of: two lanes of a, two of b, the next two of a, and so on. */
#define ALTERNATE_LANE(i, half) ALTERNATE_SOURCE((i) + (half)*F64_LANES)
#define ALTERNATE_SOURCE(i) ((i) / 4 * 2 + (i) % 2 + (i) / 2 % 2 * F64_LANES)

/* Returns the pieces' not_finite. */
TEMPLATE vec cut_line(int operands, struct cut_line *line, void *bins, const char *x, const char *y,
                      size_t first)
{
    vec not_finite = {0};
    UNROLL
    for (size_t i = 0; i < LINE_TERMS; i += F64_LANES) {
        struct pieces pieces = cut_terms(cut_for_bins(operands), x, y, first + i);
        const vec *words = pieces.words;
        not_finite |= pieces.not_finite;
        vec_store(&line->bins[i], 0,
                  (uintptr_t)bins + bin_offsets(pieces, (size_t)operands * sizeof(value_bin)));
        vec low[2] = {SHUFFLE_F64(words[0], words[1], PAIRED_LANE, 0),
                      SHUFFLE_F64(words[0], words[1], PAIRED_LANE, 1)};
        vec high[2] = {SHUFFLE_F64(words[2], words[3], PAIRED_LANE, 0),
                       SHUFFLE_F64(words[2], words[3], PAIRED_LANE, 1)};
        UNROLL
        for (int odd = 0; odd < 2; odd++) {
            uint64_t *to = &line->words[odd][i * (size_t)operands];
            if (operands == 1) {
                vec_store(to, 0, low[odd]);
            } else {
                vec_store(to, 0, SHUFFLE_F64(low[odd], high[odd], ALTERNATE_LANE, 0));
                vec_store(to, VECTOR_BYTES, SHUFFLE_F64(low[odd], high[odd], ALTERNATE_LANE, 1));
            }
        }
    }
    return not_finite;
}

/* Two lines of values, or one of products. */
TEMPLATE void add_lines(int operands, const struct cut_line *lines)
{
    size_t terms = operands == 1 ? 2 * LINE_TERMS : LINE_TERMS;
    UNROLL
    for (size_t term = 0; term < terms; term++) {
        const struct cut_line *line = &lines[term / LINE_TERMS];
        size_t i = term % LINE_TERMS;
        if (operands == 1)
            *(value_bin *)line->bins[i] += ((const value_bin *)line->words[i % 2])[i / 2];
        else
            *(product_bin *)line->bins[i] += ((const product_bin *)line->words[i % 2])[i / 2];
    }
}

/* Adds count terms of each stream, in LINES_AHEAD or more whole lines. Returns whether all were
 * finite. Values are read from both streams in turn. */
TEMPLATE bool add_to_bins(int operands, void *bins, const char *x, const char *y, size_t count,
                          size_t reach)
{
    struct cut_line ring[LINES_AHEAD][2];
    vec not_finite = {0};
    for (size_t i = 0; i < count / LINE_TERMS; i++) {
        struct cut_line *lines = ring[i % LINES_AHEAD];
        FORGET(lines);
        if (i * LINE_BYTES + PREFETCH_BYTES < reach) {
            prefetch(x, i * LINE_BYTES + PREFETCH_BYTES);
            prefetch(y, i * LINE_BYTES + PREFETCH_BYTES);
        }
        if (i >= LINES_AHEAD)
            add_lines(operands, lines);
        not_finite |= cut_line(operands, &lines[0], bins, x, y, i * LINE_TERMS);
        if (operands == 1)
            not_finite |= cut_line(operands, &lines[1], bins, y, NULL, i * LINE_TERMS);
    }
    for (size_t i = 0; i < LINES_AHEAD; i++)
        add_lines(operands, ring[i]);
    return !any_not_finite(not_finite);
}

TEMPLATE void clear_group(int64_t *words)
{
    FORGET(words); /* or the calls become one string instruction, which is slow to start */
    UNROLL
    for (int i = 0; i < GROUP_WORDS; i += F64_LANES)
        vec_store(words + i, 0, (vec){0});
}

TEMPLATE bool group_is_zero(const int64_t *words)
{
    vec all = {0};
    UNROLL
    for (int i = 0; i < GROUP_WORDS; i += F64_LANES)
        all |= vec_load(words + i, 0);
    return !vec_any((vec)((vec_u32)all != 0));
}

/* Adds count terms of each stream, in whole lines, unless one is not finite. Values have 64 bins,
 * and products 127, with one more that stays empty. */
TEMPLATE bool add_through_bins(int operands, struct accum *accum, const char *x, const char *y,
                               size_t count, size_t reach)
{
    struct cut cut = cut_for_bins(operands);
    _Alignas(LINE_BYTES) int64_t bins[128 * 4];
    int first = 0, end = 64 * operands * cut.words;
    for (int i = 0; i < end; i += GROUP_WORDS)
        clear_group(&bins[i]);
    if (!add_to_bins(operands, bins, x, y, count, reach))
        return false;

    while (end > GROUP_WORDS && group_is_zero(&bins[end - GROUP_WORDS]))
        end -= GROUP_WORDS;
    while (first + GROUP_WORDS < end && group_is_zero(&bins[first]))
        first += GROUP_WORDS;
    shmemi_bins_empty_into(&bins[first], (end - first) / cut.words, cut.words,
                           word_exponent(cut, 0) + first / cut.words * LIMB_BITS, accum);
    return true;
}

/* Adds count terms of each stream, and the extra ones that follow in y, or for products in both.
 * One of the terms must be other than -0. There may be BIN_CAPACITY of them, beside the extra.
 * reach is the bytes from y to the end of its array, which for x are no fewer. */
TEMPLATE void scatter(int operands, struct accum *accum, const char *x, const char *y, size_t count,
                      size_t extra, size_t reach)
{
    accum->version = ACCUM_VERSION;
    accum->flags |= SEEN_ORDINARY;
    size_t binned = count / LINE_TERMS * LINE_TERMS;
    if ((operands == 2 ? binned : 2 * binned) < MIN_BINNED_COUNT ||
        !add_through_bins(operands, accum, x, y, binned, reach))
        binned = 0;
    if (operands == 1)
        add_to_limbs(1, accum, x, NULL, binned, count);
    add_to_limbs(operands, accum, operands == 2 ? x : y, y, binned, count + extra);
}

__attribute__((noinline)) static void scatter_values(struct accum *accum, const char *x,
                                                     const char *y, size_t count, size_t extra,
                                                     size_t reach)
{
    scatter(1, accum, x, y, count, extra, reach);
}

__attribute__((noinline)) static void scatter_products(struct accum *accum, const char *x,
                                                       const char *y, size_t count, size_t extra,
                                                       size_t reach)
{
    scatter(2, accum, x, y, count, extra, reach);
}

#endif
