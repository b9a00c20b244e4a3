/* The steps of arith/scalar.h, on whole vectors. */
#ifndef KERNEL_STEPS_H
#define KERNEL_STEPS_H

#include "kernel/vector.h"

typedef vec step_fn(vec a, vec b);
typedef vec finish_fn(vec result);

#define OPERATOR_STEP(name, lanes, op)      \
    static inline vec name(vec a, vec b)    \
    {                                       \
        return (vec)((lanes)a op(lanes) b); \
    }

#define CHOOSING_STEP(name, lanes, op)                        \
    static inline vec name(vec a, vec b)                      \
    {                                                         \
        return vec_select((vec)((lanes)a op(lanes) b), a, b); \
    }

OPERATOR_STEP(and_bits, vec, &)
OPERATOR_STEP(or_bits, vec, |)
OPERATOR_STEP(xor_bits, vec, ^)
OPERATOR_STEP(add_8, vec_u8, +)
OPERATOR_STEP(add_16, vec_u16, +)
OPERATOR_STEP(add_32, vec_u32, +)
OPERATOR_STEP(add_64, vec_u64, +)
OPERATOR_STEP(add_f32, vec_f32, +)
OPERATOR_STEP(add_f64, vec_f64, +)
OPERATOR_STEP(multiply_8, vec_u8, *)
OPERATOR_STEP(multiply_16, vec_u16, *)
OPERATOR_STEP(multiply_32, vec_u32, *)
OPERATOR_STEP(multiply_64, vec_u64, *)
OPERATOR_STEP(multiply_f32, vec_f32, *)
OPERATOR_STEP(multiply_f64, vec_f64, *)

CHOOSING_STEP(max_i8, vec_i8, >)
CHOOSING_STEP(max_u8, vec_u8, >)
CHOOSING_STEP(max_i16, vec_i16, >)
CHOOSING_STEP(max_u16, vec_u16, >)
CHOOSING_STEP(max_i32, vec_i32, >)
CHOOSING_STEP(max_u32, vec_u32, >)
CHOOSING_STEP(max_i64, vec_i64, >)
CHOOSING_STEP(max_u64, vec_u64, >)
CHOOSING_STEP(min_i8, vec_i8, <)
CHOOSING_STEP(min_u8, vec_u8, <)
CHOOSING_STEP(min_i16, vec_i16, <)
CHOOSING_STEP(min_u16, vec_u16, <)
CHOOSING_STEP(min_i32, vec_i32, <)
CHOOSING_STEP(min_u32, vec_u32, <)
CHOOSING_STEP(min_i64, vec_i64, <)
CHOOSING_STEP(min_u64, vec_u64, <)

/* For TYPE_FLOAT or TYPE_DOUBLE. */
TEMPLATE vec add_reals(enum elem_type type, vec a, vec b)
{
    return float_else_double(type) ? add_f32(a, b) : add_f64(a, b);
}

TEMPLATE vec multiply_reals(enum elem_type type, vec a, vec b)
{
    return float_else_double(type) ? multiply_f32(a, b) : multiply_f64(a, b);
}

/* Lanes 2i and 2i + 1 hold a real and an imaginary part. */
#define PART_OF_PAIR(i, part) ((i) / 2 * 2 + (part))
#define OTHER_OF_PAIR(i, unused) ((i) ^ 1)
#define IF_REAL_PART(i, value) ((i) % 2 == 0 ? (value) : 0)

static inline vec multiply_complex_f32(vec a, vec b)
{
    vec_f32 x = (vec_f32)a, y = (vec_f32)b;
    vec_f32 ac_ad = SHUFFLE_F32(x, x, PART_OF_PAIR, 0) * y;
    vec_f32 bd_bc = SHUFFLE_F32(x, x, PART_OF_PAIR, 1) * SHUFFLE_F32(y, y, OTHER_OF_PAIR, 0);
    return add_f32((vec)ac_ad, (vec)bd_bc ^ (vec)(vec_u32){EACH_F32(IF_REAL_PART, FLOAT_SIGN)});
}

static inline vec multiply_complex_f64(vec a, vec b)
{
    vec_f64 x = (vec_f64)a, y = (vec_f64)b;
    vec_f64 ac_ad = SHUFFLE_F64(x, x, PART_OF_PAIR, 0) * y;
    vec_f64 bd_bc = SHUFFLE_F64(x, x, PART_OF_PAIR, 1) * SHUFFLE_F64(y, y, OTHER_OF_PAIR, 0);
    return add_f64((vec)ac_ad, (vec)bd_bc ^ (vec){EACH_F64(IF_REAL_PART, DOUBLE_SIGN)});
}

