/* The estimate of a long array, in one pass. It goes in blocks, whose sums a cascade adds up.
 * kernel/estimate_steps.h has the method, and the fact from which the bounds follow. */
#include "kernel/estimate_steps.h"
#include "kernel/plain.h"

enum {
    CHAINS = 4,
    STEP_BYTES = CHAINS * VECTOR_BYTES,
    /* The steps in a block. */
    DOUBLE_STEPS_LOG = 6,
    FLOAT_STEPS = 16,
    /* A pivot leaves room for terms this many bits larger than those it was chosen for. */
    SPARE_BITS = 3,
    LEAST_PREFETCHED_FACTOR_BYTES = 256 << 10,
};

/* The byte up to which a step prefetches. Two streams that fit the second cache are better left to
 * the processor. */
TEMPLATE size_t prefetched_bytes(struct terms rest, struct terms all)
{
    return !all.y || all.bytes >= LEAST_PREFETCHED_FACTOR_BYTES ? prefetch_end(rest, STEP_BYTES)
                                                                : 0;
}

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

/* Drops whole vectors of zeros from the front. Leaves no bytes if that is all there is. */
TEMPLATE struct terms without_leading_zeros(enum elem_type type, struct terms terms)
{
    size_t at = 0;
    for (; at + STEP_BYTES <= terms.bytes; at += STEP_BYTES) {
        vec counts = {0};
        if (at < prefetched_bytes(terms, terms))
            prefetch_terms(terms, at, STEP_BYTES);
        UNROLL
        for (size_t c = 0; c < CHAINS; c++)
            counts |= terms_count(type, operands_at(terms, at + c * VECTOR_BYTES, VECTOR_BYTES));
        if (vec_any(counts))
            break;
    }
    while (at < terms.bytes && !vec_any(terms_count(type, last_operands_at(terms, at))))
        at += VECTOR_BYTES;
    return terms_after(terms, at < terms.bytes ? at : terms.bytes);
}

/* For terms that are all zero. */
TEMPLATE bool are_all_negative(enum elem_type type, struct terms terms)
{
    for (size_t sign = elem_size(type) - 1; sign < terms.bytes; sign += elem_size(type))
        if (!((terms.x[sign] ^ (terms.y ? terms.y[sign] : 0)) & 0x80))
            return false;
    return true;
}

/* Takes up to so many bytes from the front. */
TEMPLATE struct terms take_block(struct terms *terms, size_t bytes)
{
    struct terms block = *terms;
    block.bytes = bytes < terms->bytes ? bytes : terms->bytes;
    *terms = terms_after(*terms, block.bytes);
    return block;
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
    return load_as_f64(TYPE_FLOAT, &x, 0, F64_LANES) +
           load_as_f64(TYPE_FLOAT, &x, F64_LANES, F64_LANES);
}

/* In a block, a lane has 2 * CHAINS * FLOAT_STEPS = 128 terms. Each meets two roundings
 * after those in its chain. */
TEMPLATE void add_long_floats(struct cascade *total, struct terms terms)
{
    const struct terms all = terms;
    while (terms.bytes) {
        const size_t prefetched = prefetched_bytes(terms, all);
        struct terms block = take_block(&terms, FLOAT_STEPS * STEP_BYTES);
        struct float_sum chains[CHAINS];
        size_t at = 0;
        UNROLL
        for (size_t c = 0; c < CHAINS; c++)
            chains[c] = (struct float_sum){splat_f64(0), splat_f32(0)};
        for (; at + STEP_BYTES <= block.bytes; at += STEP_BYTES) {
            if (at < prefetched)
                prefetch_terms(block, at, STEP_BYTES);
            UNROLL
            for (size_t c = 0; c < CHAINS; c++)
                add_floats(&chains[c], block, at + c * VECTOR_BYTES, VECTOR_BYTES);
        }
        UNROLL
        for (size_t c = 0; c < CHAINS; c++, at += VECTOR_BYTES) {
            if (at < block.bytes)
                add_floats(&chains[c], block, at,
                           block.bytes - at < VECTOR_BYTES ? block.bytes - at : VECTOR_BYTES);
        }
        add_large(total, (chains[0].sum + chains[1].sum) + (chains[2].sum + chains[3].sum));
        vec_f32 magnitudes = (chains[0].magnitudes + chains[1].magnitudes) +
                             (chains[2].magnitudes + chains[3].magnitudes);
        total->lost +=
            float_error(add_halves(magnitudes), float_roundings(block.y != NULL, FLOAT_STEPS) + 2);
    }
}

/* The exponent field of the largest term. A product is below the same power of two as its rounding.
 */
TEMPLATE uint64_t largest_field(struct terms terms)
{
    size_t at = terms.bytes - terms.bytes % VECTOR_BYTES;
    vec most = exponent_field((vec_f64)rounded_terms(TYPE_DOUBLE, last_operands_at(terms, at)));
    while (at > 0) {
        at -= VECTOR_BYTES;
        vec next = rounded_terms(TYPE_DOUBLE, operands_at(terms, at, VECTOR_BYTES));
        most = greater_of_small(most, exponent_field((vec_f64)next));
    }
    return across_lanes(greater_of_small, &most, 1)[0];
}

/* Adds a block, unless a chain leaves the pivot's sign or exponent at any step.
 *
 * Each chain's high sum is a multiple of q of at most 2^51 q, so four add up exactly. A lane has up
 * to 256 residues, which make at most 128 q. Each meets at most 1 + 64 + 2 roundings. So the low
 * sum is off by less than 2^-39 q, which is less than 2^-91 times the pivot. */
