/* The elementwise tree over many sources. */
#include "kernel/plain.h"
#include "kernel/steps.h"
#include "kernel/variant.h"

enum {
    GROUP = 8, /* the sources that one pass reads; a power of two, so a subtree */
    STRIP_BYTES = 2048,
    LINE_VECTORS = LINE_BYTES / VECTOR_BYTES,
};

/* Folds 1 to GROUP sources. */
typedef void group_fn(void *dest, const void *const *sources, size_t n, size_t bytes);

TEMPLATE vec tree_of_two(step_fn *step, const void *const *sources, size_t n, size_t offset,
                         size_t bytes)
{
    vec left = vec_load_bytes(sources[0], offset, bytes);
    return n > 1 ? step(left, vec_load_bytes(sources[1], offset, bytes)) : left;
}

TEMPLATE vec tree_of_four(step_fn *step, const void *const *sources, size_t n, size_t offset,
                          size_t bytes)
{
    vec left = tree_of_two(step, sources, n, offset, bytes);
    return n > 2 ? step(left, tree_of_two(step, sources + 2, n - 2, offset, bytes)) : left;
}

TEMPLATE vec tree_of_eight(step_fn *step, const void *const *sources, size_t n, size_t offset,
                           size_t bytes)
{
    vec left = tree_of_four(step, sources, n, offset, bytes);
    return n > 4 ? step(left, tree_of_four(step, sources + 4, n - 4, offset, bytes)) : left;
}

/* Folds whole cache lines for a constant n, and returns how many bytes that was. */
TEMPLATE size_t fold_lines(step_fn *step, finish_fn *finish, void *dest, const void *const *sources,
                           size_t n, size_t bytes)
{
    /* A copy, which stores to dest cannot alias, stays in registers. */
    const void *from[GROUP];
    UNROLL
    for (size_t s = 0; s < n; s++)
        from[s] = sources[s];

    size_t at = 0;
    for (; at + LINE_BYTES <= bytes; at += LINE_BYTES) {
        vec line[LINE_VECTORS];
        UNROLL
        for (size_t v = 0; v < LINE_VECTORS; v++)
            line[v] = finish(tree_of_eight(step, from, n, at + v * VECTOR_BYTES, VECTOR_BYTES));
        UNROLL
        for (size_t v = 0; v < LINE_VECTORS; v++)
            vec_store(dest, at + v * VECTOR_BYTES, line[v]);
    }
    return at;
}

/* A tuned operation has loops of its own for more numbers of sources. */
TEMPLATE void fold_group(step_fn *step, finish_fn *finish, size_t size, bool tuned, void *dest,
                         const void *const *sources, size_t n, size_t bytes)
{
    size_t at = 0;
    if (bytes >= VECTOR_BYTES) {
        if (n == 2)
            at = fold_lines(step, finish, dest, sources, 2, bytes);
        else if (tuned && n == 3)
            at = fold_lines(step, finish, dest, sources, 3, bytes);
        else if (tuned && n == 4)
            at = fold_lines(step, finish, dest, sources, 4, bytes);
        else if (tuned && n == GROUP)
            at = fold_lines(step, finish, dest, sources, GROUP, bytes);
        for (; at + VECTOR_BYTES <= bytes; at += VECTOR_BYTES)
            vec_store(dest, at, finish(tree_of_eight(step, sources, n, at, VECTOR_BYTES)));
    }
    for (; at < bytes; at += size)
        vec_store_bytes(dest, at, size, finish(tree_of_eight(step, sources, n, at, size)));
}

#define DEFINE_FOLD(step, finish, size, tuned)                                              \
    static void fold_##step(void *dest, const void *const *sources, size_t n, size_t bytes) \
    {                                                                                       \
        fold_group(step, finish, size, tuned, dest, sources, n, bytes);                     \
    }

