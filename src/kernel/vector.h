/* Vectors of VECTOR_BYTES, in the compiler's own notation. This is the only file that uses
 * intrinsics, and only for the few operations that the notation cannot express. */
#ifndef KERNEL_VECTOR_H
#define KERNEL_VECTOR_H

#include "arith/elements.h"
#include "arith/scalar.h"

#ifdef __x86_64__
#include <immintrin.h>
#else
#include <arm_neon.h>
#endif

/* For a function that is written once and specialised by its constant arguments. */
#define TEMPLATE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 16")

enum {
    LINE_BYTES = 64,
    F32_LANES = VECTOR_BYTES / 4,
    F64_LANES = VECTOR_BYTES / 8,
};

#define VECTOR_OF(type) type __attribute__((vector_size(VECTOR_BYTES)))
typedef VECTOR_OF(int8_t) vec_i8;
typedef VECTOR_OF(uint8_t) vec_u8;
typedef VECTOR_OF(int16_t) vec_i16;
typedef VECTOR_OF(uint16_t) vec_u16;
typedef VECTOR_OF(int32_t) vec_i32;
typedef VECTOR_OF(uint32_t) vec_u32;
typedef VECTOR_OF(int64_t) vec_i64;
typedef VECTOR_OF(uint64_t) vec_u64;
typedef VECTOR_OF(float) vec_f32;
typedef VECTOR_OF(double) vec_f64;
typedef float half_f32 __attribute__((vector_size(VECTOR_BYTES / 2)));

/* Lanes of any type. As a mask, each lane is all ones or all zeros. */
typedef vec_u64 vec;

/* {f(0, arg), f(1, arg), ...} for each lane. */
#define EACH_2(f, arg, i) f(i, arg), f((i) + 1, arg)
#define EACH_4(f, arg, i) EACH_2(f, arg, i), EACH_2(f, arg, (i) + 2)
#define EACH_8(f, arg, i) EACH_4(f, arg, i), EACH_4(f, arg, (i) + 4)
#define EACH_16(f, arg, i) EACH_8(f, arg, i), EACH_8(f, arg, (i) + 8)
#if VECTOR_BYTES == 16
#define EACH_F32(f, arg) EACH_4(f, arg, 0)
#define EACH_F64(f, arg) EACH_2(f, arg, 0)
#elif VECTOR_BYTES == 32
#define EACH_F32(f, arg) EACH_8(f, arg, 0)
#define EACH_F64(f, arg) EACH_4(f, arg, 0)
#else
#define EACH_F32(f, arg) EACH_16(f, arg, 0)
#define EACH_F64(f, arg) EACH_8(f, arg, 0)
#endif

/* Lane i of the result is lane index(i, arg) of a followed by b. */
#ifdef __clang__
#define SHUFFLE_F32(a, b, index, arg) __builtin_shufflevector(a, b, EACH_F32(index, arg))
#define SHUFFLE_F64(a, b, index, arg) __builtin_shufflevector(a, b, EACH_F64(index, arg))
#else
#define SHUFFLE_F32(a, b, index, arg) __builtin_shuffle(a, b, (vec_i32){EACH_F32(index, arg)})
#define SHUFFLE_F64(a, b, index, arg) __builtin_shuffle(a, b, (vec_i64){EACH_F64(index, arg)})
#endif

