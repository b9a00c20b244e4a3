/* The exact sum of one array.
 *
 * Adding x to a much larger pivot keeps the part of x above the pivot's last place, and two
 * subtractions recover the rest exactly. The rest goes to the next level, whose pivot is smaller.
 * If the last level reaches down to the last place of every term, nothing is ever rounded away, and
 * each level's change from its pivot is an integer that the accumulator can take.
 *
 * The pivots for a block are chosen from the block before, so that memory is read in one steady
 * pass, which also finds the exponents that really occur. A block that they do not suit is summed
 * again, from the cache; one that no pivots suit is added a value at a time.
 *
 * A pass reads two streams, x and y: the operands of a dot product, or two stretches of one array,
 * which a core fetches faster than one.
 */
#include "arith/accum.h"
#include "kernel/bins.h"
#include "kernel/exponent_range.h"
#include "kernel/plain.h"
#include "kernel/variant.h"

enum {
    /* A block takes up to 2^STEPS_LOG steps. Each reads a vector of x and one of y, and adds one
     * vector of doubles to each chain. */
    STEPS_LOG = 7,
    MAX_CHAINS = 4,
    LEVEL_BITS = 52 - STEPS_LOG,
    MAX_LEVELS = 8,
    /* Beyond these, a pivot would not be a normal number. */
    HIGHEST_TOP = 1021 - STEPS_LOG,
    LOWEST_BOTTOM = -1074,
    NOT_FINITE = 1 << 16,
    BLOCK_BYTES = VECTOR_BYTES << STEPS_LOG,
    STRETCH_BYTES = 64 << 10,
    PREFETCH_BYTES = 2048,
    /* Shorter arrays are quicker to add one by one. */
    MIN_VECTOR_COUNT = 32,
};

enum terms { FLOATS, DOUBLES, FLOAT_PRODUCTS, DOUBLE_PRODUCTS };

/* Terms below 2^top in magnitude that are multiples of 2^bottom. */
struct span {
    int top, bottom;
};

/* With no levels, a pass only finds the exponents. */
struct plan {
    int top, levels;
};

struct block_sum {
    struct fields fields;
    int64_t totals[MAX_LEVELS]; /* each in units of its level's last place */
};

static inline int last_place(struct plan plan, int level)
{
    return plan.top + 1 - LEVEL_BITS * (level + 1);
}

/* 1.5 times a power of two, so that sums of either sign keep its exponent. */
static inline uint64_t pivot_bits(struct plan plan, int level)
{
    return (uint64_t)(last_place(plan, level) + 1075) << 52 | UINT64_C(1) << 51;
}

TEMPLATE enum elem_type operand_type(enum terms terms)
{
    return terms == FLOATS || terms == FLOAT_PRODUCTS ? TYPE_FLOAT : TYPE_DOUBLE;
}

TEMPLATE bool are_products(enum terms terms)
{
    return terms == FLOAT_PRODUCTS || terms == DOUBLE_PRODUCTS;
}

/* A product of doubles fills two chains: one with its rounded value and one with the error. */
TEMPLATE int chains_of(enum terms terms)
{
    return terms == FLOATS ? 4 : 2;
}

TEMPLATE void deposit(vec_f64 *sums, int first, int last, vec_f64 x)
{
    UNROLL
    for (int level = first; level < last; level++) {
        vec_f64 before = sums[level];
        sums[level] += x;
        x -= sums[level] - before;
    }
    if (first <= last)
        sums[last] += x;
}

/* x * y - product, if nothing underflows. */
TEMPLATE vec_f64 product_error(vec_f64 x, vec_f64 y, vec_f64 product)
{
#if HAVE_FMA
    return (vec_f64)NATIVE_FMA(x, y, -product);
#else
    /* Dekker's product, on halves of 26 bits. */
    const uint64_t half = UINT64_C(1) << 26;
    vec_f64 x_high = (vec_f64)(((vec)x + half) & ~(2 * half - 1)), x_low = x - x_high;
    vec_f64 y_high = (vec_f64)(((vec)y + half) & ~(2 * half - 1)), y_low = y - y_high;
    return x_high * y_high - product + x_high * y_low + x_low * y_high + x_low * y_low;
#endif
}

TEMPLATE struct exponent_range add_double_products(vec_f64 sums[][MAX_LEVELS], int levels,
                                                   const void *xs, const void *ys)
{
    vec_f64 x = load_as_f64(TYPE_DOUBLE, xs, 0, F64_LANES);
    vec_f64 y = load_as_f64(TYPE_DOUBLE, ys, 0, F64_LANES);
    vec_f64 product = x * y, error = product_error(x, y, product);
    deposit(sums[0], 0, levels - 2, product);
    deposit(sums[1], 1, levels - 1, error);

    /* A product that has underflowed to zero must count as tiny, not as zero. */
    vec has_zero = (vec)(x == 0) | (vec)(y == 0);
    struct exponent_range range = {(vec)abs_f64(product), ((vec)product | DOUBLE_SIGN) + has_zero};
    if (!HAVE_FMA) /* the halves of the very largest doubles overflow */
        range.most = (vec)NATIVE_MAX_I16(range.most, abs_f64(error));
    return range;
}

