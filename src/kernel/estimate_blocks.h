/* Estimating a long sum. It goes in blocks, whose sums a cascade adds up. Within a block, CHAINS
 * independent sums hide the latency of an addition, and each takes a limited number of vectors.
 * kernel/estimate_steps.h has the steps, and the fact from which the bounds follow. */
#ifndef KERNEL_ESTIMATE_BLOCKS_H
#define KERNEL_ESTIMATE_BLOCKS_H

#include "kernel/estimate_steps.h"

enum {
    CHAINS = 4,
    STEP_BYTES = CHAINS * VECTOR_BYTES,
    /* The most vectors that a chain takes in a block. */
    DOUBLE_STEPS_LOG = 6,
    FLOAT_STEPS = 16,
    /* A pivot is chosen for a few terms, and leaves room for others this many bits larger. */
    SPARE_BITS = 6,
};

TEMPLATE vec is_not_zero(enum elem_type type, vec x)
{
    return float_else_double(type) ? (vec)((vec_f32)x != 0) : (vec)((vec_f64)x != 0);
}

/* Whether the terms are not exactly zero, even if they underflow. */
TEMPLATE vec terms_count(enum elem_type type, struct operands operands)
{
    vec counts = is_not_zero(type, rounded_terms(type, operands));
    if (operands.are_factors)
        counts |= is_not_zero(type, operands.x) & is_not_zero(type, operands.y);
    return counts;
}

/* Adds a term that is far smaller than the sum, more quickly than cascade_add and with the same
 * promise. The rounding loses at most 2^-53 times its result. That is nothing below 2^-1021, and
 * above that the product, even if it underflows, is no less. */
TEMPLATE void add_small(struct cascade *total, vec_f64 x)
{
    total->error += x;
    total->lost += 0x1p-52 * abs_f64(total->error);
}

TEMPLATE void add_large(struct cascade *total, vec_f64 x)
{
    add_small(total, two_sum(&total->sum, x));
}

TEMPLATE vec_f64 add_halves(vec_f32 x)
{
    return load_widened(&x, 0) + load_widened(&x, F64_LANES);
}

TEMPLATE void start_float_block(struct float_sum chains[CHAINS])
{
    UNROLL
    for (size_t c = 0; c < CHAINS; c++)
        chains[c] = (struct float_sum){splat_f64(0), splat_f32(0)};
}

/* In a block, a lane has up to 2 * CHAINS * FLOAT_STEPS = 128 terms. Each meets two roundings after
 * those in its chain. */
TEMPLATE void finish_float_block(struct cascade *total, const struct float_sum chains[CHAINS],
                                 bool are_products)
{
    add_large(total, (chains[0].sum + chains[1].sum) + (chains[2].sum + chains[3].sum));
    vec_f32 magnitudes = (chains[0].magnitudes + chains[1].magnitudes) +
                         (chains[2].magnitudes + chains[3].magnitudes);
    total->lost +=
        float_error(add_halves(magnitudes), float_roundings(are_products, FLOAT_STEPS) + 2);
}

/* Suits a block whose terms have exponent fields up to field + SPARE_BITS. */
TEMPLATE vec_f64 block_pivot(uint64_t field)
{
    return pivot_above(splat(field < LEAST_FIELD ? LEAST_FIELD : field),
                       DOUBLE_STEPS_LOG + SPARE_BITS);
}

struct double_block {
    struct pivoted_sum chains[CHAINS];
    vec_f64 pivot;
    vec changed; /* the bits in which a chain has ever differed from the pivot */
};

TEMPLATE struct double_block start_double_block(vec_f64 pivot)
{
    return (struct double_block){
        {{pivot, {0}}, {pivot, {0}}, {pivot, {0}}, {pivot, {0}}}, pivot, {0}};
}

TEMPLATE void add_to_chain(struct double_block *block, size_t chain, struct operands operands)
{
    add_doubles(&block->chains[chain], operands);
    block->changed |= (vec)block->chains[chain].sum ^ (vec)block->pivot;
}

