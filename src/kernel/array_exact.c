/* The exact sum of one array.
 *
 * A block of terms is deposited on levels of pivots (see deposit.h). These are chosen from the
 * block before, so that memory is read in one steady pass, which also finds the exponents that
 * really occur. A block that they do not suit is summed again, from the cache. Doubles that no
 * pivots suit are scattered (see scatter.h).
 *
 * A pass reads two streams, x and y: the operands of a dot product, or two stretches of one array,
 * which a core fetches faster than one.
 */
#include "arith/accum.h"
#include "kernel/deposit.h"
#include "kernel/exponent_range.h"
#include "kernel/plain.h"
#include "kernel/scatter.h"
#include "kernel/steps.h"
#include "kernel/variant.h"

enum {
    /* A block takes up to 2^STEPS_LOG steps. Each reads a vector of x and one of y, and adds one
     * vector of doubles to each chain. */
    STEPS_LOG = 7,
    MAX_CHAINS = 4,
    /* Each level's last place is this far below that of the level above. A level takes at most
     * 2^(LEVEL_BITS - 1) of its units in a step, and so 2^51 in a block, which a pivot bears. */
    LEVEL_BITS = 52 - STEPS_LOG,
    MAX_LEVELS = 8,
    /* Beyond these, a pivot would not be a normal number. */
    HIGHEST_TOP = 1021 - STEPS_LOG,
    LOWEST_BOTTOM = -1074,
    NOT_FINITE = 1 << 16,
    BLOCK_BYTES = VECTOR_BYTES << STEPS_LOG,
    STRETCH_BYTES = 64 << 10,
    /* The first pivots are guessed from a sample. */
    SAMPLE_BYTES = 4 * VECTOR_BYTES,
    /* Shorter arrays do not repay the choice of pivots. */
    MIN_BLOCK_COUNT = 32,
    /* On fewer doubles AVX-512 saves less than its slower clock costs, so it leaves them to AVX2.
     */
    MIN_WIDEST_COUNT = 256,
};

_Static_assert(STRETCH_BYTES / sizeof(double) * 2 <= BIN_CAPACITY, "two stretches fit the bins");
_Static_assert((int)MIN_BLOCK_COUNT <= BATCH, "a short array is one batch");
_Static_assert(MIN_BLOCK_COUNT * sizeof(float) >= 2 * (size_t)VECTOR_BYTES, "see make_last_step");

enum terms { FLOATS, DOUBLES, FLOAT_PRODUCTS, DOUBLE_PRODUCTS };

/* Terms below 2^top in magnitude that are multiples of 2^bottom. */
struct span {
    int top, bottom;
};

/* The pivots of a pass: so many levels, for terms below 2^top. With no levels, a pass only finds
 * the exponents. */
struct plan {
    int top, levels;
};

/* Whole vectors of the two streams, and perhaps one more step that lies elsewhere. */
struct block {
    const char *x, *y;
    size_t bytes;
    size_t prefetching;   /* the first bytes, whose steps prefetch */
    const vec *last_step; /* its x and its y, or NULL */
};

struct block_sum {
    struct fields fields;
    int64_t totals[MAX_LEVELS]; /* each in units of its level's last place */
};

static inline int last_place(struct plan plan, int level)
{
    return plan.top + 1 - LEVEL_BITS * (level + 1);
}

