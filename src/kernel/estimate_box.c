/* The estimates of a box's fields, in one pass over the data where it lies. Each sheet is one block
 * of kernel/estimate_blocks.h. An element that is masked out is added as +0. */
#include "kernel/estimate_blocks.h"
#include "kernel/sheet.h"

struct survey {
    uint64_t largest_field; /* for doubles */
    enum outcome outcome;   /* SUMMED if a term is not zero */
};

/* Of rows [first, end). */
TEMPLATE struct survey survey_rows(struct sheet_kind kind, const struct sheet *sheet, size_t first,
                                   size_t end)
{
    vec most = {0}, counts = {0}, used = {0}, positive = {0};
    for (size_t r = first; r < end; r++) {
        const struct row row = row_of(kind, sheet, r);
        for (size_t at = 0; at < sheet->length; at += lanes_of(kind.type)) {
            const struct masked_operands masked =
                at + lanes_of(kind.type) <= sheet->length
                    ? row_operands(kind, row, at)
                    : row_end_operands(kind, row, at, sheet->length);
            const vec terms = rounded_terms(kind.type, masked.operands);
            most = greater_of_small(most, exponent_field((vec_f64)terms));
            counts |= terms_count(kind.type, masked.operands);
            used |= masked.used;
            positive |= masked.used & ~terms;
        }
    }
    const bool any_positive =
        float_else_double(kind.type) ? vec_any(positive) : NATIVE_SIGNS_64(positive) != 0;
    return (struct survey){across_lanes(greater_of_small, &most, 1)[0], vec_any(counts) ? SUMMED
                                                                        : any_positive  ? ONLY_ZEROS
                                                                        : vec_any(used)
                                                                            ? ONLY_MINUS_ZEROS
                                                                            : NO_TERMS};
}

__attribute__((noinline)) static struct survey
survey_any_rows(enum elem_type type, const struct sheet *sheet, size_t first, size_t end)
{
    return WITH_SHEET_KIND(type, sheet, survey_rows, sheet, first, end);
}

_Static_assert((int)ROW_CHAINS == CHAINS, "a block's steps are those of the rows");

TEMPLATE void add_float_vector(enum elem_type type, void *chains, size_t chain,
                               struct masked_operands masked)
{
    const char *y = masked.operands.are_factors ? (const char *)&masked.operands.y : NULL;
    const struct terms terms = {(const char *)&masked.operands.x, y, VECTOR_BYTES, VECTOR_BYTES};
    (void)type;
    add_floats((struct float_sum *)chains + chain, terms, 0, VECTOR_BYTES);
}

TEMPLATE void add_double_vector(enum elem_type type, void *block, size_t chain,
                                struct masked_operands masked)
{
    (void)type;
    add_to_chain(block, chain, masked.operands);
}

TEMPLATE bool add_sheet(struct sheet_kind kind, struct cascade *total, const struct sheet *sheet,
                        size_t first_row, uint64_t field)
{
    if (float_else_double(kind.type)) {
        struct float_sum chains[CHAINS];
        start_float_block(chains);
        add_rows(kind, add_float_vector, chains, *sheet, first_row);
        finish_float_block(total, chains, kind.weights != NO_WEIGHTS);
        return true;
    }
    struct double_block block = start_double_block(block_pivot(field));
    add_rows(kind, add_double_vector, &block, *sheet, first_row);
    return finish_double_block(total, &block);
}

/* Adds the rows from first_row on, unless the pivot for this exponent field does not suit them. If
 * it trusts the weights, one that is not finite makes a NaN even under the mask, which no pivot
 * suits. Out of line, so that its loops have all the registers. */
__attribute__((noinline)) static bool add_any_sheet(enum elem_type type, struct cascade *total,
                                                    const struct sheet *sheet, size_t first_row,
                                                    uint64_t field, bool trusts_weights)
{
    if (trusts_weights && type == TYPE_DOUBLE && sheet->mask_size && sheet->rows[BOX_WEIGHTS])
        return WITH_MASK(TYPE_DOUBLE, UNMASKED_WEIGHTS, sheet, add_sheet, total, sheet, first_row,
                         field);
    return WITH_SHEET_KIND(type, sheet, add_sheet, total, sheet, first_row, field);
}

/* The pivot is chosen for the first row that counts, and again for any sheet that it does not suit.
 */
static enum outcome sum_field(const struct box *box, size_t field, struct cascade *total,
                              bool *trusts_weights)
{
    const enum elem_type type = box->type;
    const bool is_float = float_else_double(type);
    const size_t step = CHAINS * lanes_of(type);
    const size_t block = is_float ? step * FLOAT_STEPS : step << DOUBLE_STEPS_LOG;
    *total = cascade_empty();
    /* Without fused operations, there are no steps for products of doubles. */
    if (!HAVE_FMA && !is_float && box->arrays[BOX_WEIGHTS].first)
        return UNUSUAL;

    struct box_walk walk;
    struct sheet sheet;
    struct survey known = {0, NO_TERMS};
    shmemi_start_walk(&walk, box, field);
    while (shmemi_next_sheet(&walk, &sheet, block, step)) {
        size_t row = 0;
        while (known.outcome != SUMMED && row < sheet.nrows) {
            const struct survey found = survey_any_rows(type, &sheet, row, row + 1);
            if (found.outcome > known.outcome)
                known = found;
            row += found.outcome != SUMMED;
        }
        while (row < sheet.nrows) {
            const uint64_t chosen = known.largest_field;
            if (!is_float && chosen > MOST_FIELD)
                return UNUSUAL;
            if (add_any_sheet(type, total, &sheet, row, chosen, *trusts_weights))
                break;
            /* Either a term is larger, or none is and a weight is to blame. */
            const uint64_t found = survey_any_rows(type, &sheet, row, sheet.nrows).largest_field;
            if (found > chosen)
                known.largest_field = found;
            else
                *trusts_weights = false;
        }
    }
    return known.outcome;
}

/* shmemi_estimate_box_sse2, shmemi_estimate_box_avx2,
 * shmemi_estimate_box_avx512, shmemi_estimate_box_neon */
bool PER_ISA(estimate_box)(struct estimate *estimate, const struct box *box, size_t field,
                           bool *trusts_weights)
{
    struct cascade total;
    enum outcome outcome = sum_field(box, field, &total, trusts_weights);
    store_totals(estimate, &total, &outcome, 1);
    return outcome != UNUSUAL;
}
