/* The elementwise tree over many sources. */
#include "kernel/plain.h"
#include "kernel/steps.h"
#include "kernel/variant.h"

enum {
    GROUP = 8, /* the sources that one pass reads; a power of two, so a subtree */
    STRIP_BYTES = 4096,
    LINE_VECTORS = LINE_BYTES / VECTOR_BYTES,
};

/* Folds 1 to GROUP sources. */
typedef void group_fn(void *dest, const void *const *sources, size_t n, size_t bytes);
/* The same for bytes [at, end). */
typedef void rest_fn(void *dest, const void *const *sources, size_t n, size_t end, size_t at);

struct operation {
    step_fn *step;
    finish_fn *finish;       /* for the result of a step */
    finish_fn *finish_alone; /* for a single source */
    size_t size;
    bool tuned; /* has loops of its own for more numbers of sources than two */
};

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

TEMPLATE vec result_at(struct operation op, const void *const *sources, size_t n, size_t offset,
                       size_t bytes)
{
    vec result = tree_of_eight(op.step, sources, n, offset, bytes);
    return n == 1 ? op.finish_alone(result) : op.finish(result);
}

/* Folds whole cache lines for a constant n, and returns how many bytes that was. */
TEMPLATE size_t fold_lines(struct operation op, void *dest, const void *const *sources, size_t n,
                           size_t bytes)
{
    /* A copy, which stores to dest cannot alias, stays in registers. */
    const void *from[GROUP];
    UNROLL
    for (size_t s = 0; s < n; s++)
        from[s] = sources[s];

    size_t end = bytes / LINE_BYTES * LINE_BYTES;
    for (size_t at = 0; at < end; at += LINE_BYTES) {
        vec line[LINE_VECTORS];
        UNROLL
        for (size_t v = 0; v < LINE_VECTORS; v++)
            line[v] = result_at(op, from, n, at + v * VECTOR_BYTES, VECTOR_BYTES);
        UNROLL
        for (size_t v = 0; v < LINE_VECTORS; v++)
            vec_store(dest, at + v * VECTOR_BYTES, line[v]);
    }
    return end;
}

TEMPLATE void fold_rest(struct operation op, void *dest, const void *const *sources, size_t n,
                        size_t end, size_t at)
{
    for (; at + VECTOR_BYTES <= end; at += VECTOR_BYTES)
        vec_store(dest, at, result_at(op, sources, n, at, VECTOR_BYTES));
    for (; at < end; at += op.size)
        vec_store_bytes(dest, at, op.size, result_at(op, sources, n, at, op.size));
}

TEMPLATE void fold_group(struct operation op, rest_fn *rest, void *dest, const void *const *sources,
                         size_t n, size_t bytes)
{
    size_t done = 0;
    if (n == 2)
        done = fold_lines(op, dest, sources, 2, bytes);
    else if (op.tuned && n == 3)
        done = fold_lines(op, dest, sources, 3, bytes);
    else if (op.tuned && n == 4)
        done = fold_lines(op, dest, sources, 4, bytes);
    else if (op.tuned && n == GROUP)
        done = fold_lines(op, dest, sources, GROUP, bytes);
    if (done < bytes)
        rest(dest, sources, n, bytes, done);
}

/* Short folds go straight to rest, which has no registers to save and no constants to set up. */
struct kernel {
    group_fn *group;
    rest_fn *rest;
};

