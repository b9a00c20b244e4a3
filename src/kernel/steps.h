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

/* Maximum and minimum use integer instructions, which no control affects and which cannot trap.
 * The bits of two numbers compare as the numbers do, or the other way if both are negative. A NaN
 * on either side gives all ones, which is a NaN. */

TEMPLATE vec nan_mask_f32(vec x)
{
    return (vec)(((vec_i32)x & INT32_MAX) > (int32_t)FLOAT_INFINITY);
}

TEMPLATE vec nan_mask_f64(vec x)
{
    return (vec)(((vec_i64)x & INT64_MAX) > (int64_t)DOUBLE_INFINITY);
}

TEMPLATE vec above_f32(vec a, vec b)
{
    return (vec)((((vec_i32)a > (vec_i32)b) ^ (vec_i32)(a & b)) < 0);
}

TEMPLATE vec above_f64(vec a, vec b)
{
    return (vec)((((vec_i64)a > (vec_i64)b) ^ (vec_i64)(a & b)) < 0);
}

static inline vec max_f32(vec a, vec b)
{
    return vec_select(above_f32(a, b), a, b) | nan_mask_f32(a) | nan_mask_f32(b);
}

static inline vec min_f32(vec a, vec b)
{
    return vec_select(above_f32(a, b), b, a) | nan_mask_f32(a) | nan_mask_f32(b);
}

static inline vec max_f64(vec a, vec b)
{
    return vec_select(above_f64(a, b), a, b) | nan_mask_f64(a) | nan_mask_f64(b);
}

static inline vec min_f64(vec a, vec b)
{
    return vec_select(above_f64(a, b), b, a) | nan_mask_f64(a) | nan_mask_f64(b);
}

static inline vec unchanged(vec result)
{
    return result;
}

static inline vec canonical_f32(vec result)
{
    return vec_select(nan_mask_f32(result), (vec)((vec_u32){0} + FLOAT_NAN), result);
}

static inline vec canonical_f64(vec result)
{
    return vec_select(nan_mask_f64(result), (vec){0} + DOUBLE_NAN, result);
}

#endif