/* Adds a block, unless a chain has left the pivot's sign or exponent at any step.
 *
 * Each chain's high sum is a multiple of q of at most 2^51 q, so four add up exactly. A lane has up
 * to 256 residues, which make at most 128 q. Each meets at most 1 + 64 + 2 roundings. So the low
 * sum is off by less than 2^-39 q, which is less than 2^-91 times the pivot. */
TEMPLATE bool finish_double_block(struct cascade *total, struct double_block *block)
{
    struct pivoted_sum *chains = block->chains;
    if (vec_any(0 - (block->changed >> 52)))
        return false;
    UNROLL
    for (size_t c = 0; c < CHAINS; c++)
        chains[c].sum -= block->pivot;
    add_large(total, (chains[0].sum + chains[1].sum) + (chains[2].sum + chains[3].sum));
    add_small(total, (chains[0].low + chains[1].low) + (chains[2].low + chains[3].low));
    total->lost += 0x1p-91 * block->pivot;
    return true;
}

/* The sums of neighbouring lanes, first a's and then b's. */
TEMPLATE struct cascade add_neighbouring_lanes(struct cascade a, struct cascade b)
{
    struct cascade total = {(vec_f64)even_lanes((vec)a.sum, (vec)b.sum),
                            (vec_f64)even_lanes((vec)a.error, (vec)b.error),
                            (vec_f64)even_lanes((vec)a.lost, (vec)b.lost) +
                                (vec_f64)odd_lanes((vec)a.lost, (vec)b.lost)};
    add_small(&total, (vec_f64)odd_lanes((vec)a.error, (vec)b.error));
    add_large(&total, (vec_f64)odd_lanes((vec)a.sum, (vec)b.sum));
    return total;
}

/* Lane i < count is the sum of all lanes of totals[i], which are overwritten. */
TEMPLATE struct cascade add_lanes_of_each(struct cascade *totals, size_t count)
{
    UNROLL
    for (int lanes = F64_LANES; lanes > 1; lanes /= 2, count = (count + 1) / 2) {
        for (size_t i = 0; i < count; i += 2)
            totals[i / 2] = add_neighbouring_lanes(totals[i], totals[i + 1 < count ? i + 1 : i]);
    }
    return totals[0];
}

/* What is known of a sum. Each overrides those before it. */
enum outcome { NO_TERMS, ONLY_MINUS_ZEROS, ONLY_ZEROS, SUMMED, UNUSUAL };

/* Makes the estimates of up to F64_LANES sums, and overwrites their totals. Those whose outcome is
 * UNUSUAL on return must go through an accumulator.
 *
 * A block of doubles adds less than twice its pivot to a lane's sum, and 2^-91 times the pivot to
 * what it has lost. So a sum that has lost less than 2^860 is below 2^960, as is any finite sum of
 * floats. A cascade's bound is 8/7 of what it has lost. */
TEMPLATE void store_totals(struct estimate *estimates, struct cascade *totals,
                           enum outcome *outcomes, size_t count)
{
    static const uint16_t seen[] = {
        [NO_TERMS] = 0, [ONLY_MINUS_ZEROS] = SEEN_TERM, [ONLY_ZEROS] = SEEN_ORDINARY};
    const struct cascade sums = add_lanes_of_each(totals, count);
    const vec is_in_range = (vec)(sums.lost < 0x1p860);
    store_some_estimates(estimates, count,
                         estimates_of_sums((vec_f64)((vec)sums.sum & is_in_range),
                                           (vec_f64)((vec)sums.error & is_in_range),
                                           place_above(sums.lost * 1.25), splat(SEEN_ORDINARY)));
    for (size_t i = 0; i < count; i++) {
        if (!is_in_range[i])
            outcomes[i] = UNUSUAL;
        else if (outcomes[i] < SUMMED)
            estimates[i] = (struct estimate){.seen = seen[outcomes[i]]};
    }
}

#endif