#if defined(__aarch64__)
#define HAVE_FMA 1
#define HAVE_COMPARE_64 1
#define NATIVE_MAX_I16(a, b) vmaxq_s16((int16x8_t)(a), (int16x8_t)(b))
#define NATIVE_MIN_I16(a, b) vminq_s16((int16x8_t)(a), (int16x8_t)(b))
#define NATIVE_SIGNS_32(a) vmaxvq_u32((uint32x4_t)((vec_u32)(a) >> 31))
#define NATIVE_SIGNS_64(a) vmaxvq_u32((uint32x4_t)((a) >> 63))
#define NATIVE_WIDEN(a) vcvt_f64_f32((float32x2_t)(a))
#define NATIVE_FMA(a, b, c) vfmaq_f64(c, a, b)
#elif VECTOR_BYTES == 16
#define HAVE_FMA 0
#define HAVE_COMPARE_64 0
#define NATIVE_MAX_I16(a, b) _mm_max_epi16((__m128i)(a), (__m128i)(b))
#define NATIVE_MIN_I16(a, b) _mm_min_epi16((__m128i)(a), (__m128i)(b))
#define NATIVE_SIGNS_32(a) _mm_movemask_ps((__m128)(a))
#define NATIVE_SIGNS_64(a) _mm_movemask_pd((__m128d)(a))
#define NATIVE_WIDEN(a) _mm_cvtps_pd((__m128)_mm_set_epi64x(0, (long long)(a)))
#elif VECTOR_BYTES == 32
#define HAVE_FMA 1
#define HAVE_COMPARE_64 1
#define NATIVE_MAX_I16(a, b) _mm256_max_epi16((__m256i)(a), (__m256i)(b))
#define NATIVE_MIN_I16(a, b) _mm256_min_epi16((__m256i)(a), (__m256i)(b))
#define NATIVE_SIGNS_32(a) _mm256_movemask_ps((__m256)(a))
#define NATIVE_SIGNS_64(a) _mm256_movemask_pd((__m256d)(a))
#define NATIVE_BLEND_32(s, a, b) _mm256_blendv_ps((__m256)(b), (__m256)(a), (__m256)(s))
#define NATIVE_BLEND_64(s, a, b) _mm256_blendv_pd((__m256d)(b), (__m256d)(a), (__m256d)(s))
#define NATIVE_WIDEN(a) _mm256_cvtps_pd(a)
#define NATIVE_FMA(a, b, c) _mm256_fmadd_pd(a, b, c)
#define NATIVE_REGISTER "+x"
#define NATIVE_EXTEND_8(bits, a) _mm256_cvtepu8_epi##bits(a)
#define NATIVE_EXTEND_32(from) _mm256_cvtepu32_epi64(_mm_loadu_si128(from))
#define NATIVE_LOAD_PART(from, bytes, fill)                                        \
    ((vec)_mm256_maskload_ps((const float *)(from), (__m256i)first_bytes(bytes)) | \
     ((fill) & ~first_bytes(bytes)))
#define NATIVE_STORE_PART(to, bytes, a) \
    _mm256_maskstore_ps((float *)(to), (__m256i)first_bytes(bytes), (__m256)(a))
#else
#define HAVE_FMA 1
#define HAVE_COMPARE_64 1
#define NATIVE_MAX_I16(a, b) _mm512_max_epi16((__m512i)(a), (__m512i)(b))
#define NATIVE_MIN_I16(a, b) _mm512_min_epi16((__m512i)(a), (__m512i)(b))
#define NATIVE_SIGNS_32(a) _mm512_movepi32_mask((__m512i)(a))
#define NATIVE_SIGNS_64(a) _mm512_movepi64_mask((__m512i)(a))
#define NATIVE_WIDEN(a) _mm512_cvtps_pd(a)
#define NATIVE_FMA(a, b, c) _mm512_fmadd_pd(a, b, c)
#ifdef __AVX512F__ /* tests also build this for AVX2 */
#define NATIVE_REGISTER "+v"
#define NATIVE_EXTEND_8(bits, a) _mm512_cvtepu8_epi##bits(a)
#define NATIVE_EXTEND_32(from) _mm512_cvtepu32_epi64(_mm256_loadu_si256(from))
#endif
#define NATIVE_LOAD_PART(from, bytes, fill) \
    _mm512_mask_loadu_epi32((__m512i)(fill), (__mmask16)((1U << (bytes) / 4) - 1), from)
#define NATIVE_STORE_PART(to, bytes, a) \
    _mm512_mask_storeu_epi32(to, (__mmask16)((1U << (bytes) / 4) - 1), (__m512i)(a))
#endif

#define LANE_OFFSET(i, size) ((i) * (size))

/* A mask of the first bytes, which are a multiple of 4. */
TEMPLATE vec first_bytes(size_t bytes)
{
    return (vec)((vec_i32){EACH_F32(LANE_OFFSET, 4)} < (int32_t)bytes);
}

TEMPLATE bool vec_any(vec mask)
{
    return NATIVE_SIGNS_32(mask) != 0;
}

TEMPLATE vec vec_select(vec mask, vec a, vec b)
{
    return (mask & a) | (~mask & b);
}

/* a in the lanes where signs is negative, and b in the others. */
TEMPLATE vec select_by_sign_32(vec signs, vec a, vec b)
{
#ifdef NATIVE_BLEND_32
    return (vec)NATIVE_BLEND_32(signs, a, b);
#else
    return vec_select((vec)((vec_i32)signs >> 31), a, b);
#endif
}

