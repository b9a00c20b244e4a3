/* The sum of a box's field in whatever order is quickest, in one pass over the data where it lies.
 */
#include "kernel/sheet.h"
#include "kernel/variant.h"

TEMPLATE void add_to_sum(enum elem_type type, void *chains, size_t chain,
                         struct masked_operands masked)
{
    vec *sums = chains;
    sums[chain] = add_reals(type, sums[chain], rounded_terms(type, masked.operands));
}

TEMPLATE vec sum_sheet(struct sheet_kind kind, const struct sheet *sheet)
{
    vec sums[ROW_CHAINS] = {0};
    add_rows(kind, add_to_sum, sums, *sheet, 0);
    return add_reals(kind.type, add_reals(kind.type, sums[0], sums[1]),
                     add_reals(kind.type, sums[2], sums[3]));
}

/* shmemi_sum_box_sse2, shmemi_sum_box_avx2, shmemi_sum_box_avx512, shmemi_sum_box_neon */
void PER_ISA(sum_box)(void *result, const struct box *box, size_t field)
{
    const enum elem_type type = box->type;
    struct box_walk walk;
    struct sheet sheet;
    vec total = {0};
    shmemi_start_walk(&walk, box, field);
    while (shmemi_next_sheet(&walk, &sheet, SIZE_MAX, 1))
        total = add_reals(type, total, WITH_SHEET_KIND(type, &sheet, sum_sheet, &sheet));
    store_across_lanes(type, float_else_double(type) ? add_f32 : add_f64, result, total);
}
