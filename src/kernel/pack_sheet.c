/* Copies a sheet of a box into a plain array, for the kernels that take those. */
#include "kernel/sheet.h"
#include "kernel/variant.h"

/* Returns the lanes that are used. */
TEMPLATE vec pack_vector(struct sheet_kind kind, char *xs, char *ys, struct row row, size_t at,
                         vec fillers)
{
    const size_t offset = at * elem_size(kind.type);
    struct masked_operands masked = row_operands(kind, row, at);
    if (kind.mask_size)
        masked.operands.x = select_by_sign_32(masked.used, vec_load(row.values, offset), fillers);
    vec_store(xs, offset, ys ? masked.operands.x : rounded_terms(kind.type, masked.operands));
    if (ys)
        vec_store(ys, offset, masked.operands.y);
    return masked.used;
}

/* A row that is shorter than a vector goes through one whose other lanes are left out. */
__attribute__((noinline)) static vec pack_short_row(struct sheet_kind kind, char *xs, char *ys,
                                                    struct row row, size_t length, vec fillers)
{
    const size_t size = elem_size(kind.type);
    struct operands operands = {.are_factors = kind.weights != NO_WEIGHTS};
    vec used = {0};
    for (size_t i = 0; i < length; i++) {
        bool is_used = !kind.mask_size;
        for (size_t byte = 0; byte < kind.mask_size; byte++)
            is_used |= row.mask[i * kind.mask_size + byte] != 0;
        if (is_used)
            used |= first_bytes((i + 1) * size) & ~first_bytes(i * size);
    }
    operands.x = vec_load_part(row.values, 0, length * size, (vec){0}) & used;
    if (kind.weights)
        operands.y = vec_load_part(row.weights, 0, length * size, (vec){0}) & used;
    const vec terms = ys ? operands.x : rounded_terms(kind.type, operands);
    vec_store_part(xs, 0, length * size, terms | (fillers & ~used));
    if (ys)
        vec_store_part(ys, 0, length * size, operands.y);
    return used;
}

/* The last vector of a row overlaps the one before it. */
TEMPLATE vec pack_row(struct sheet_kind kind, char *xs, char *ys, struct row row, size_t length,
                      vec fillers)
{
    const size_t last = length - lanes_of(kind.type);
    vec used = {0};
#pragma GCC unroll 2
    for (size_t at = 0; at < last; at += lanes_of(kind.type))
        used |= pack_vector(kind, xs, ys, row, at, fillers);
    return used | pack_vector(kind, xs, ys, row, last, fillers);
}

TEMPLATE bool pack_rows(struct sheet_kind kind, char *xs, char *ys, struct sheet sheet, vec fillers)
{
    const size_t row_bytes = sheet.length * elem_size(kind.type);
    vec used = {0};
    for (size_t r = 0, at = 0; r < sheet.nrows; r++, at += row_bytes) {
        const struct row row = row_of(kind, &sheet, r);
        if (row_bytes < VECTOR_BYTES)
            used |= pack_short_row(kind, xs + at, ys ? ys + at : NULL, row, sheet.length, fillers);
        else if (kind.weights && ys)
            used |= pack_row(kind, xs + at, ys + at, row, sheet.length, fillers);
        else
            used |= pack_row(kind, xs + at, NULL, row, sheet.length, fillers);
    }
    return vec_any(used);
}

/* shmemi_pack_sheet_sse2, shmemi_pack_sheet_avx2,
 * shmemi_pack_sheet_avx512, shmemi_pack_sheet_neon */
bool PER_ISA(pack_sheet)(enum elem_type type, char *xs, char *ys, const struct sheet *sheet,
                         double filler)
{
    const vec fillers =
        float_else_double(type) ? (vec)splat_f32((float)filler) : (vec)splat_f64(filler);
    return WITH_SHEET_KIND(type, sheet, pack_rows, xs, ys, *sheet, fillers);
}
