/* Reductions of one array in whatever order is quickest. */
#include <math.h>

#include "kernel/terms.h"
#include "kernel/variant.h"

enum {
    CHAINS = 8, /* enough independent sums to hide the latency of an addition */
    BEYOND_CACHE = 512 << 10,
};

TEMPLATE vec term_at(enum elem_type type, const void *x, const void *y, size_t offset)
{
    vec value = vec_load_in_order(x, offset);
    return y ? multiply_reals(type, value, vec_load(y, offset)) : value;
}

TEMPLATE void advance(enum elem_type type, step_fn *step, vec chains[CHAINS], const void *x,
                      const void *y)
{
    UNROLL
    for (size_t c = 0; c < CHAINS; c++)
        chains[c] = step(chains[c], term_at(type, x, y, c * VECTOR_BYTES));
}

TEMPLATE void reduce(enum elem_type type, step_fn *step, double identity, void *result,
                     const void *x, const void *y, size_t count)
{
    const size_t size = elem_size(type), bytes = count * size, rest = bytes % VECTOR_BYTES;
    const vec identities =
        float_else_double(type) ? (vec)splat_f32((float)identity) : (vec)splat_f64(identity);
    vec total = rest ? vec_load_part(x, bytes - rest, rest, identities) : identities;
    if (y && rest) /* -0 times +0 is the identity again */
        total = multiply_reals(type, total, vec_load_part(y, bytes - rest, rest, (vec){0}));

    size_t at = 0;
    if (bytes >= CHAINS * VECTOR_BYTES) {
        vec chains[CHAINS];
        UNROLL
        for (size_t c = 0; c < CHAINS; c++)
            chains[c] = identities;
        /* A dot product has two streams, which keep memory busy enough. */
        const struct terms values = {x, NULL, bytes, bytes};
        size_t prefetched = y || bytes < BEYOND_CACHE ? 0 : prefetch_end(values, sizeof chains);
        for (; at < prefetched; at += sizeof chains) {
            prefetch_terms(values, at, sizeof chains);
            advance(type, step, chains, values.x + at, NULL);
        }
        for (; at + sizeof chains <= bytes; at += sizeof chains)
            advance(type, step, chains, (const char *)x + at, y ? (const char *)y + at : NULL);
        UNROLL
        for (size_t c = 0; c < CHAINS / 2; c++)
            total = step(total, step(chains[c], chains[c + CHAINS / 2]));
    }
    for (; at < bytes - rest; at += VECTOR_BYTES)
        total = step(total, term_at(type, x, y, at));

    store_across_lanes(type, step, result, total);
}

TEMPLATE void reduce_by_op(enum elem_type type, enum reduce_op op, void *result, const void *x,
                           const void *y, size_t count)
{
    bool is_float = float_else_double(type);
    if (op == OP_MAX)
        reduce(type, is_float ? max_f32 : max_f64, -INFINITY, result, x, NULL, count);
    else if (op == OP_MIN)
        reduce(type, is_float ? min_f32 : min_f64, INFINITY, result, x, NULL, count);
    else if (count == 0)
        memset(result, 0, elem_size(type));
    else if (y)
        reduce(type, is_float ? add_f32 : add_f64, -0.0, result, x, y, count);
    else
        reduce(type, is_float ? add_f32 : add_f64, -0.0, result, x, NULL, count);
}

/* shmemi_array_fast_sse2, shmemi_array_fast_avx2,
 * shmemi_array_fast_avx512, shmemi_array_fast_neon */
void PER_ISA(array_fast)(enum elem_type type, enum reduce_op op, void *result, const void *x,
                         const void *y, size_t count)
{
    if (float_else_double(type))
        reduce_by_op(TYPE_FLOAT, op, result, x, y, count);
    else
        reduce_by_op(TYPE_DOUBLE, op, result, x, y, count);
}

/* shmemi_first_bad_key_sse2, shmemi_first_bad_key_avx2,
 * shmemi_first_bad_key_avx512, shmemi_first_bad_key_neon */
size_t PER_ISA(first_bad_key)(const int32_t *keys, size_t count, size_t nkeys)
{
    if (nkeys == 0)
        return 0;
    /* A key is bad if it, or its distance below the last good one, is negative. */
    uint32_t last = nkeys > INT32_MAX ? INT32_MAX : (uint32_t)nkeys - 1;
    size_t block = (size_t)CHAINS * F32_LANES, i = 0;
    for (; i + block <= count; i += block) {
        vec_u32 signs = {0};
        UNROLL
        for (size_t c = 0; c < CHAINS; c++) {
            vec_u32 key = (vec_u32)vec_load(keys + i, c * VECTOR_BYTES);
            signs |= key | (last - key);
        }
        if (vec_any((vec)((vec_i32)signs < 0)))
            break;
    }
    while (i < count && (uint32_t)keys[i] <= last)
        i++;
    return i;
}