TEMPLATE bool add_double_block(struct cascade *total, struct terms block, vec_f64 pivot,
                               size_t prefetched)
{
    struct pivoted_sum chains[CHAINS];
    vec changed = {0};
    size_t at = 0;
    UNROLL
    for (size_t c = 0; c < CHAINS; c++)
        chains[c] = (struct pivoted_sum){pivot, {0}};
#pragma GCC unroll 2
    for (; at < block.bytes / STEP_BYTES * STEP_BYTES; at += STEP_BYTES) {
        if (at < prefetched)
            prefetch_terms(block, at, STEP_BYTES);
        UNROLL
        for (size_t c = 0; c < CHAINS; c++) {
            add_doubles(&chains[c], operands_at(block, at + c * VECTOR_BYTES, VECTOR_BYTES));
            changed |= (vec)chains[c].sum ^ (vec)pivot;
        }
    }
    UNROLL
    for (size_t c = 0; c < CHAINS; c++, at += VECTOR_BYTES) {
        if (at < block.bytes) {
            add_doubles(&chains[c], last_operands_at(block, at));
            changed |= (vec)chains[c].sum ^ (vec)pivot;
        }
        chains[c].sum -= pivot;
    }
    if (vec_any(0 - (changed >> 52)))
        return false;
    add_large(total, (chains[0].sum + chains[1].sum) + (chains[2].sum + chains[3].sum));
    add_small(total, (chains[0].low + chains[1].low) + (chains[2].low + chains[3].low));
    total->lost += 0x1p-91 * pivot;
    return true;
}

/* The pivot is chosen for the first few terms, and again for any block that it does not suit.
 * Returns false if none suits. */
TEMPLATE bool add_long_doubles(struct cascade *total, struct terms terms)
{
    const struct terms all = terms;
    struct terms rest = terms, sample = take_block(&rest, STEP_BYTES);
    while (terms.bytes) {
        uint64_t field = largest_field(sample);
        if (field > MOST_FIELD)
            return false;
        vec_f64 pivot = pivot_above(splat(field < LEAST_FIELD ? LEAST_FIELD : field),
                                    DOUBLE_STEPS_LOG + SPARE_BITS);
        for (; terms.bytes; terms = rest) {
            rest = terms;
            sample = take_block(&rest, STEP_BYTES << DOUBLE_STEPS_LOG);
            if (!add_double_block(total, sample, pivot, prefetched_bytes(terms, all)))
                break;
        }
    }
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

enum outcome { SUMMED, ONLY_MINUS_ZEROS, ONLY_ZEROS, UNUSUAL };

TEMPLATE enum outcome sum_array(enum elem_type type, bool are_products, const struct arrays *arrays,
                                size_t index, struct cascade *result)
{
    const struct terms all = terms_of(arrays, index, type, are_products);
    const struct terms terms = without_leading_zeros(type, all);
    if (terms.bytes == 0)
        return are_all_negative(type, all) ? ONLY_MINUS_ZEROS : ONLY_ZEROS;
    struct cascade total = cascade_empty();
    if (float_else_double(type))
        add_long_floats(&total, terms);
    else if (!add_long_doubles(&total, terms))
        return UNUSUAL;
    *result = total;
    return SUMMED;
}

/* Out of line, so that its loops have all the registers. */
__attribute__((noinline)) static enum outcome sum_any_array(const struct arrays *arrays,
                                                            size_t index, struct cascade *total)
{
    *total = cascade_empty();
    return has_steps(arrays) ? WITH_KIND(arrays, sum_array, index, total) : UNUSUAL;
}

__attribute__((noinline)) static void
estimate_through_accumulator(struct estimate *estimate, const struct arrays *arrays, size_t index)
{
    struct accum accum = {0};
    PER_ISA(array_exact)
    (arrays->type, &accum, array_x(arrays, index), array_y(arrays, index), arrays->nlocal);
    shmemi_estimate_accum(estimate, &accum);
}

/* A sum that is finite is below 2^960: a chain gets at least 512 bytes in any block but the last,
 * moves by at most 2^911 in each lane of 8 bytes, and an array has fewer than 2^57 bytes. A
 * cascade's bound is 8/7 of what it has lost. */
TEMPLATE void estimate_group(struct estimate *estimates, const struct arrays *arrays, size_t first,
                             size_t count)
{
    struct cascade totals[F64_LANES];
    enum outcome outcomes[F64_LANES];
    for (size_t i = 0; i < count; i++)
        outcomes[i] = sum_any_array(arrays, first + i, &totals[i]);

    const struct cascade sums = add_lanes_of_each(totals, count);
    const vec is_finite = (vec)(sums.lost < 0x1p1000);
    store_some_estimates(estimates + first, count,
                         estimates_of_sums((vec_f64)((vec)sums.sum & is_finite),
                                           (vec_f64)((vec)sums.error & is_finite),
                                           place_above(sums.lost * 1.25), splat(SEEN_ORDINARY)));
    for (size_t i = 0; i < count; i++) {
        struct estimate *estimate = &estimates[first + i];
        if (outcomes[i] == UNUSUAL || !is_finite[i])
            estimate_through_accumulator(estimate, arrays, first + i);
        else if (outcomes[i] != SUMMED)
            *estimate =
                (struct estimate){.seen = outcomes[i] == ONLY_ZEROS ? SEEN_ORDINARY : SEEN_TERM};
    }
}

/* shmemi_estimate_long_sse2, shmemi_estimate_long_avx2,
 * shmemi_estimate_long_avx512, shmemi_estimate_long_neon */
void PER_ISA(estimate_long)(struct estimate *estimates, const struct arrays *arrays, size_t first,
                            size_t count)
{
    if (count == 1)
        estimate_group(estimates, arrays, first, 1);
    else
        estimate_group(estimates, arrays, first, count);
}