static inline uint64_t pivot_bits(struct plan plan, int level)
{
    return pivot_with_last_place(last_place(plan, level));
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

TEMPLATE struct exponent_range add_double_products(vec_f64 sums[][MAX_LEVELS], int levels,
                                                   const void *xs, const void *ys)
{
    vec_f64 x = load_as_f64(TYPE_DOUBLE, xs, 0, F64_LANES);
    vec_f64 y = load_as_f64(TYPE_DOUBLE, ys, 0, F64_LANES);
    vec_f64 product = x * y, error = product_error(x, y, product);
    vec counts = (vec)((x != 0) & (y != 0));
    if (!HAVE_FMA) /* a half that has overflowed, times zero, is a NaN */
        error = (vec_f64)((vec)error & counts);
    /* A product's last place is above the last level, and its error is below the first. */
    deposit(sums[0], 0, levels - 2, product);
    deposit(sums[1], 1, levels - 1, error);

    /* A product that has underflowed to zero must count as tiny, not as zero. */
    struct exponent_range range = {(vec)abs_f64(product), ((vec)product | DOUBLE_SIGN) & counts};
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

TEMPLATE void sum_levels(enum terms terms, int levels, struct plan plan, struct block_sum *sum,
                         const struct block *block)
{
    vec_f64 sums[MAX_CHAINS][MAX_LEVELS];
    UNROLL
    for (int level = 0; level < levels; level++) {
        UNROLL
        for (int c = 0; c < chains_of(terms); c++)
            sums[c][level] = pivot_for(last_place(plan, level));
    }

    struct exponent_range range = range_empty();
    const char *x = block->x, *y = block->y, *end = x + block->prefetching;
    const vec *last_step = block->last_step;
    /* One copy of the inner loop takes the steps that prefetch, then the others, then the last. */
    for (size_t ahead = PREFETCH_BYTES;; ahead = 0) {
        if (x != end) { /* given a while loop, GCC spends a second branch on each step */
            do {
                FORGET(x); /* or GCC spends instructions on a counter of its own */
                prefetch(x, ahead);
                prefetch(y, ahead);
                range = range_union(range, add_step(terms, sums, levels, x, y));
                x += VECTOR_BYTES;
                y += VECTOR_BYTES;
            } while (x != end);
        }
        if (ahead) {
            end = block->x + block->bytes;
        } else if (last_step) {
            x = (const char *)&last_step[0];
            y = end = (const char *)&last_step[1];
            last_step = NULL;
        } else {
            break;
        }
    }

    sum->fields = range_fields(terms == FLOATS ? TYPE_FLOAT : TYPE_DOUBLE, range);
    UNROLL
    for (int level = 0; level < levels; level++) {
        vec changes = {0};
        UNROLL
        for (int c = 0; c < chains_of(terms); c++)
            changes += (vec)sums[c][level] - pivot_bits(plan, level);
        sum->totals[level] = (int64_t)across_lanes(add_64, &changes, 1)[0];
    }
}

/* Beyond this many levels, it is quicker to scatter. */
TEMPLATE int most_levels(enum terms terms)
{
    if (operand_type(terms) == TYPE_FLOAT)
        return MAX_LEVELS;
    return (terms == DOUBLES ? 4 : 6) + (VECTOR_BYTES == 64 ? 2 : 0);
}

TEMPLATE void sum_block(enum terms terms, struct plan plan, struct block_sum *sum,
                        const struct block *block)
{
    if (terms == FLOATS && plan.levels == 1)
        sum_levels(terms, 1, plan, sum, block);
    else if (terms != DOUBLE_PRODUCTS && plan.levels == 2)
        sum_levels(terms, 2, plan, sum, block);
    else if (plan.levels == 3)
        sum_levels(terms, 3, plan, sum, block);
    else if (plan.levels == 4)
        sum_levels(terms, 4, plan, sum, block);
    else if (most_levels(terms) >= 6 && plan.levels == 6)
        sum_levels(terms, 6, plan, sum, block);
    else if (most_levels(terms) == MAX_LEVELS && plan.levels == MAX_LEVELS)
        sum_levels(terms, MAX_LEVELS, plan, sum, block);
    else
        sum_levels(terms, 0, plan, sum, block);
}

TEMPLATE struct span span_of(enum terms terms, struct fields fields)
{
    struct format format = format_of(terms == FLOATS ? TYPE_FLOAT : TYPE_DOUBLE);
    struct span span = {format_ulp(format, fields.most) + format.digits,
                        format_ulp(format, fields.least)};
    if (fields.most == format_special_field(format))
        span.top = NOT_FINITE;
    /* The fields are those of the products as doubles. A product of floats has only 2 * 24 bits,
     * and one of doubles has up to 53 more below its rounded value. */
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
TEMPLATE struct plan plan_for(enum terms terms, struct span span)
{
    int bits = span.top - span.bottom + 1;
    int levels = (bits + LEVEL_BITS - 1) / LEVEL_BITS;
    if (levels > 4) /* sum_block has no loops for 5 and 7 */
        levels += levels % 2;
    if (levels > most_levels(terms) || span.top > HIGHEST_TOP || span.bottom < LOWEST_BOTTOM)
        return (struct plan){0, 0};

    int top = span.top + (levels * LEVEL_BITS - bits) / 4;
    int lowest_top = LOWEST_BOTTOM + levels * LEVEL_BITS - 1;
    top = top < lowest_top ? lowest_top : top;
    return (struct plan){top < HIGHEST_TOP ? top : HIGHEST_TOP, levels};
}

/* At -O3, GCC cannot see that sum_block has set a total for each level of any plan from plan_for.
 * Clearing the totals first would change how it compiles the inner loops. */
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
static inline void commit(struct accum *accum, struct plan plan, const struct block_sum *sum)
{
    for (int level = 0; level < plan.levels; level++) {
        int position = last_place(plan, level) - ACCUM_LOW * LIMB_BITS;
        limbs_add_signed(accum->limbs, (size_t)position, sum->totals[level]);
    }
    accum_record(accum, (uint32_t)plan.levels, SEEN_ORDINARY);
}
#pragma GCC diagnostic pop

static inline bool are_all_zero(struct fields fields)
{
    return fields.least > fields.most && fields.most == 0;
}

/* Any guess is safe, since the pass checks it. A margin on either side allows for the terms that
 * the sample has missed. Returns false if there were only zeros and subnormals to go by. */
TEMPLATE bool guess_plan(enum terms terms, const struct block *block, struct plan *plan)
{
    struct block_sum sum;
    size_t bytes = block->bytes < SAMPLE_BYTES ? block->bytes : SAMPLE_BYTES;
    sum_levels(terms, 0, (struct plan){0, 0}, &sum,
               &(struct block){block->x, block->y, bytes, 0, NULL});
    if (sum.fields.most == 0)
        return false;
    int margin = terms == FLOAT_PRODUCTS ? 8 : 4;
    struct span span = span_of(terms, sum.fields);
    *plan = plan_for(terms, (struct span){span.top + margin, span.bottom - margin});
    return true;
}

enum outcome { ADDED, ALL_ZERO, UNSUITED };

/* Starts with the plan given, and leaves one for the next block. */
TEMPLATE enum outcome add_block(enum terms terms, struct accum *accum, struct plan *next,
                                const struct block *block)
{
    /* Doubles are scattered on the guess alone. Floats have only the slow way to fall back on. */
    if (next->levels == 0 && block->bytes > 0 && guess_plan(terms, block, next) &&
        next->levels == 0 && operand_type(terms) == TYPE_DOUBLE)
        return UNSUITED;
    do {
        struct plan plan = *next;
        struct block_sum sum;
        sum_block(terms, plan, &sum, block);
        if (are_all_zero(sum.fields))
            return ALL_ZERO;

        struct span span = span_of(terms, sum.fields);
        struct plan best = plan_for(terms, span);
        if (plan_suits(plan, span)) {
            commit(accum, plan, &sum);
            if (best.levels < plan.levels)
                *next = best;
            return ADDED;
        }
        *next = best;
    } while (next->levels > 0);
    return UNSUITED;
}

/* Adds x_bytes of the stream x and y_bytes of y, which for products are the same. */
TEMPLATE void add_plainly(enum terms terms, struct accum *accum, const char *x, size_t x_bytes,
                          const char *y, size_t y_bytes)
{
    enum elem_type type = operand_type(terms);
    shmemi_accum_add_plain(type, accum, x, are_products(terms) ? y : NULL,
                           x_bytes / elem_size(type));
    if (!are_products(terms))
        shmemi_accum_add_plain(type, accum, y, NULL, y_bytes / elem_size(type));
}

/* Makes one step of the last bytes of a stretch, which are too few for one. It reads the vectors
 * that end where the stretch does, and clears what other steps take. */
TEMPLATE void make_last_step(enum terms terms, vec step[2], const char *x_end, const char *y_end,
                             size_t bytes)
{
    vec last = ~first_bytes(bytes < VECTOR_BYTES ? VECTOR_BYTES - bytes : 0);
    vec before_last = ~first_bytes(2 * (size_t)VECTOR_BYTES - bytes);
    step[0] = are_products(terms) ? vec_load(x_end - VECTOR_BYTES, 0) & last
                                  : vec_load(y_end - 2 * (size_t)VECTOR_BYTES, 0) & before_last;
    step[1] = vec_load(y_end - VECTOR_BYTES, 0) & last;
}

/* Adds bytes of each stream in whole vectors, and then extra bytes, too few for a step: those that
 * follow y, and for products those that follow x too. reach is the bytes from y to the end of its
 * array. */
TEMPLATE void add_stretch(enum terms terms, struct accum *accum, struct plan *plan, const char *x,
                          const char *y, size_t bytes, size_t extra, size_t reach)
{
    vec last_step[2];
    if (extra)
        make_last_step(terms, last_step, x + bytes + (are_products(terms) ? extra : 0),
                       y + bytes + extra, extra);
    size_t at = 0;
    do {
        size_t left = bytes - at, y_extra = left + extra <= BLOCK_BYTES ? extra : 0;
        size_t x_extra = are_products(terms) ? y_extra : 0;
        size_t size = left < BLOCK_BYTES ? left : BLOCK_BYTES;
        size_t far = reach - at < PREFETCH_BYTES ? 0 : reach - at - PREFETCH_BYTES;
        struct block block = {x + at, y + at, size,
                              far < size ? far / VECTOR_BYTES * VECTOR_BYTES : size,
                              y_extra ? last_step : NULL};
        enum outcome outcome = add_block(terms, accum, plan, &block);

        /* The rest of the stretch is likely to be no better. */
        if (outcome == UNSUITED && terms == DOUBLES) {
            scatter_values(accum, x + at, y + at, left / sizeof(double), extra / sizeof(double),
                           reach - at);
            return;
        }
        if (outcome == UNSUITED && terms == DOUBLE_PRODUCTS) {
            scatter_products(accum, x + at, y + at, left / sizeof(double), extra / sizeof(double),
                             reach - at);
            return;
        }
        /* Zeros matter only while the sign of a zero sum is open. */
        if (outcome == UNSUITED || (outcome == ALL_ZERO && !(accum->flags & SEEN_NOT_MINUS_ZERO)))
            add_plainly(terms, accum, block.x, block.bytes + x_extra, block.y,
                        block.bytes + y_extra);
        at += block.bytes;
        extra -= y_extra;
    } while (at < bytes || extra);
}

TEMPLATE void add_stretches(enum terms terms, struct accum *accum, const char *x, const char *y,
                            size_t count)
{
    struct plan plan = {0, 0};
    size_t total = count * elem_size(operand_type(terms)), streams = are_products(terms) ? 1 : 2;
    for (size_t done = 0; done < total;) {
        size_t left = total - done, bytes = left / streams / VECTOR_BYTES * VECTOR_BYTES;
        size_t extra = bytes <= STRETCH_BYTES ? left - streams * bytes : 0;
        bytes = bytes < STRETCH_BYTES ? bytes : STRETCH_BYTES;
        add_stretch(terms, accum, &plan, x + done,
                    are_products(terms) ? y + done : x + done + bytes, bytes, extra,
                    are_products(terms) ? left : left - bytes);
        done += streams * bytes + extra;
    }
}

/* Out of line, so that a short array does not pay for the registers and the stack of this. */
__attribute__((noinline)) static void add_long(enum elem_type type, struct accum *accum,
                                               const void *x, const void *y, size_t count)
{
    if (float_else_double(type) && y)
        add_stretches(FLOAT_PRODUCTS, accum, x, y, count);
    else if (float_else_double(type))
        add_stretches(FLOATS, accum, x, NULL, count);
    else if (y)
        add_stretches(DOUBLE_PRODUCTS, accum, x, y, count);
    else
        add_stretches(DOUBLES, accum, x, NULL, count);
}

/* A double holds the product of two floats exactly. */
__attribute__((noinline)) static void add_few_float_products(struct accum *accum, const float *x,
                                                             const float *y, size_t count)
{
    double terms[MIN_BLOCK_COUNT];
    for (size_t i = 0; i < count; i++)
        terms[i] = (double)x[i] * y[i];
    if (count > 0)
        shmemi_accum_add_plain(TYPE_DOUBLE, accum, terms, NULL, count);
}

#if VECTOR_BYTES == 64 && defined(__AVX512F__)
#define HAVE_NARROWER
DECLARE_OPERATION(array_exact, avx2)
#endif

/* shmemi_array_exact_sse2, shmemi_array_exact_avx2,
 * shmemi_array_exact_avx512, shmemi_array_exact_neon */
void PER_ISA(array_exact)(enum elem_type type, struct accum *accum, const void *x, const void *y,
                          size_t count)
{
    if (count < MIN_BLOCK_COUNT && !y)
        shmemi_accum_add_plain(type, accum, x, NULL, count);
#ifdef HAVE_NARROWER
    else if (count < MIN_WIDEST_COUNT && !y && type == TYPE_DOUBLE)
        shmemi_array_exact_avx2(type, accum, x, NULL, count);
#endif
    else if (count >= MIN_BLOCK_COUNT)
        add_long(type, accum, x, y, count);
    else if (float_else_double(type))
        add_few_float_products(accum, x, y, count);
    else
        scatter_products_to_limbs(accum, x, y, count);
}