TEMPLATE struct exponent_range add_step(enum terms terms, vec_f64 sums[][MAX_LEVELS], int levels,
                                        const void *x, const void *y)
{
    enum elem_type type = operand_type(terms);
    if (terms == DOUBLE_PRODUCTS)
        return add_double_products(sums, levels, x, y);

    vec_f64 values[MAX_CHAINS];
    UNROLL
    for (int c = 0; c < chains_of(terms); c++) {
        if (terms == FLOAT_PRODUCTS)
            values[c] = load_as_f64(type, x, (size_t)c * F64_LANES, F64_LANES) *
                        load_as_f64(type, y, (size_t)c * F64_LANES, F64_LANES);
        else
            values[c] = load_as_f64(type, c % 2 ? y : x, (size_t)c / 2 * F64_LANES, F64_LANES);
        deposit(sums[c], 0, levels - 1, values[c]);
    }
    if (terms == FLOATS)
        return range_union(range_of(type, vec_load(x, 0)), range_of(type, vec_load(y, 0)));
    return range_union(range_of(TYPE_DOUBLE, (vec)values[0]),
                       range_of(TYPE_DOUBLE, (vec)values[1]));
}

TEMPLATE void sum_levels(enum terms terms, int levels, struct plan plan, struct block_sum *block,
                         const char *x, const char *y, size_t bytes)
{
    vec_f64 sums[MAX_CHAINS][MAX_LEVELS];
    UNROLL
    for (int level = 0; level < levels; level++) {
        UNROLL
        for (int c = 0; c < chains_of(terms); c++)
            sums[c][level] = splat_f64(double_from_bits(pivot_bits(plan, level)));
    }

    struct exponent_range range = range_empty();
    for (size_t at = 0; at < bytes; at += VECTOR_BYTES) {
        prefetch(x, at + PREFETCH_BYTES);
        prefetch(y, at + PREFETCH_BYTES);
        range = range_union(range, add_step(terms, sums, levels, x + at, y + at));
    }

    block->fields = range_fields(terms == FLOATS ? TYPE_FLOAT : TYPE_DOUBLE, range);
    UNROLL
    for (int level = 0; level < levels; level++) {
        vec changes = {0};
        UNROLL
        for (int c = 0; c < chains_of(terms); c++)
            changes += (vec)sums[c][level] - pivot_bits(plan, level);
        uint64_t total = 0;
        UNROLL
        for (int lane = 0; lane < F64_LANES; lane++)
            total += changes[lane];
        block->totals[level] = (int64_t)total;
    }
}

TEMPLATE void sum_block(enum terms terms, struct plan plan, struct block_sum *block, const void *x,
                        const void *y, size_t bytes)
{
    if (terms == FLOATS && plan.levels == 1)
        sum_levels(terms, 1, plan, block, x, y, bytes);
    else if (terms != DOUBLE_PRODUCTS && plan.levels == 2)
        sum_levels(terms, 2, plan, block, x, y, bytes);
    else if (plan.levels == 3)
        sum_levels(terms, 3, plan, block, x, y, bytes);
    else if (plan.levels == 4)
        sum_levels(terms, 4, plan, block, x, y, bytes);
    else if (plan.levels == 6)
        sum_levels(terms, 6, plan, block, x, y, bytes);
    else if (plan.levels == MAX_LEVELS)
        sum_levels(terms, MAX_LEVELS, plan, block, x, y, bytes);
    else
        sum_levels(terms, 0, plan, block, x, y, bytes);
}

TEMPLATE struct span span_of(enum terms terms, struct fields fields)
{
    struct format format = format_of(terms == FLOATS ? TYPE_FLOAT : TYPE_DOUBLE);
    struct span span = {format_ulp(format, fields.most) + format.digits,
                        format_ulp(format, fields.least)};
    if (fields.most == format_special_field(format))
        span.top = NOT_FINITE;
    if (terms == FLOAT_PRODUCTS)
        span.bottom += 53 - 2 * 24;
    if (terms == DOUBLE_PRODUCTS)
        span.bottom -= 53;
    return span;
}

static inline bool plan_suits(struct plan plan, struct span span)
{
    return plan.levels > 0 && span.top <= plan.top &&
           span.bottom >= last_place(plan, plan.levels - 1);
}

