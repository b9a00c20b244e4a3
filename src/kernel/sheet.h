/* Reading a sheet of a box a vector at a time. */
#ifndef KERNEL_SHEET_H
#define KERNEL_SHEET_H

#include "kernel/box.h"
#include "kernel/terms.h"

/* What a template is specialised for. */
struct sheet_kind {
    enum elem_type type;
    bool has_weights;
    size_t mask_size;
};

/* Calls a template whose first argument is the kind of this sheet. */
#define WITH_MASK(type, has_weights, sheet, function, ...)                                        \
    ((sheet)->mask_size == 0   ? function((struct sheet_kind){type, has_weights, 0}, __VA_ARGS__) \
     : (sheet)->mask_size == 1 ? function((struct sheet_kind){type, has_weights, 1}, __VA_ARGS__) \
                               : function((struct sheet_kind){type, has_weights, 4}, __VA_ARGS__))
#define WITH_SHEET_KIND(type, sheet, function, ...)                                   \
    ((sheet)->rows[BOX_WEIGHTS] ? WITH_MASK(type, true, sheet, function, __VA_ARGS__) \
                                : WITH_MASK(type, false, sheet, function, __VA_ARGS__))

struct row {
    const char *values, *weights, *mask;
};

TEMPLATE struct row row_of(struct sheet_kind kind, const struct sheet *sheet, size_t row)
{
    const ptrdiff_t index = (ptrdiff_t)row, *steps = sheet->steps;
    return (struct row){sheet->rows[BOX_VALUES] + index * steps[BOX_VALUES],
                        kind.has_weights ? sheet->rows[BOX_WEIGHTS] + index * steps[BOX_WEIGHTS]
                                         : NULL,
                        kind.mask_size ? sheet->rows[BOX_MASK] + index * steps[BOX_MASK] : NULL};
}

/* Elements that are left out are +0 in both operands. They meet no floating-point operation before
 * that, so whatever they held raises no flag. */
struct masked_operands {
    struct operands operands;
    vec left_out;
};

/* A vector from this element on, without the lanes of also_left_out. */
TEMPLATE struct masked_operands row_operands(struct sheet_kind kind, struct row row, ptrdiff_t at,
                                             vec also_left_out)
{
    const ptrdiff_t size = (ptrdiff_t)elem_size(kind.type);
    struct masked_operands masked = {{.are_factors = kind.has_weights}, also_left_out};
    if (kind.mask_size)
        masked.left_out |=
            lanes_where_zero(kind.type, row.mask + at * (ptrdiff_t)kind.mask_size, kind.mask_size);
    masked.operands.x = vec_load(row.values + at * size, 0) & ~masked.left_out;
    if (kind.has_weights)
        masked.operands.y = vec_load(row.weights + at * size, 0) & ~masked.left_out;
    return masked;
}

/* Elements [at, length), which are fewer than a vector. The load ends where the row does, so it
 * reaches back over elements that have been read, and leaves those out. */
TEMPLATE struct masked_operands row_end_operands(struct sheet_kind kind, struct row row, size_t at,
                                                 size_t length)
{
    const size_t lanes = lanes_of(kind.type);
    return row_operands(kind, row, (ptrdiff_t)length - (ptrdiff_t)lanes,
                        first_bytes((at + lanes - length) * elem_size(kind.type)));
}

/* Either, for loops that need not be quickest. */
TEMPLATE struct masked_operands row_operands_up_to(struct sheet_kind kind, struct row row,
                                                   size_t at, size_t length)
{
    return at + lanes_of(kind.type) <= length ? row_operands(kind, row, (ptrdiff_t)at, (vec){0})
                                              : row_end_operands(kind, row, at, length);
}

#endif
