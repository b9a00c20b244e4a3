/* What lets one definition serve C, C++ and CUDA device code. */
#ifndef ARITH_INLINE_H
#define ARITH_INLINE_H

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __CUDACC__
#define ARITH_INLINE static inline __attribute__((host, device))
#else
#define ARITH_INLINE static inline
#endif

__extension__ typedef unsigned __int128 uint128;

/* For mistakes in the library itself, never for a user's. Unlike assert it stays under NDEBUG, and
 * needs no call. */
ARITH_INLINE void trap_unless(bool condition)
{
    if (!condition)
#if defined(__CUDA_ARCH__) && !defined(__clang__)
        __trap();
#else
        __builtin_trap();
#endif
}

/* x must not be 0. */
ARITH_INLINE int leading_zeros(uint64_t x)
{
#if defined(__CUDA_ARCH__) && !defined(__clang__)
    return __clzll((long long)x);
#else
    return __builtin_clzll(x);
#endif
}

ARITH_INLINE int count_ones(uint64_t x)
{
#if defined(__CUDA_ARCH__) && !defined(__clang__)
    return __popcll(x);
#else
    return __builtin_popcountll(x);
#endif
}

ARITH_INLINE int floor_log2(uint64_t x)
{
    return 63 - leading_zeros(x);
}

#endif