TEMPLATE vec select_by_sign_64(vec signs, vec a, vec b)
{
#ifdef NATIVE_BLEND_64
    return (vec)NATIVE_BLEND_64(signs, a, b);
#else
    return vec_select((vec)((vec_i64)signs >> 63), a, b);
#endif
}

#define SAME_IN_LANE(i, value) (value)

TEMPLATE vec_f64 splat_f64(double value)
{
    return (vec_f64){EACH_F64(SAME_IN_LANE, value)};
}

TEMPLATE vec_f32 splat_f32(float value)
{
    return (vec_f32){EACH_F32(SAME_IN_LANE, value)};
}

TEMPLATE vec_f64 abs_f64(vec_f64 x)
{
    return (vec_f64)((vec)x & ~DOUBLE_SIGN);
}

/* sum + x * y, where the product is exactly a double. */
TEMPLATE vec_f64 add_exact_product(vec_f64 sum, vec_f64 x, vec_f64 y)
{
#if HAVE_FMA
    return (vec_f64)NATIVE_FMA(x, y, sum);
#else
    return sum + x * y;
#endif
}

/* a + b and a - b, with the same bits but for a NaN's payload. AMD's cores have adders apart from
 * their multipliers, which a loop of additions would leave idle. These have a longer latency. */
TEMPLATE vec_f64 add_on_multiplier(vec_f64 a, vec_f64 b)
{
#ifdef __x86_64__
    return add_exact_product(a, b, splat_f64(1));
#else
    return a + b;
#endif
}

TEMPLATE vec_f64 subtract_on_multiplier(vec_f64 a, vec_f64 b)
{
#ifdef __x86_64__
    return add_exact_product(a, b, splat_f64(-1));
#else
    return a - b;
#endif
}

#define EVERY_OTHER(i, first) (2 * (i) + (first))
#define FROM_EACH_IN_TURN(i, half) ((half)*F64_LANES / 2 + (i) / 2 + (i) % 2 * F64_LANES)

/* Of the 64-bit lanes of a and then b, numbers 0, 2, 4... and numbers 1, 3, 5... */
TEMPLATE vec even_lanes(vec a, vec b)
{
    return SHUFFLE_F64(a, b, EVERY_OTHER, 0);
}

TEMPLATE vec odd_lanes(vec a, vec b)
{
    return SHUFFLE_F64(a, b, EVERY_OTHER, 1);
}

/* The reverse: the two halves of evens[0], odds[0], evens[1], odds[1]... */
TEMPLATE vec zip_first(vec evens, vec odds)
{
    return SHUFFLE_F64(evens, odds, FROM_EACH_IN_TURN, 0);
}

TEMPLATE vec zip_second(vec evens, vec odds)
{
    return SHUFFLE_F64(evens, odds, FROM_EACH_IN_TURN, 1);
}

/* Loads a whole vector, or 1, 2, 4, 8 or 16 bytes and zeros. */
TEMPLATE vec vec_load_bytes(const void *array, size_t offset, size_t bytes)
{
    const char *from = (const char *)array + offset;
    if (bytes == VECTOR_BYTES) {
        vec whole;
        memcpy(&whole, from, sizeof whole);
        return whole;
    }
    uint64_t first = 0, second = 0;
    memcpy(&first, from, bytes < 8 ? bytes : 8);
    if (bytes == 16)
        memcpy(&second, from + 8, 8);
    return (vec){first, second};
}

TEMPLATE void vec_store_bytes(void *array, size_t offset, size_t bytes, vec value)
{
    char *to = (char *)array + offset;
    if (bytes == VECTOR_BYTES) {
        memcpy(to, &value, sizeof value);
        return;
    }
    uint64_t first = value[0], second = value[1];
    memcpy(to, &first, bytes < 8 ? bytes : 8);
    if (bytes == 16)
        memcpy(to + 8, &second, 8);
}

TEMPLATE vec vec_load(const void *array, size_t offset)
{
    return vec_load_bytes(array, offset, VECTOR_BYTES);
}

/* The compiler keeps these loads in order. A processor's prefetcher works best on ascending ones.
 */
TEMPLATE vec vec_load_in_order(const void *array, size_t offset)
{
    typedef VECTOR_OF(uint64_t) __attribute__((aligned(1), may_alias)) unaligned_vec;
    return *(const volatile unaligned_vec *)((const char *)array + offset);
}

