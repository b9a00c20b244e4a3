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
 */
#include "arith/accum.h"
#include "kernel/extent.h"
#include "kernel/plain.h"
#include "kernel/variant.h"

enum {
    /* A block takes up to 2^STEPS_LOG steps. Each adds a vector to each of two chains. */
    STEPS_LOG = 7,
    CHAINS = 2,
    LEVEL_BITS = 52 - STEPS_LOG,
    MAX_LEVELS = 8,
    /* Beyond these, a pivot would not be a normal number. */
    HIGHEST_TOP = 1021 - STEPS_LOG,
    LOWEST_BOTTOM = -1074,
    /* Shorter arrays are quicker to add one by one. */
    MIN_VECTOR_COUNT = 32,
    PREFETCH_BYTES = 1024,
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

/* A product of doubles fills both chains: one with its rounded value and one with the error. */
TEMPLATE size_t elements_per_step(enum terms terms)
{
    return terms == DOUBLE_PRODUCTS ? F64_LANES : CHAINS * F64_LANES;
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

TEMPLATE struct extent add_double_products(vec_f64 sums[CHAINS][MAX_LEVELS], int levels,
                                           const void *xs, const void *ys, size_t index)
{
    vec_f64 x = load_as_f64(TYPE_DOUBLE, xs, index, F64_LANES);
    vec_f64 y = load_as_f64(TYPE_DOUBLE, ys, index, F64_LANES);
    vec_f64 product = x * y, error = product_error(x, y, product);
    deposit(sums[0], 0, levels - 2, product);
    deposit(sums[1], 1, levels - 1, error);

    /* A product that has underflowed to zero must count as tiny, not as zero. */
    vec has_zero = (vec)(x == 0) | (vec)(y == 0);
    struct extent extent = {(vec)abs_f64(product), ((vec)product | DOUBLE_SIGN) + has_zero};
    if (!HAVE_FMA) /* the halves of the very largest doubles overflow */
        extent.most = (vec)NATIVE_MAX_I16(extent.most, abs_f64(error));
    return extent;
}

TEMPLATE struct extent add_step(enum terms terms, vec_f64 sums[CHAINS][MAX_LEVELS], int levels,
                                const void *x, const void *y, size_t index)
{
    if (terms == DOUBLE_PRODUCTS)
        return add_double_products(sums, levels, x, y, index);

    vec_f64 values[CHAINS];
    UNROLL
    for (size_t c = 0; c < CHAINS; c++) {
        values[c] = load_as_f64(operand_type(terms), x, index + c * F64_LANES, F64_LANES);
        if (terms == FLOAT_PRODUCTS)
            values[c] *= load_as_f64(TYPE_FLOAT, y, index + c * F64_LANES, F64_LANES);
        deposit(sums[c], 0, levels - 1, values[c]);
    }
    if (terms == FLOATS)
        return extent_of(TYPE_FLOAT, vec_load(x, index * sizeof(float)));
    return extent_union(extent_of(TYPE_DOUBLE, (vec)values[0]),
                        extent_of(TYPE_DOUBLE, (vec)values[1]));
}

TEMPLATE void sum_levels(enum terms terms, int levels, struct plan plan, struct block_sum *block,
                         const void *x, const void *y, size_t count)
{
    vec_f64 sums[CHAINS][MAX_LEVELS];
    UNROLL
    for (int level = 0; level < levels; level++)
        sums[0][level] = sums[1][level] = splat_f64(double_from_bits(pivot_bits(plan, level)));

    struct extent extent = extent_empty();
    for (size_t i = 0; i < count; i += elements_per_step(terms)) {
        size_t ahead = i * real_size(operand_type(terms)) + PREFETCH_BYTES;
        prefetch(x, ahead);
        if (terms == FLOAT_PRODUCTS || terms == DOUBLE_PRODUCTS)
            prefetch(y, ahead);
        extent = extent_union(extent, add_step(terms, sums, levels, x, y, i));
    }

    block->fields = extent_fields(terms == FLOATS ? TYPE_FLOAT : TYPE_DOUBLE, extent);
    UNROLL
    for (int level = 0; level < levels; level++) {
        vec changes = (vec)sums[0][level] + (vec)sums[1][level] - 2 * pivot_bits(plan, level);
        uint64_t total = 0;
        UNROLL
        for (int lane = 0; lane < F64_LANES; lane++)
            total += changes[lane];
        block->totals[level] = (int64_t)total;
    }
}

TEMPLATE void sum_block(enum terms terms, struct plan plan, struct block_sum *block, const void *x,
                        const void *y, size_t count)
{
    if (terms == FLOATS && plan.levels == 1)
        sum_levels(terms, 1, plan, block, x, y, count);
    else if (terms != DOUBLE_PRODUCTS && plan.levels == 2)
        sum_levels(terms, 2, plan, block, x, y, count);
    else if (plan.levels == 3)
        sum_levels(terms, 3, plan, block, x, y, count);
    else if (plan.levels == 4)
        sum_levels(terms, 4, plan, block, x, y, count);
    else if (plan.levels == 6)
        sum_levels(terms, 6, plan, block, x, y, count);
    else if (plan.levels == MAX_LEVELS)
        sum_levels(terms, MAX_LEVELS, plan, block, x, y, count);
    else
        sum_levels(terms, 0, plan, block, x, y, count);
}

TEMPLATE struct span span_of(enum terms terms, struct fields fields)
{
    struct format format = format_of(terms == FLOATS ? TYPE_FLOAT : TYPE_DOUBLE);
    struct span span = {format_ulp(format, fields.most) + format.digits,
                        format_ulp(format, fields.least)};
    if (fields.most == format_special_field(format))
        span.top = HIGHEST_TOP + 1;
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

/* Adds one block, and updates the plan for the next. Returns false if it added nothing. */
TEMPLATE bool add_block(enum terms terms, struct accum *accum, struct plan *plan, const void *x,
                        const void *y, size_t count)
{
    for (;;) {
        struct block_sum block;
        sum_block(terms, *plan, &block, x, y, count);
        /* Zeros matter only while the sign of a zero sum is open. */
        if (block.fields.least > block.fields.most && block.fields.most == 0)
            return accum->flags & SEEN_NOT_MINUS_ZERO;

        struct span span = span_of(terms, block.fields);
        struct plan best = plan_for(span);
        if (plan_suits(*plan, span)) {
            commit(accum, *plan, &block);
            if (best.levels < plan->levels)
                *plan = best;
            return true;
        }
        *plan = best;
        if (best.levels == 0)
            return false;
    }
}

TEMPLATE void add_array(enum terms terms, struct accum *accum, const char *x, const char *y,
                        size_t count)
{
    enum elem_type type = operand_type(terms);
    size_t step = elements_per_step(terms);
    struct plan plan = {0, 0};
    while (count > 0) {
        size_t n = count < step << STEPS_LOG ? count / step * step : step << STEPS_LOG;
        if (n < MIN_VECTOR_COUNT)
            n = count;
        if (n < MIN_VECTOR_COUNT || n % step != 0 || !add_block(terms, accum, &plan, x, y, n))
            shmemi_accum_add_plain(type, accum, x, y, n);
        x += n * real_size(type);
        y = y ? y + n * real_size(type) : NULL;
        count -= n;
    }
}

void PER_ISA(array_exact)(enum elem_type type, struct accum *accum, const void *x, const void *y,
                          size_t count)
{
    if (type == TYPE_FLOAT && y)
        add_array(FLOAT_PRODUCTS, accum, x, y, count);
    else if (type == TYPE_FLOAT)
        add_array(FLOATS, accum, x, NULL, count);
    else if (y)
        add_array(DOUBLE_PRODUCTS, accum, x, y, count);
    else
        add_array(DOUBLES, accum, x, NULL, count);
}
