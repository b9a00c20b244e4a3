#include "model.h"
#include "solver.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

enum { CHAINS = 4 };

/* is_wet(mask) has all ones in the lanes that count. The areas are finite, so only the values need
 * it. */
/* clang-format off */
#define DEFINE_LEVELS(name, target, bytes, is_wet)                                               \
    target static void name(double sums[LEVELS], const struct model *model)                      \
    {                                                                                            \
        typedef double vec __attribute__((vector_size(bytes), aligned(8), may_alias));           \
        typedef int64_t bits __attribute__((vector_size(bytes), aligned(8), may_alias));         \
        enum { LANES = (bytes) / 8 };                                                            \
        for (int k = 0; k < LEVELS; k++) {                                                       \
            vec chains[CHAINS] = {0};                                                            \
            for (int j = HALO; j < HALO + NY; j++) {                                             \
                _Pragma("GCC unroll 32") for (int v = 0; v < NX / LANES; v++) {                  \
                    const int i = HALO + v * LANES;                                              \
                    const bits value = *(const bits *)&model->values[k][j][i];                   \
                    chains[v % CHAINS] += (vec)(value & is_wet(&model->wet[k][j][i])) *          \
                                          *(const vec *)&model->area[j][i];                      \
                }                                                                                \
            }                                                                                    \
            const vec total = (chains[0] + chains[1]) + (chains[2] + chains[3]);                 \
            sums[k] = 0;                                                                         \
            for (int lane = 0; lane < LANES; lane++)                                             \
                sums[k] += total[lane];                                                          \
        }                                                                                        \
    }
/* clang-format on */

#define IS_WET_16(mask) ((bits){(mask)[0], (mask)[1]} != 0)
DEFINE_LEVELS(levels_16, , 16, IS_WET_16)

#ifdef __x86_64__
#define IS_WET_32(mask) ((bits)_mm256_cvtepi32_epi64(_mm_loadu_si128((const void *)(mask))) != 0)
#define IS_WET_64(mask) ((bits)_mm512_cvtepi32_epi64(_mm256_loadu_si256((const void *)(mask))) != 0)
DEFINE_LEVELS(levels_32, __attribute__((target("avx2,fma"))), 32, IS_WET_32)
DEFINE_LEVELS(levels_64, __attribute__((target("avx512f,avx512dq"))), 64, IS_WET_64)
#endif

plain_levels_fn *plain_levels(void)
{
#ifdef __x86_64__
    if (plain_vector_bytes() > 16)
        return plain_vector_bytes() == 64 ? levels_64 : levels_32;
#endif
    return levels_16;
}
