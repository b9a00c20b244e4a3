/* Reading a sheet of a box a vector at a time. */
#ifndef KERNEL_SHEET_H
#define KERNEL_SHEET_H

#include "kernel/box.h"
#include "kernel/neighbours.h"
#include "kernel/terms.h"

/* Whether the mask is applied to the weights as well as to the values. Leaving them unmasked saves
 * an operation, and gives the same sum as long as they are finite. */
enum sheet_weights { NO_WEIGHTS, MASKED_WEIGHTS, UNMASKED_WEIGHTS };

/* What a template is specialised for. */
struct sheet_kind {
    enum elem_type type;
    enum sheet_weights weights;
    size_t mask_size;
};

/* Call a template whose first argument is the kind of this sheet. */
#define WITH_MASK(type, weights, sheet, function, ...)                                      \
    ((sheet)->mask_size == 1 ? function((struct sheet_kind){type, weights, 1}, __VA_ARGS__) \
                             : function((struct sheet_kind){type, weights, 4}, __VA_ARGS__))
#define WITH_ANY_MASK(type, weights, sheet, function, ...)                                  \
    ((sheet)->mask_size == 0 ? function((struct sheet_kind){type, weights, 0}, __VA_ARGS__) \
                             : WITH_MASK(type, weights, sheet, function, __VA_ARGS__))
#define WITH_WEIGHTS(type, sheet, function, ...)                             \
    ((sheet)->rows[BOX_WEIGHTS]                                              \
         ? WITH_ANY_MASK(type, MASKED_WEIGHTS, sheet, function, __VA_ARGS__) \
         : WITH_ANY_MASK(type, NO_WEIGHTS, sheet, function, __VA_ARGS__))
#define WITH_SHEET_KIND(type, sheet, function, ...)                                   \
    (float_else_double(type) ? WITH_WEIGHTS(TYPE_FLOAT, sheet, function, __VA_ARGS__) \
                             : WITH_WEIGHTS(TYPE_DOUBLE, sheet, function, __VA_ARGS__))

struct row {
    const char *values, *weights, *mask;
};

TEMPLATE struct row row_of(struct sheet_kind kind, const struct sheet *sheet, size_t row)
{
    const ptrdiff_t index = (ptrdiff_t)row, *steps = sheet->steps;
    return (struct row){sheet->rows[BOX_VALUES] + index * steps[BOX_VALUES],
                        kind.weights ? sheet->rows[BOX_WEIGHTS] + index * steps[BOX_WEIGHTS] : NULL,
                        kind.mask_size ? sheet->rows[BOX_MASK] + index * steps[BOX_MASK] : NULL};
}

/* Elements that are not used are +0, and so are their masked weights. They meet no floating-point
 * operation before that, so whatever they held raises no flag. */
struct masked_operands {
    struct operands operands;
    vec used;
};

/* A vector from this element on, with only the lanes that are also in `wanted`. */
TEMPLATE struct masked_operands some_operands(struct sheet_kind kind, struct row row, ptrdiff_t at,
                                              vec wanted)
{
    const ptrdiff_t size = (ptrdiff_t)elem_size(kind.type);
    struct masked_operands masked = {{.are_factors = kind.weights != NO_WEIGHTS}, wanted};
    if (kind.mask_size)
        masked.used &=
            lanes_not_zero(kind.type, row.mask + at * (ptrdiff_t)kind.mask_size, kind.mask_size);
    masked.operands.x = vec_load(row.values + at * size, 0) & masked.used;
    if (kind.weights)
        masked.operands.y = vec_load(row.weights + at * size, 0) &
                            (kind.weights == MASKED_WEIGHTS ? masked.used : wanted);
    return masked;
}

TEMPLATE struct masked_operands row_operands(struct sheet_kind kind, struct row row, size_t at)
{
    return some_operands(kind, row, (ptrdiff_t)at, ~(vec){0});
}

/* Elements [at, length), which are fewer than a vector. The load ends where the row does, so it
 * reaches back over elements that have been read, and leaves those out. */
TEMPLATE struct masked_operands row_end_operands(struct sheet_kind kind, struct row row, size_t at,
                                                 size_t length)
{
    const size_t lanes = lanes_of(kind.type);
    return some_operands(kind, row, (ptrdiff_t)length - (ptrdiff_t)lanes,
                         ~first_bytes((at + lanes - length) * elem_size(kind.type)));
}

/* Independent sums, which hide the latency of an addition. A step is a vector for each. */
enum { ROW_CHAINS = 4 };

typedef void chain_adder(enum elem_type type, void *chains, size_t chain,
                         struct masked_operands masked);

/* Adds the rows from first_row on. A chain gets at most one vector for each step, or part of one,
 * in each row. */
TEMPLATE void add_rows(struct sheet_kind kind, chain_adder *add, void *chains, struct sheet sheet,
                       size_t first_row)
{
    const size_t lanes = lanes_of(kind.type), length = sheet.length;
    for (size_t r = first_row; r < sheet.nrows; r++) {
        const struct row row = row_of(kind, &sheet, r);
        size_t at = 0;
        for (; at + ROW_CHAINS * lanes <= length; at += ROW_CHAINS * lanes) {
            UNROLL
            for (size_t c = 0; c < ROW_CHAINS; c++)
                add(kind.type, chains, c, row_operands(kind, row, at + c * lanes));
        }
        if (at == length)
            continue;
        UNROLL
        for (size_t c = 0; c < ROW_CHAINS - 1; c++) {
            if (at + lanes <= length) {
                add(kind.type, chains, c, row_operands(kind, row, at));
                at += lanes;
            }
        }
        if (at < length)
            add(kind.type, chains, ROW_CHAINS - 1, row_end_operands(kind, row, at, length));
    }
}

#endif
