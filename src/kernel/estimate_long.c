/* The estimate of a long array, in one pass. kernel/estimate_blocks.h has the method. */
#include "kernel/estimate_blocks.h"
#include "kernel/plain.h"

enum { LEAST_PREFETCHED_FACTOR_BYTES = 256 << 10 };

/* The byte up to which a step prefetches. Two streams that fit the second cache are better left to
 * the processor. */
TEMPLATE size_t prefetched_bytes(struct terms rest, struct terms all)
{
    return !all.y || all.bytes >= LEAST_PREFETCHED_FACTOR_BYTES ? prefetch_end(rest, STEP_BYTES)
                                                                : 0;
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

TEMPLATE void add_long_floats(struct cascade *total, struct terms terms)
{
    const struct terms all = terms;
    while (terms.bytes) {
        const size_t prefetched = prefetched_bytes(terms, all);
        struct terms block = take_block(&terms, FLOAT_STEPS * STEP_BYTES);
        struct float_sum chains[CHAINS];
        size_t at = 0;
        start_float_block(chains);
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
        finish_float_block(total, chains, block.y != NULL);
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

TEMPLATE bool add_double_block(struct cascade *total, struct terms block, vec_f64 pivot,
                               size_t prefetched)
{
    struct double_block sums = start_double_block(pivot);
    size_t at = 0;
#pragma GCC unroll 2
    for (; at < block.bytes / STEP_BYTES * STEP_BYTES; at += STEP_BYTES) {
        if (at < prefetched)
            prefetch_terms(block, at, STEP_BYTES);
        UNROLL
        for (size_t c = 0; c < CHAINS; c++)
            add_to_chain(&sums, c, operands_at(block, at + c * VECTOR_BYTES, VECTOR_BYTES));
    }
    UNROLL
    for (size_t c = 0; c < CHAINS; c++, at += VECTOR_BYTES) {
        if (at < block.bytes)
            add_to_chain(&sums, c, last_operands_at(block, at));
    }
    return finish_double_block(total, &sums);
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
        vec_f64 pivot = block_pivot(field);
        for (; terms.bytes; terms = rest) {
            rest = terms;
            sample = take_block(&rest, STEP_BYTES << DOUBLE_STEPS_LOG);
            if (!add_double_block(total, sample, pivot, prefetched_bytes(terms, all)))
                break;
        }
    }
    return true;
}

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

TEMPLATE void estimate_group(struct estimate *estimates, const struct arrays *arrays, size_t first,
                             size_t count)
{
    struct cascade totals[F64_LANES];
    enum outcome outcomes[F64_LANES];
    for (size_t i = 0; i < count; i++)
        outcomes[i] = sum_any_array(arrays, first + i, &totals[i]);
    store_totals(estimates + first, totals, outcomes, count);
    for (size_t i = 0; i < count; i++)
        if (outcomes[i] == UNUSUAL)
            estimate_through_accumulator(&estimates[first + i], arrays, first + i);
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
