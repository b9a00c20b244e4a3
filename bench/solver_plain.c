#include <stdint.h>
#include <stdlib.h>
#include <strings.h>

#include "solver.h"

#define UNROLL _Pragma("GCC unroll 16")
#define ALWAYS_INLINE static inline __attribute__((always_inline))

enum { CHAINS = 4, WIDEST = 64 };

/* A vector read from byte n of this has ones in its last n bytes. */
static const uint64_t tail_masks[] = {0,     0,     0,     0,     0,     0,     0,     0,
                                      ~0ULL, ~0ULL, ~0ULL, ~0ULL, ~0ULL, ~0ULL, ~0ULL, ~0ULL};

/* clang-format off */
#define DEFINE_SUMS(name, target, bytes, real)                                                     \
    typedef real name##_vec __attribute__((vector_size(bytes), aligned(sizeof(real)), may_alias)); \
    typedef int name##_mask __attribute__((vector_size(bytes), aligned(4), may_alias));            \
                                                                                                   \
    target ALWAYS_INLINE name##_vec name##_term(const real *x, const real *y, size_t i)            \
    {                                                                                              \
        name##_vec value = *(const name##_vec *)(x + i);                                           \
        if (y)                                                                                     \
            value *= *(const name##_vec *)(y + i);                                                 \
        return value;                                                                              \
    }                                                                                              \
                                                                                                   \
    target ALWAYS_INLINE real name##_field(const real *x, const real *y, size_t count)             \
    {                                                                                              \
        const size_t lanes = (bytes) / sizeof(real), rest = count % lanes * sizeof(real);          \
        /* The last vector overlaps the one before, so that no scalar loop is needed. */           \
        name##_mask tail = *(const name##_mask *)((const char *)tail_masks + WIDEST - (bytes) +    \
                                                  rest);                                           \
        name##_vec sums[CHAINS] = {                                                                \
            (name##_vec)((name##_mask)name##_term(x, y, count - lanes) & tail)};                   \
        size_t i = 0;                                                                              \
        for (; i + CHAINS * lanes <= count; i += CHAINS * lanes) {                                 \
            UNROLL for (size_t c = 0; c < CHAINS; c++)                                             \
                sums[c] += name##_term(x, y, i + c * lanes);                                       \
        }                                                                                          \
        for (; i + lanes <= count; i += lanes)                                                     \
            sums[0] += name##_term(x, y, i);                                                       \
        union {                                                                                    \
            name##_vec whole;                                                                      \
            real __attribute__((vector_size(16))) chunks[(bytes) / 16];                            \
        } total = {(sums[0] + sums[1]) + (sums[2] + sums[3])};                                     \
        __typeof__(*total.chunks) chunk = total.chunks[0];                                         \
        UNROLL for (size_t c = 1; c < (bytes) / 16; c++)                                           \
            chunk += total.chunks[c];                                                              \
        real sum = chunk[0];                                                                       \
        UNROLL for (size_t lane = 1; lane < 16 / sizeof(real); lane++)                             \
            sum += chunk[lane];                                                                    \
        return sum;                                                                                \
    }                                                                                              \
                                                                                                   \
    target static void name(void *sums, const void *x, const void *y, size_t count,                \
                            size_t nfields)                                                        \
    {                                                                                              \
        for (size_t f = 0; f < nfields && y; f++)                                                  \
            ((real *)sums)[f] =                                                                    \
                name##_field((const real *)x + f * count, (const real *)y + f * count, count);     \
        for (size_t f = 0; f < nfields && !y; f++)                                                 \
            ((real *)sums)[f] = name##_field((const real *)x + f * count, NULL, count);            \
    }
/* clang-format on */

DEFINE_SUMS(floats_16, , 16, float)
DEFINE_SUMS(doubles_16, , 16, double)

#ifdef __x86_64__
DEFINE_SUMS(floats_32, __attribute__((target("avx2,fma"))), 32, float)
DEFINE_SUMS(doubles_32, __attribute__((target("avx2,fma"))), 32, double)
DEFINE_SUMS(floats_64, __attribute__((target("avx512f"))), 64, float)
DEFINE_SUMS(doubles_64, __attribute__((target("avx512f"))), 64, double)
#endif

int plain_vector_bytes(void)
{
#ifdef __x86_64__
    const char *isa = getenv("SHMEM_ISA");
    bool allows_32 = !isa || strcasecmp(isa, "sse2") != 0;
    bool allows_64 = allows_32 && (!isa || strcasecmp(isa, "avx2") != 0);
    if (allows_64 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq"))
        return 64;
    if (allows_32 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return 32;
#endif
    return 16;
}

plain_sums_fn *plain_sums_for(bool is_float)
{
#ifdef __x86_64__
    if (plain_vector_bytes() == 64)
        return is_float ? floats_64 : doubles_64;
    if (plain_vector_bytes() == 32)
        return is_float ? floats_32 : doubles_32;
#endif
    return is_float ? floats_16 : doubles_16;
}