/* clang-format off */
#define DEFINE_FOLD(step, ...)                                                                     \
    __attribute__((noinline))                                                                      \
    static void rest_##step(void *dest, const void *const *sources, size_t n, size_t end,          \
                            size_t at)                                                             \
    {                                                                                              \
        fold_rest((struct operation){step, __VA_ARGS__}, dest, sources, n, end, at);               \
    }                                                                                              \
    static void group_##step(void *dest, const void *const *sources, size_t n, size_t bytes)       \
    {                                                                                              \
        fold_group((struct operation){step, __VA_ARGS__}, rest_##step, dest, sources, n, bytes);   \
    }

#define KERNEL(step) {group_##step, rest_##step}

#define DEFINE_INTEGER_FOLD(step, bits) DEFINE_FOLD(step, unchanged, unchanged, (bits) / 8, false)

#define DEFINE_INTEGER_FOLDS(bits)                                                                 \
    DEFINE_INTEGER_FOLD(add_##bits, bits)                                                          \
    DEFINE_INTEGER_FOLD(multiply_##bits, bits)                                                     \
    DEFINE_INTEGER_FOLD(max_i##bits, bits)                                                         \
    DEFINE_INTEGER_FOLD(max_u##bits, bits)                                                         \
    DEFINE_INTEGER_FOLD(min_i##bits, bits)                                                         \
    DEFINE_INTEGER_FOLD(min_u##bits, bits)

#define DEFINE_REAL_FOLDS(bits)                                                                    \
    DEFINE_FOLD(add_f##bits, canonical_f##bits, canonical_f##bits, (bits) / 8, true)               \
    DEFINE_FOLD(multiply_f##bits, canonical_f##bits, canonical_f##bits, (bits) / 8, false)         \
    DEFINE_FOLD(max_f##bits, unchanged, canonical_f##bits, (bits) / 8, false)                      \
    DEFINE_FOLD(min_f##bits, unchanged, canonical_f##bits, (bits) / 8, false)                      \
    DEFINE_FOLD(multiply_complex_f##bits, canonical_f##bits, canonical_f##bits, (bits) / 4, false)

DEFINE_INTEGER_FOLD(and_bits, 8)
DEFINE_INTEGER_FOLD(or_bits, 8)
DEFINE_INTEGER_FOLD(xor_bits, 8)
DEFINE_INTEGER_FOLDS(8)
DEFINE_INTEGER_FOLDS(16)
DEFINE_INTEGER_FOLDS(32)
DEFINE_INTEGER_FOLDS(64)
DEFINE_REAL_FOLDS(32)
DEFINE_REAL_FOLDS(64)

#define INTEGER_ROW(sign, bits)                                                                    \
    {[OP_AND] = KERNEL(and_bits), [OP_OR] = KERNEL(or_bits), [OP_XOR] = KERNEL(xor_bits),          \
     [OP_MAX] = KERNEL(max_##sign##bits), [OP_MIN] = KERNEL(min_##sign##bits),                     \
     [OP_SUM] = KERNEL(add_##bits), [OP_PROD] = KERNEL(multiply_##bits)}

/* The exact sum of one or two values is their IEEE sum. */
#define REAL_ROW(bits)                                                                             \
    {[OP_MAX] = KERNEL(max_f##bits), [OP_MIN] = KERNEL(min_f##bits),                               \
     [OP_SUM] = KERNEL(add_f##bits), [OP_EXACT_SUM] = KERNEL(add_f##bits),                         \
     [OP_PROD] = KERNEL(multiply_f##bits)}

#define COMPLEX_ROW(bits)                                                                          \
    {[OP_SUM] = KERNEL(add_f##bits), [OP_PROD] = KERNEL(multiply_complex_f##bits)}
/* clang-format on */

static const struct kernel kernels[TYPE_COUNT][OP_COUNT] = {
    [TYPE_INT8] = INTEGER_ROW(i, 8),
    [TYPE_UINT8] = INTEGER_ROW(u, 8),
    [TYPE_INT16] = INTEGER_ROW(i, 16),
    [TYPE_UINT16] = INTEGER_ROW(u, 16),
    [TYPE_INT32] = INTEGER_ROW(i, 32),
    [TYPE_UINT32] = INTEGER_ROW(u, 32),
    [TYPE_INT64] = INTEGER_ROW(i, 64),
    [TYPE_UINT64] = INTEGER_ROW(u, 64),
    [TYPE_FLOAT] = REAL_ROW(32),
    [TYPE_DOUBLE] = REAL_ROW(64),
    [TYPE_COMPLEX_FLOAT] = COMPLEX_ROW(32),
    [TYPE_COMPLEX_DOUBLE] = COMPLEX_ROW(64),
};

/* The extra line spreads rows over the cache's sets. */
typedef char strip_row[STRIP_BYTES + LINE_BYTES];

/* dest = lefts[0] + (lefts[1] + ... (the tree over a group)), for whole lines. */
TEMPLATE void add_group_to(step_fn *add, finish_fn *finish, char *dest, strip_row *lefts,
                           size_t nlefts, const void *const *sources, size_t offset, size_t bytes)
{
    const void *from[GROUP];
    UNROLL
    for (size_t s = 0; s < GROUP; s++)
        from[s] = (const char *)sources[s] + offset;

    for (size_t at = 0; at < bytes; at += LINE_BYTES) {
        vec line[LINE_VECTORS];
        UNROLL
        for (size_t v = 0; v < LINE_VECTORS; v++)
            line[v] = tree_of_eight(add, from, GROUP, at + v * VECTOR_BYTES, VECTOR_BYTES);
        for (size_t left = nlefts; left-- > 0;) {
            UNROLL
            for (size_t v = 0; v < LINE_VECTORS; v++)
                line[v] = add(vec_load(lefts[left], at + v * VECTOR_BYTES), line[v]);
        }
        UNROLL
        for (size_t v = 0; v < LINE_VECTORS; v++)
            vec_store(dest, at + v * VECTOR_BYTES, finish(line[v]));
    }
}

/* The sum of up to GROUP whole groups. Each pass also takes in the waiting subtrees that it
 * completes, which saves a last pass over them all. */
static void add_groups(enum elem_type real, char *dest, strip_row *waiting,
                       const void *const *sources, size_t ngroups, size_t offset, size_t bytes)
{
    bool floats = float_else_double(real);
    for (size_t g = 0, nwaiting = 0; g < ngroups; g++, nwaiting++, sources += GROUP) {
        bool last = g + 1 == ngroups;
        size_t nlefts = last ? nwaiting : (size_t)__builtin_ctzl(g + 1);
        nwaiting -= nlefts;
        strip_row *lefts = waiting + nwaiting;
        char *to = last ? dest : *lefts;
        if (floats)
            add_group_to(add_f32, canonical_f32, to, lefts, nlefts, sources, offset, bytes);
        else
            add_group_to(add_f64, canonical_f64, to, lefts, nlefts, sources, offset, bytes);
    }
}

/* Folds one strip of any number of sources, as a group of subtrees. */
static void fold_strip(enum elem_type type, enum reduce_op op, void *dest,
                       const void *const *sources, size_t n, size_t offset, size_t bytes)
{
    _Alignas(LINE_BYTES) strip_row partial[GROUP];
    if (op == OP_SUM && is_floating(type) && n % GROUP == 0 && n <= GROUP * GROUP &&
        bytes % LINE_BYTES == 0) {
        add_groups(elem_real_type(type), dest, partial, sources, n / GROUP, offset, bytes);
        return;
    }

    const void *subtrees[GROUP];
    size_t width = 1, nsubtrees = 0;
    while (width * GROUP < n)
        width *= GROUP;

    for (size_t first = 0; first < n; first += width, nsubtrees++) {
        size_t members = n - first < width ? n - first : width;
        if (members == 1) {
            subtrees[nsubtrees] = (const char *)sources[first] + offset;
        } else {
            fold_strip(type, op, partial[nsubtrees], sources + first, members, offset, bytes);
            subtrees[nsubtrees] = partial[nsubtrees];
        }
    }
    kernels[type][op].group(dest, subtrees, nsubtrees, bytes);
}

/* Kept out of line so that the common case needs no stack frame. */
__attribute__((noinline)) static void fold_general(enum elem_type type, enum reduce_op op,
                                                   void *dest, const void *const *sources,
                                                   size_t nsources, size_t count)
{
    size_t bytes = count * elem_size(type);

    if (type == TYPE_ESTIMATE) {
        PER_ISA(fold_estimates)(dest, sources, nsources, count);
    } else if (type == TYPE_BUNDLE) {
        PER_ISA(fold_bundles)(dest, sources, nsources, count);
    } else if (!kernels[type][op].group) {
        shmemi_fold_plain(type, op, dest, sources, nsources, count);
    } else if (op == OP_EXACT_SUM) {
        PER_ISA(fold_exact)(type, dest, sources, nsources, count);
    } else {
        for (size_t at = 0; at < bytes; at += STRIP_BYTES)
            fold_strip(type, op, (char *)dest + at, sources, nsources, at,
                       bytes - at < STRIP_BYTES ? bytes - at : STRIP_BYTES);
    }
}

/* shmemi_fold_sse2, shmemi_fold_avx2, shmemi_fold_avx512, shmemi_fold_neon */
void PER_ISA(fold)(enum elem_type type, enum reduce_op op, void *dest, const void *const *sources,
                   size_t nsources, size_t count)
{
    const struct kernel *kernel = &kernels[type][op];
    size_t bytes = count * elem_size(type);
    if (__builtin_expect(!kernel->rest || nsources > (op == OP_EXACT_SUM ? 2 : GROUP), 0))
        fold_general(type, op, dest, sources, nsources, count);
    else if (bytes < LINE_BYTES)
        kernel->rest(dest, sources, nsources, bytes, 0);
    else
        kernel->group(dest, sources, nsources, bytes);
}
