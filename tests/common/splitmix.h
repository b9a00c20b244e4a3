/* SplitMix64, the source of the tests' random numbers. Any state is a good seed. */
#ifndef TESTS_COMMON_SPLITMIX_H
#define TESTS_COMMON_SPLITMIX_H

#include <stdint.h>

#ifdef __CUDACC__
#define SPLITMIX_INLINE __host__ __device__ static inline
#else
#define SPLITMIX_INLINE static inline
#endif

#define SPLITMIX_STEP UINT64_C(0x9e3779b97f4a7c15)

SPLITMIX_INLINE uint64_t splitmix_next(uint64_t *state)
{
    uint64_t bits = *state += SPLITMIX_STEP;
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

/* One number of the sequence that starts from 0, without those before it. */
SPLITMIX_INLINE uint64_t splitmix_at(uint64_t index)
{
    uint64_t state = index * SPLITMIX_STEP;
    return splitmix_next(&state);
}

#endif
