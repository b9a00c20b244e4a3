/* AVX-512's intrinsics as loops over the lanes. Included before a kernel's source, this lets AVX2
 * run the code for 64-byte vectors. It tests our source, and neither the instructions nor their
 * compiler. */
#ifndef TESTS_ARITH_LANE_LOOPS_H
#define TESTS_ARITH_LANE_LOOPS_H

#include <immintrin.h>
#include <stdint.h>
#include <string.h>

/* Out of line, since thousands of copies would take long to compile. */
#define LANE_LOOP __attribute__((noinline, unused)) static

typedef int16_t lanes_16 __attribute__((vector_size(64)));
typedef int32_t lanes_32 __attribute__((vector_size(64)));

LANE_LOOP __m512i lane_max_16(__m512i a, __m512i b)
{
    lanes_16 x = (lanes_16)a, y = (lanes_16)b;
    for (int i = 0; i < 32; i++)
        x[i] = (int16_t)(x[i] > y[i] ? x[i] : y[i]);
    return (__m512i)x;
}

LANE_LOOP __m512i lane_min_16(__m512i a, __m512i b)
{
    return ~lane_max_16(~a, ~b);
}

LANE_LOOP __mmask16 lane_signs_32(__m512i a)
{
    unsigned mask = 0;
    for (int i = 0; i < 16; i++)
        mask |= (unsigned)(((lanes_32)a)[i] < 0) << i;
    return (__mmask16)mask;
}

LANE_LOOP __mmask8 lane_signs_64(__m512i a)
{
    unsigned mask = 0;
    for (int i = 0; i < 8; i++)
        mask |= (unsigned)(a[i] < 0) << i;
    return (__mmask8)mask;
}

LANE_LOOP __m512d lane_widen(__m256 a)
{
    __m512d wide = {0};
    for (int i = 0; i < 8; i++)
        wide[i] = a[i];
    return wide;
}

LANE_LOOP __m512d lane_fma(__m512d a, __m512d b, __m512d c)
{
    for (int i = 0; i < 8; i++)
        c[i] = __builtin_fma(a[i], b[i], c[i]);
    return c;
}

LANE_LOOP __m512i lane_load_32(__m512i fill, __mmask16 mask, const void *from)
{
    for (size_t i = 0; i < 16; i++)
        if (mask >> i & 1)
            memcpy((char *)&fill + 4 * i, (const char *)from + 4 * i, 4);
    return fill;
}

LANE_LOOP void lane_store_32(void *to, __mmask16 mask, __m512i a)
{
    for (size_t i = 0; i < 16; i++)
        if (mask >> i & 1)
            memcpy((char *)to + 4 * i, (const char *)&a + 4 * i, 4);
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
#define _mm512_max_epi16 lane_max_16
#define _mm512_min_epi16 lane_min_16
#define _mm512_movepi32_mask lane_signs_32
#define _mm512_movepi64_mask lane_signs_64
#define _mm512_cvtps_pd lane_widen
#define _mm512_fmadd_pd lane_fma
#define _mm512_mask_loadu_epi32 lane_load_32
#define _mm512_mask_storeu_epi32 lane_store_32
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

#endif