/* For a value that is used twice, which the compiler would otherwise load twice. */
TEMPLATE vec kept_in_register(vec value)
{
#ifdef NATIVE_REGISTER
    __asm__("" : NATIVE_REGISTER(value));
#endif
    return value;
}

TEMPLATE void vec_store(void *array, size_t offset, vec value)
{
    vec_store_bytes(array, offset, VECTOR_BYTES, value);
}

/* Loads any multiple of 4 bytes up to a vector, and takes the rest from fill. Touches nothing else.
 */
TEMPLATE vec vec_load_part(const void *array, size_t offset, size_t bytes, vec fill)
{
    if (__builtin_constant_p(bytes) && bytes == VECTOR_BYTES)
        return vec_load(array, offset);
#ifdef NATIVE_LOAD_PART
    return (vec)NATIVE_LOAD_PART((const char *)array + offset, bytes, fill);
#else
    vec_u32 lanes = (vec_u32)fill;
    for (size_t lane = 0; lane < bytes / 4; lane++) {
        uint32_t word;
        memcpy(&word, (const char *)array + offset + 4 * lane, 4);
        lanes[lane] = word;
    }
    return (vec)lanes;
#endif
}

TEMPLATE void vec_store_part(void *array, size_t offset, size_t bytes, vec value)
{
    char *to = (char *)array + offset;
#ifdef NATIVE_STORE_PART
    if (!__builtin_constant_p(bytes)) {
        NATIVE_STORE_PART(to, bytes, value);
        return;
    }
#endif
    memcpy(to, &value, bytes);
}

/* The address may lie beyond the array. */
TEMPLATE void prefetch(const void *array, size_t offset)
{
    __builtin_prefetch((const char *)array + offset);
}

/* F64_LANES floats from this index on. */
TEMPLATE vec_f64 load_widened(const void *floats, size_t index)
{
    half_f32 half;
    memcpy(&half, (const float *)floats + index, sizeof half);
    return (vec_f64)NATIVE_WIDEN(half);
}

/* In what follows, type is TYPE_FLOAT or TYPE_DOUBLE. */

/* Elements [index, index + lanes) as doubles. lanes is F64_LANES, or 1 for the rest to be 0. */
TEMPLATE vec_f64 load_as_f64(enum elem_type type, const void *array, size_t index, size_t lanes)
{
    if (!float_else_double(type))
        return (vec_f64)vec_load_bytes(array, index * sizeof(double), lanes * sizeof(double));
    if (lanes == 1)
        return (vec_f64){((const float *)array)[index]};
    return load_widened(array, index);
}

/* A mask of the lanes whose integer is not zero. The integers have 1 or 4 bytes each. Once they are
 * extended, that is one signed comparison. */
TEMPLATE vec lanes_not_zero(enum elem_type type, const void *integers, size_t size)
{
    const bool is_float = float_else_double(type);
    if (is_float && size == 4)
        return (vec)((vec_u32)vec_load(integers, 0) != 0);
#ifdef NATIVE_EXTEND_8
    if (size == 4)
        return (vec)((vec_i64)NATIVE_EXTEND_32(integers) > 0);
    __m128i bytes;
    if (is_float)
        bytes = F32_LANES == 16 ? _mm_loadu_si128(integers) : _mm_loadl_epi64(integers);
    else if (F64_LANES == 8)
        bytes = _mm_loadl_epi64(integers);
    else
        bytes = _mm_cvtsi32_si128((int)vec_load_bytes(integers, 0, F64_LANES)[0]);
    return is_float ? (vec)((vec_i32)NATIVE_EXTEND_8(32, bytes) > 0)
                    : (vec)((vec_i64)NATIVE_EXTEND_8(64, bytes) > 0);
#else
    vec_u32 words = {0};
    UNROLL
    for (size_t word = 0; word < F32_LANES; word++) {
        uint32_t integer = 0;
        memcpy(&integer, (const char *)integers + (is_float ? word : word / 2) * size, size);
        words[word] = integer;
    }
    return (vec)(words != 0);
#endif
}

TEMPLATE void store_from_f64(enum elem_type type, void *array, size_t index, size_t lanes,
                             vec_f64 value)
{
    if (!float_else_double(type)) {
        vec_store_bytes(array, index * sizeof(double), lanes * sizeof(double), (vec)value);
    } else {
        half_f32 half = __builtin_convertvector(value, half_f32);
        memcpy((float *)array + index, &half, lanes * sizeof(float));
    }
}

#endif
