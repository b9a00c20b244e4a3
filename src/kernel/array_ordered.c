/* The tree over one array.
 *
 * Neighbours must be added first, and they lie in the same vector. So each step shuffles two
 * vectors into their left and their right neighbours, and adds those. After log2(lanes) steps, lane
 * i holds the tree over the i-th vector that went in: the sums are in order again, and the loads
 * were too.
 */
#include "arith/tree.h"
#include "kernel/steps.h"
#include "kernel/variant.h"

enum { MAX_LEVEL = 14, MIN_FAN = 8, MAX_FAN = 16 };

/* Shuffles are cheapest inside 16-byte chunks, so the first steps pair neighbours within each
 * chunk, and the later ones pair whole chunks. side is 0 for the left neighbours and 1 for the
 * right. */
#define WITHIN_CHUNKS(i, side, chunk, lanes)                                                       \
    ((i) / (chunk) * (chunk) + (i) % (chunk) / ((chunk) / 2) * (lanes) + (i) % ((chunk) / 2) * 2 + \
     (side))
#define ACROSS_CHUNKS(i, side, chunk) (((i) / (chunk)*2 + (side)) * (chunk) + (i) % (chunk))
#define WITHIN_F32(i, side) WITHIN_CHUNKS(i, side, 4, F32_LANES)
#define WITHIN_F64(i, side) WITHIN_CHUNKS(i, side, 2, F64_LANES)
#define ACROSS_F32(i, side) ACROSS_CHUNKS(i, side, 4)
#define ACROSS_F64(i, side) ACROSS_CHUNKS(i, side, 2)

TEMPLATE vec add_neighbours(enum elem_type type, int step, vec a, vec b)
{
    if (float_else_double(type)) {
        vec_f32 x = (vec_f32)a, y = (vec_f32)b;
        if (step % __builtin_ctz(F32_LANES) < 2)
            return (vec)(SHUFFLE_F32(x, y, WITHIN_F32, 0) + SHUFFLE_F32(x, y, WITHIN_F32, 1));
        return (vec)(SHUFFLE_F32(x, y, ACROSS_F32, 0) + SHUFFLE_F32(x, y, ACROSS_F32, 1));
    }
    vec_f64 x = (vec_f64)a, y = (vec_f64)b;
    if (step % __builtin_ctz(F64_LANES) < 1)
        return (vec)(SHUFFLE_F64(x, y, WITHIN_F64, 0) + SHUFFLE_F64(x, y, WITHIN_F64, 1));
    return (vec)(SHUFFLE_F64(x, y, ACROSS_F64, 0) + SHUFFLE_F64(x, y, ACROSS_F64, 1));
}

/* How many values one pass turns into one: a power of the number of lanes. */
TEMPLATE size_t fan_of(enum elem_type type)
{
    return VECTOR_BYTES / elem_size(type) == MIN_FAN ? MIN_FAN : MAX_FAN;
}

TEMPLATE vec load_terms(enum elem_type type, const void *x, const void *y, size_t offset)
{
    if (!y)
        return vec_load_in_order(x, offset);
    step_fn *multiply = float_else_double(type) ? multiply_f32 : multiply_f64;
    vec left = vec_load_in_order(x, offset);
    return multiply(left, vec_load_in_order(y, offset));
}

TEMPLATE vec tree_of_four(enum elem_type type, const void *x, const void *y, size_t first)
{
    vec terms[4];
    UNROLL
    for (size_t v = 0; v < 4; v++)
        terms[v] = load_terms(type, x, y, (first + v) * VECTOR_BYTES);
    return add_neighbours(type, 1, add_neighbours(type, 0, terms[0], terms[1]),
                          add_neighbours(type, 0, terms[2], terms[3]));
}

TEMPLATE vec tree_of_eight(enum elem_type type, const void *x, const void *y, size_t first)
{
    vec left = tree_of_four(type, x, y, first);
    return add_neighbours(type, 2, left, tree_of_four(type, x, y, first + 4));
}

/* Lane i is the tree over the i-th fan of terms. */
TEMPLATE vec fans_at(enum elem_type type, const char *x, const char *y)
{
    vec sums = tree_of_eight(type, x, y, 0);
    if (fan_of(type) == MIN_FAN)
        return sums;
    return add_neighbours(type, 3, sums, tree_of_eight(type, x, y, 8));
}