/* The rest uses integer instructions, which no control affects and which cannot trap. Conditions
 * are held in the sign bits of lanes. */

TEMPLATE vec is_nan_f32(vec x)
{
    return (vec)(FLOAT_INFINITY - ((vec_u32)x & ~FLOAT_SIGN));
}

TEMPLATE vec is_nan_f64(vec x)
{
    return DOUBLE_INFINITY - (x & ~DOUBLE_SIGN);
}

TEMPLATE vec nan_where_f32(vec condition, vec x)
{
    return select_by_sign_32(condition, (vec)((vec_u32){0} + FLOAT_NAN), x);
}

TEMPLATE vec nan_where_f64(vec condition, vec x)
{
    return select_by_sign_64(condition, (vec){0} + DOUBLE_NAN, x);
}

/* The bits of two numbers compare as the numbers do, or the other way if both are negative. */
TEMPLATE vec is_above_f32(vec a, vec b)
{
    return (vec)((vec_i32)a > (vec_i32)b) ^ (a & b);
}

TEMPLATE vec is_above_f64(vec a, vec b)
{
#if HAVE_COMPARE_64
    return (vec)((vec_i64)a > (vec_i64)b) ^ (a & b);
#else
    return vec_select(a ^ b, b, (b - a) ^ a);
#endif
}

/* These four give canonical NaNs. */

static inline vec max_f32(vec a, vec b)
{
    return nan_where_f32(is_nan_f32(a) | is_nan_f32(b),
                         select_by_sign_32(is_above_f32(a, b), a, b));
}

static inline vec min_f32(vec a, vec b)
{
    return nan_where_f32(is_nan_f32(a) | is_nan_f32(b),
                         select_by_sign_32(is_above_f32(a, b), b, a));
}

static inline vec max_f64(vec a, vec b)
{
    return nan_where_f64(is_nan_f64(a) | is_nan_f64(b),
                         select_by_sign_64(is_above_f64(a, b), a, b));
}

static inline vec min_f64(vec a, vec b)
{
    return nan_where_f64(is_nan_f64(a) | is_nan_f64(b),
                         select_by_sign_64(is_above_f64(a, b), b, a));
}

static inline vec canonical_f32(vec result)
{
    return nan_where_f32(is_nan_f32(result), result);
}

static inline vec canonical_f64(vec result)
{
    return nan_where_f64(is_nan_f64(result), result);
}

TEMPLATE vec canonical_reals(enum elem_type type, vec result)
{
    return float_else_double(type) ? canonical_f32(result) : canonical_f64(result);
}

/* Lane i is what step makes of all the 64-bit lanes of vectors[i], in no particular order. count is
 * F64_LANES, or 1 for every lane to get the same. */
TEMPLATE vec across_lanes(step_fn *step, const vec *vectors, size_t count)
{
    vec level[F64_LANES];
    level[0] = vectors[0];
    if (count == 1) {
        UNROLL
        for (size_t n = F64_LANES / 2; n > 0; n /= 2)
            level[0] = step(even_lanes(level[0], level[0]), odd_lanes(level[0], level[0]));
        return level[0];
    }
    UNROLL
    for (size_t i = 1; i < F64_LANES; i++)
        level[i] = vectors[i];
    UNROLL
    for (size_t n = F64_LANES / 2; n > 0; n /= 2) {
        UNROLL
        for (size_t i = 0; i < n; i++)
            level[i] = step(even_lanes(level[2 * i], level[2 * i + 1]),
                            odd_lanes(level[2 * i], level[2 * i + 1]));
    }
    return level[0];
}

/* Stores the one float or double that step makes of all the lanes, in no particular order. */
TEMPLATE void store_across_lanes(enum elem_type type, step_fn *step, void *result, vec lanes)
{
    vec total = across_lanes(step, &lanes, 1);
    if (float_else_double(type))
        total = step(total, total >> 32 | total << 32);
    vec_store_bytes(result, 0, elem_size(type), canonical_reals(type, total));
}

static inline vec unchanged(vec result)
{
    return result;
}

#endif