/* The fewest levels that suit the span, with some of the room to spare left above it. */
static inline struct plan plan_for(struct span span)
{
    int bits = span.top - span.bottom + 1;
    int levels = (bits + LEVEL_BITS - 1) / LEVEL_BITS;
    if (levels > 4)
        levels += levels % 2;
    if (levels > MAX_LEVELS || span.top > HIGHEST_TOP || span.bottom < LOWEST_BOTTOM)
        return (struct plan){0, 0};

    int top = span.top + (levels * LEVEL_BITS - bits) / 4;
    int lowest_top = LOWEST_BOTTOM + levels * LEVEL_BITS - 1;
    top = top < lowest_top ? lowest_top : top;
    return (struct plan){top < HIGHEST_TOP ? top : HIGHEST_TOP, levels};
}

static inline void commit(struct accum *accum, struct plan plan, const struct block_sum *block)
{
    for (int level = 0; level < plan.levels; level++) {
        int64_t total = block->totals[level];
        limbs_add(accum->limbs, last_place(plan, level) - ACCUM_LOW * LIMB_BITS,
                  (uint64_t)(total < 0 ? -total : total), total < 0);
    }
    accum_record(accum, (uint32_t)plan.levels, SEEN_ORDINARY);
}

/* What passes from block to block. */
struct progress {
    struct accum *accum;
    struct plan plan;
    struct bins bins;
};

TEMPLATE void add_plainly(enum terms terms, struct accum *accum, const void *x, const void *y,
                          size_t count)
{
    shmemi_accum_add_plain(operand_type(terms), accum, x, are_products(terms) ? y : NULL, count);
    if (!are_products(terms))
        shmemi_accum_add_plain(operand_type(terms), accum, y, NULL, count);
}

TEMPLATE void add_block(enum terms terms, struct progress *progress, const void *x, const void *y,
                        size_t bytes)
{
    enum elem_type type = operand_type(terms);
    size_t count = bytes / elem_size(type);
    struct span span;
    do {
        struct plan plan = progress->plan;
        struct block_sum block;
        sum_block(terms, plan, &block, x, y, bytes);
        if (block.fields.least > block.fields.most && block.fields.most == 0) {
            /* Zeros matter only while the sign of a zero sum is open. */
            if (!(progress->accum->flags & SEEN_NOT_MINUS_ZERO))
                add_plainly(terms, progress->accum, x, y, count);
            return;
        }

        span = span_of(terms, block.fields);
        struct plan best = plan_for(span);
        if (plan_suits(plan, span)) {
            commit(progress->accum, plan, &block);
            if (best.levels < plan.levels)
                progress->plan = best;
            return;
        }
        progress->plan = best;
    } while (progress->plan.levels > 0);

    /* A plan can hold any finite floats. */
    if (terms != DOUBLES || span.top == NOT_FINITE) {
        add_plainly(terms, progress->accum, x, y, count);
    } else {
        shmemi_bins_add(&progress->bins, x, count);
        shmemi_bins_add(&progress->bins, y, count);
    }
}

/* Adds whole vectors, and returns how many elements that was. */
TEMPLATE size_t add_vectors(enum terms terms, struct accum *accum, const char *x, const char *y,
                            size_t count)
{
    struct progress progress;
    progress.accum = accum;
    progress.plan = (struct plan){0, 0};
    progress.bins.in_use = false;

    size_t size = elem_size(operand_type(terms)), stretches = are_products(terms) ? 1 : 2, done = 0;
    while (count * size - done >= stretches * VECTOR_BYTES) {
        size_t bytes = (count * size - done) / stretches / VECTOR_BYTES * VECTOR_BYTES;
        bytes = bytes < STRETCH_BYTES ? bytes : STRETCH_BYTES;
        const char *first = x + done, *second = are_products(terms) ? y + done : first + bytes;
        for (size_t at = 0; at < bytes; at += BLOCK_BYTES)
            add_block(terms, &progress, first + at, second + at,
                      bytes - at < BLOCK_BYTES ? bytes - at : BLOCK_BYTES);
        done += stretches * bytes;
    }
    shmemi_bins_empty_into(&progress.bins, accum);
    return done / size;
}

/* shmemi_array_exact_sse2, shmemi_array_exact_avx2,
 * shmemi_array_exact_avx512, shmemi_array_exact_neon */
void PER_ISA(array_exact)(enum elem_type type, struct accum *accum, const void *x, const void *y,
                          size_t count)
{
    size_t done = 0;
    if (count >= MIN_VECTOR_COUNT && float_else_double(type))
        done = y ? add_vectors(FLOAT_PRODUCTS, accum, x, y, count)
                 : add_vectors(FLOATS, accum, x, NULL, count);
    else if (count >= MIN_VECTOR_COUNT)
        done = y ? add_vectors(DOUBLE_PRODUCTS, accum, x, y, count)
                 : add_vectors(DOUBLES, accum, x, NULL, count);

    size_t offset = done * elem_size(type);
    if (done < count)
        shmemi_accum_add_plain(type, accum, (const char *)x + offset,
                               y ? (const char *)y + offset : NULL, count - done);
}