/* Element i of sums becomes the tree over terms [i * fan, (i + 1) * fan). sums may be x. */
TEMPLATE void shrink(enum elem_type type, void *sums, const char *x, const char *y, size_t count)
{
    size_t stride = fan_of(type) * VECTOR_BYTES, groups = count * elem_size(type) / stride;
    /* Two streams keep memory busy through the pauses between passes, where software prefetch does
     * not. A dot product has two already. */
    bool halves = !y && x != sums;
    for (size_t turn = 0; turn < groups; turn++) {
        size_t g = halves ? turn / 2 + turn % 2 * (groups / 2) : turn;
        vec_store(sums, g * VECTOR_BYTES, fans_at(type, x + g * stride, y ? y + g * stride : NULL));
    }
}

/* The tree over a power of two of terms that are too few for a pass. */
#define DEFINE_SMALL_SUBTREE(real)                                                              \
    TEMPLATE real term_##real(const real *x, const real *y, size_t i)                           \
    {                                                                                           \
        return y ? x[i] * y[i] : x[i];                                                          \
    }                                                                                           \
                                                                                                \
    TEMPLATE real small_subtree_##real(const real *x, const real *y, size_t count)              \
    {                                                                                           \
        real sums[MAX_FAN * F32_LANES / 4];                                                     \
        for (; count >= 4; count /= 4, x = sums, y = NULL) {                                    \
            for (size_t i = 0; i < count; i += 4)                                               \
                sums[i / 4] = (term_##real(x, y, i) + term_##real(x, y, i + 1)) +               \
                              (term_##real(x, y, i + 2) + term_##real(x, y, i + 3));            \
        }                                                                                       \
        return count == 1 ? term_##real(x, y, 0) : term_##real(x, y, 0) + term_##real(x, y, 1); \
    }

/* NOLINTBEGIN(clang-analyzer-core.uninitialized.UndefReturn): it thinks count may be 0 */
DEFINE_SMALL_SUBTREE(float)
DEFINE_SMALL_SUBTREE(double)
/* NOLINTEND(clang-analyzer-core.uninitialized.UndefReturn) */

/* The tree over 2^level terms. */
TEMPLATE double subtree(enum elem_type type, const void *x, const void *y, int level)
{
    _Alignas(LINE_BYTES) union {
        float floats[(1 << MAX_LEVEL) / MIN_FAN];
        double doubles[(1 << MAX_LEVEL) / MIN_FAN];
    } storage;
    void *sums = &storage;
    size_t count = (size_t)1 << level;
    size_t one_pass = fan_of(type) * VECTOR_BYTES / elem_size(type);

    if (y && count >= one_pass) {
        shrink(type, sums, x, y, count);
        count /= fan_of(type);
        x = sums;
        y = NULL;
    }
    for (; count >= one_pass; count /= fan_of(type)) {
        shrink(type, sums, x, NULL, count);
        x = sums;
    }
    return float_else_double(type) ? small_subtree_float(x, y, count)
                                   : small_subtree_double(x, y, count);
}

TEMPLATE void cover(enum elem_type type, struct tree_part *part, const char *x, const char *y,
                    size_t count)
{
    while (part->count < count) {
        size_t offset = part->count * elem_size(type);
        int level = tree_level_at(part->start + part->count, count - part->count);
        level = level < MAX_LEVEL ? level : MAX_LEVEL;
        tree_part_push(type, part, level, subtree(type, x + offset, y ? y + offset : NULL, level));
    }
}

/* shmemi_array_ordered_sse2, shmemi_array_ordered_avx2,
 * shmemi_array_ordered_avx512, shmemi_array_ordered_neon */
void PER_ISA(array_ordered)(enum elem_type type, struct tree_part *part, uint64_t start,
                            const void *x, const void *y, size_t count)
{
    tree_part_init(part, start);
    if (float_else_double(type))
        cover(TYPE_FLOAT, part, x, y, count);
    else
        cover(TYPE_DOUBLE, part, x, y, count);
}
