/* The estimates of a box's fields, in one pass over the data where it lies. Each sheet is one block
 * of kernel/estimate_blocks.h. An element that is masked out is added as +0. */
#include "kernel/box_fields.h"
#include "kernel/estimate_blocks.h"
#include "kernel/neighbours.h"
#include "kernel/plain.h"
#include "kernel/sheet.h"

/* The pivot is chosen for the first row that counts. That may be a few points on a coast, so it
 * leaves room for terms this many bits larger. */
enum { SPARE_BITS = 6 };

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
            const struct masked_operands masked = row_operands_up_to(kind, row, at, sheet->length);
            const vec terms = rounded_terms(kind.type, masked.operands);
            most = greater_of_small(most, exponent_field((vec_f64)terms));
            counts |= terms_count(kind.type, masked.operands);
            used |= ~masked.left_out;
            positive |= ~masked.left_out & ~terms;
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
    return float_else_double(type)
               ? WITH_SHEET_KIND(TYPE_FLOAT, sheet, survey_rows, sheet, first, end)
               : WITH_SHEET_KIND(TYPE_DOUBLE, sheet, survey_rows, sheet, first, end);
}

/* The sums of a block, of which a type uses one. */
struct chains {
    struct float_sum floats[CHAINS];
    struct double_block doubles;
};

TEMPLATE void add_vector(enum elem_type type, struct chains *chains, size_t chain,
                         struct operands operands)
{
    if (float_else_double(type)) {
        const char *y = operands.are_factors ? (const char *)&operands.y : NULL;
        const struct terms terms = {(const char *)&operands.x, y, VECTOR_BYTES, VECTOR_BYTES};
        add_floats(&chains->floats[chain], terms, 0, VECTOR_BYTES);
    } else {
        add_to_chain(&chains->doubles, chain, operands);
    }
}

/* Gives a chain at most one vector for each step, or part of one, in the row. */
TEMPLATE void add_row(struct sheet_kind kind, struct chains *chains, struct row row, size_t length)
{
    const size_t lanes = lanes_of(kind.type);
    size_t at = 0;
    for (; at + CHAINS * lanes <= length; at += CHAINS * lanes) {
        UNROLL
        for (size_t c = 0; c < CHAINS; c++)
            add_vector(kind.type, chains, c,
                       row_operands(kind, row, (ptrdiff_t)(at + c * lanes), (vec){0}).operands);
    }
    if (at == length)
        return;
    UNROLL
    for (size_t c = 0; c < CHAINS - 1; c++) {
        if (at + lanes <= length) {
            add_vector(kind.type, chains, c,
                       row_operands(kind, row, (ptrdiff_t)at, (vec){0}).operands);
            at += lanes;
        }
    }
    if (at < length)
        add_vector(kind.type, chains, CHAINS - 1, row_end_operands(kind, row, at, length).operands);
}

TEMPLATE bool add_sheet(struct sheet_kind kind, struct cascade *total, struct sheet sheet,
                        size_t first_row, vec_f64 pivot)
{
    struct chains chains = {.doubles = start_double_block(pivot)};
    start_float_block(chains.floats);
    for (size_t r = first_row; r < sheet.nrows; r++)
        add_row(kind, &chains, row_of(kind, &sheet, r), sheet.length);
    if (!float_else_double(kind.type))
        return finish_double_block(total, &chains.doubles);
    finish_float_block(total, chains.floats, kind.has_weights);
    return true;
}

/* Adds the rows from first_row on, unless the pivot does not suit them. Out of line, so that its
 * loops have all the registers. */
__attribute__((noinline)) static bool add_any_sheet(enum elem_type type, struct cascade *total,
                                                    const struct sheet *sheet, size_t first_row,
                                                    uint64_t field)
{
    const vec_f64 pivot = block_pivot(field, SPARE_BITS);
    return float_else_double(type)
               ? WITH_SHEET_KIND(TYPE_FLOAT, sheet, add_sheet, total, *sheet, first_row, pivot)
               : WITH_SHEET_KIND(TYPE_DOUBLE, sheet, add_sheet, total, *sheet, first_row, pivot);
}

static enum outcome sum_field(const struct box *box, size_t field, struct cascade *total)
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
        for (; row < sheet.nrows; known = survey_any_rows(type, &sheet, row, sheet.nrows)) {
            if (!is_float && known.largest_field > MOST_FIELD)
                return UNUSUAL;
            if (add_any_sheet(type, total, &sheet, row, known.largest_field))
                break;
        }
    }
    return known.outcome;
}

__attribute__((noinline)) static void
estimate_through_accumulator(struct estimate *estimate, const struct box *box, size_t field)
{
    struct accum accum = {0};
    shmemi_box_exact(box, field, &accum);
    shmemi_estimate_accum(estimate, &accum);
}

/* shmemi_estimate_box_sse2, shmemi_estimate_box_avx2,
 * shmemi_estimate_box_avx512, shmemi_estimate_box_neon */
void PER_ISA(estimate_box)(struct estimate *estimates, const struct arrays *arrays)
{
    for (size_t i = 0; i < arrays->count; i++) {
        struct cascade total;
        enum outcome outcome = sum_field(arrays->box, arrays->first_field + i, &total);
        store_totals(&estimates[i], &total, &outcome, 1);
        if (outcome == UNUSUAL)
            estimate_through_accumulator(&estimates[i], arrays->box, arrays->first_field + i);
    }
}
