#include "kernels.h"

#include <stdbool.h>

#define UNROLL _Pragma("GCC unroll 16")
#define ALWAYS_INLINE static inline __attribute__((always_inline))

enum { CHAINS = 8, GROUP = 8, STRIP = 512 };

/* clang-format off */
#define DEFINE_LOOPS(isa, target, bytes, real)                                                     \
    typedef real isa##_##real __attribute__((vector_size(bytes), aligned(sizeof(real))));          \
                                                                                                   \
    target ALWAYS_INLINE real isa##_chains_##real(const real *x, const real *y, size_t count)      \
    {                                                                                              \
        const isa##_##real *xs = (const void *)x, *ys = (const void *)y;                           \
        isa##_##real sums[CHAINS] = {{0}}, lanes = {0};                                            \
        for (size_t i = 0; i < count * sizeof(real) / bytes; i += CHAINS) {                        \
            UNROLL for (size_t c = 0; c < CHAINS; c++)                                             \
                sums[c] += y ? xs[i + c] * ys[i + c] : xs[i + c];                                  \
        }                                                                                          \
        UNROLL for (size_t c = 0; c < CHAINS; c++)                                                 \
            lanes += sums[c];                                                                      \
        real sum = 0;                                                                              \
        for (size_t lane = 0; lane < bytes / sizeof(real); lane++)                                 \
            sum += lanes[lane];                                                                    \
        return sum;                                                                                \
    }                                                                                              \
                                                                                                   \
    target static real isa##_sum_##real(const real *x, const real *y, size_t count)                \
    {                                                                                              \
        return y ? isa##_chains_##real(x, y, count) : isa##_chains_##real(x, NULL, count);         \
    }                                                                                              \
                                                                                                   \
    target ALWAYS_INLINE void isa##_group_##real(real *dest, bool add, const void *const *sources, \
                                                 size_t n, size_t first, size_t count)             \
    {                                                                                              \
        const isa##_##real *from[GROUP];                                                           \
        isa##_##real *to = (void *)(dest + first);                                                 \
        UNROLL for (size_t s = 0; s < n; s++)                                                      \
            from[s] = (const void *)((const real *)sources[s] + first);                            \
        for (size_t i = 0; i < count * sizeof(real) / bytes; i += 2) {                             \
            isa##_##real left = from[0][i], right = from[0][i + 1];                                \
            UNROLL for (size_t s = 1; s < n; s++) {                                                \
                left += from[s][i];                                                                \
                right += from[s][i + 1];                                                           \
            }                                                                                      \
            to[i] = add ? to[i] + left : left;                                                     \
            to[i + 1] = add ? to[i + 1] + right : right;                                           \
        }                                                                                          \
    }                                                                                              \
                                                                                                   \
    target static void isa##_fold_##real(real *dest, const void *const *sources, size_t n,         \
                                         size_t count)                                             \
    {                                                                                              \
        if (n == 3)                                                                                \
            isa##_group_##real(dest, false, sources, 3, 0, count);                                 \
        if (n == 4)                                                                                \
            isa##_group_##real(dest, false, sources, 4, 0, count);                                 \
        for (size_t first = 0; n >= GROUP && first < count; first += STRIP) {                      \
            isa##_group_##real(dest, false, sources, GROUP, first, STRIP);                         \
            for (size_t s = GROUP; s < n; s += GROUP)                                              \
                isa##_group_##real(dest, true, sources + s, GROUP, first, STRIP);                  \
        }                                                                                          \
    }

#define DEFINE_YARDSTICKS(isa, target, bytes)                                                      \
    DEFINE_LOOPS(isa, target, bytes, float)                                                        \
    DEFINE_LOOPS(isa, target, bytes, double)                                                       \
    static const struct yardsticks isa = {#isa, isa##_sum_float, isa##_sum_double,                 \
                                          isa##_fold_float, isa##_fold_double};
/* clang-format on */

#ifdef __x86_64__

DEFINE_YARDSTICKS(sse2, , 16)
DEFINE_YARDSTICKS(avx2, __attribute__((target("avx2"))), 32)
DEFINE_YARDSTICKS(avx512, __attribute__((target("avx512f"))), 64)

const struct yardsticks *best_yardsticks(void)
{
    if (__builtin_cpu_supports("avx512f"))
        return &avx512;
    return __builtin_cpu_supports("avx2") ? &avx2 : &sse2;
}

#else

DEFINE_YARDSTICKS(neon, , 16)

const struct yardsticks *best_yardsticks(void)
{
    return &neon;
}

#endif