#define DEFINE_INTEGER_FOLDS(bits)                             \
    DEFINE_FOLD(add_##bits, unchanged, (bits) / 8, false)      \
    DEFINE_FOLD(multiply_##bits, unchanged, (bits) / 8, false) \
    DEFINE_FOLD(max_i##bits, unchanged, (bits) / 8, false)     \
    DEFINE_FOLD(max_u##bits, unchanged, (bits) / 8, false)     \
    DEFINE_FOLD(min_i##bits, unchanged, (bits) / 8, false)     \
    DEFINE_FOLD(min_u##bits, unchanged, (bits) / 8, false)

#define DEFINE_REAL_FOLDS(bits)                                         \
    DEFINE_FOLD(add_f##bits, canonical_f##bits, (bits) / 8, true)       \
    DEFINE_FOLD(multiply_f##bits, canonical_f##bits, (bits) / 8, false) \
    DEFINE_FOLD(max_f##bits, canonical_f##bits, (bits) / 8, false)      \
    DEFINE_FOLD(min_f##bits, canonical_f##bits, (bits) / 8, false)      \
    DEFINE_FOLD(multiply_complex_f##bits, canonical_f##bits, (bits) / 4, false)

DEFINE_FOLD(and_bits, unchanged, 1, false)
DEFINE_FOLD(or_bits, unchanged, 1, false)
DEFINE_FOLD(xor_bits, unchanged, 1, false)
DEFINE_INTEGER_FOLDS(8)
DEFINE_INTEGER_FOLDS(16)
DEFINE_INTEGER_FOLDS(32)
DEFINE_INTEGER_FOLDS(64)
DEFINE_REAL_FOLDS(32)
DEFINE_REAL_FOLDS(64)

/* clang-format off */
#define INTEGER_ROW(sign, bits)                                                     \
    {[OP_AND] = fold_and_bits, [OP_OR] = fold_or_bits, [OP_XOR] = fold_xor_bits,    \
     [OP_MAX] = fold_max_##sign##bits, [OP_MIN] = fold_min_##sign##bits,            \
     [OP_SUM] = fold_add_##bits, [OP_PROD] = fold_multiply_##bits}

/* The exact sum of one or two values is their IEEE sum. */
#define REAL_ROW(bits)                                                              \
    {[OP_MAX] = fold_max_f##bits, [OP_MIN] = fold_min_f##bits,                      \
     [OP_SUM] = fold_add_f##bits, [OP_EXACT_SUM] = fold_add_f##bits,                \
     [OP_PROD] = fold_multiply_f##bits}

#define COMPLEX_ROW(bits)                                                           \
    {[OP_SUM] = fold_add_f##bits, [OP_EXACT_SUM] = fold_add_f##bits,                \
     [OP_PROD] = fold_multiply_complex_f##bits}
/* clang-format on */

static const struct {
    size_t size;
    group_fn *by_op[OP_COUNT];
} folds[TYPE_COUNT] = {
    [TYPE_INT8] = {1, INTEGER_ROW(i, 8)},
    [TYPE_UINT8] = {1, INTEGER_ROW(u, 8)},
    [TYPE_INT16] = {2, INTEGER_ROW(i, 16)},
    [TYPE_UINT16] = {2, INTEGER_ROW(u, 16)},
    [TYPE_INT32] = {4, INTEGER_ROW(i, 32)},
    [TYPE_UINT32] = {4, INTEGER_ROW(u, 32)},
    [TYPE_INT64] = {8, INTEGER_ROW(i, 64)},
    [TYPE_UINT64] = {8, INTEGER_ROW(u, 64)},
    [TYPE_FLOAT] = {4, REAL_ROW(32)},
    [TYPE_DOUBLE] = {8, REAL_ROW(64)},
    [TYPE_COMPLEX_FLOAT] = {8, COMPLEX_ROW(32)},
    [TYPE_COMPLEX_DOUBLE] = {16, COMPLEX_ROW(64)},
};

/* Folds one strip of any number of sources, as a group of subtrees. */
static void fold_strip(group_fn *fold, void *dest, const void *const *sources, size_t n,
                       size_t offset, size_t bytes)
{
    _Alignas(LINE_BYTES) char partial[GROUP][STRIP_BYTES];
    const void *subtrees[GROUP];
    size_t width = 1, nsubtrees = 0;
    while (width * GROUP < n)
        width *= GROUP;

    for (size_t first = 0; first < n; first += width, nsubtrees++) {
        size_t members = n - first < width ? n - first : width;
        if (members == 1) {
            subtrees[nsubtrees] = (const char *)sources[first] + offset;
        } else {
            fold_strip(fold, partial[nsubtrees], sources + first, members, offset, bytes);
            subtrees[nsubtrees] = partial[nsubtrees];
        }
    }
    fold(dest, subtrees, nsubtrees, bytes);
}

/* Kept out of line so that the common case needs no stack frame. */
__attribute__((noinline)) static void fold_general(enum elem_type type, enum reduce_op op,
                                                   void *dest, const void *const *sources,
                                                   size_t nsources, size_t count)
{
    group_fn *fold = folds[type].by_op[op];
    size_t bytes = count * folds[type].size;

    if (!fold) {
        shmemi_fold_plain(type, op, dest, sources, nsources, count);
    } else if (op == OP_EXACT_SUM) {
        enum elem_type real = fold == fold_add_f32 ? TYPE_FLOAT : TYPE_DOUBLE;
        PER_ISA(fold_exact)(real, dest, sources, nsources, bytes / real_size(real));
    } else {
        for (size_t at = 0; at < bytes; at += STRIP_BYTES)
            fold_strip(fold, (char *)dest + at, sources, nsources, at,
                       bytes - at < STRIP_BYTES ? bytes - at : STRIP_BYTES);
    }
}

void PER_ISA(fold)(enum elem_type type, enum reduce_op op, void *dest, const void *const *sources,
                   size_t nsources, size_t count)
{
    group_fn *fold = folds[type].by_op[op];
    if (__builtin_expect(fold && nsources <= (op == OP_EXACT_SUM ? 2 : GROUP), 1))
        fold(dest, sources, nsources, count * folds[type].size);
    else
        fold_general(type, op, dest, sources, nsources, count);
}
