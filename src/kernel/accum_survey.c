/* The passes over a whole accumulator. Few of its limbs are in use, so they mostly read zeros. */

/* Wider vectors would save less here than the slower clock that they bring would cost. */
#if VECTOR_BYTES > 32
#undef VECTOR_BYTES
#define VECTOR_BYTES 32
#endif

#include "kernel/variant.h"
#include "kernel/vector.h"

enum { GROUP = 32 }; /* limbs that are tested for zero together */

#define UNROLL_ALL _Pragma("GCC unroll 68")

/* shmemi_accum_clear_sse2, shmemi_accum_clear_avx2,
 * shmemi_accum_clear_avx512, shmemi_accum_clear_neon */
void PER_ISA(accum_clear)(struct accum *accum)
{
    UNROLL_ALL
    for (size_t at = 0; at < sizeof *accum; at += VECTOR_BYTES)
        vec_store(accum, at, (vec){0});
}

/* The OR of limbs [first, first + count). The last vector may overlap the one before. */
TEMPLATE vec union_of(const int64_t *limbs, int first, int count)
{
    vec all = vec_load(limbs + first + count - F64_LANES, 0);
    UNROLL_ALL
    for (int i = 0; i + F64_LANES < count; i += F64_LANES)
        all |= vec_load(limbs + first + i, 0);
    return all;
}

TEMPLATE bool are_zero(const int64_t *limbs, int first, int count)
{
    return !vec_any((vec)((vec_u32)union_of(limbs, first, count) != 0));
}

/* Limb end - 1 is the last that is not zero. */
TEMPLATE int end_of_used(const int64_t *limbs)
{
    ptrdiff_t end = ACCUM_LIMBS;
    UNROLL
    for (int group = 0; group < ACCUM_LIMBS / GROUP; group++, end -= GROUP) {
        if (!are_zero(limbs, (int)end - GROUP, GROUP))
            break;
    }
    while (end >= 4 && (limbs[end - 1] | limbs[end - 2] | limbs[end - 3] | limbs[end - 4]) == 0)
        end -= 4;
    while (end > 0 && limbs[end - 1] == 0)
        end--;
    return (int)end;
}

/* Some limb must be other than zero. */
TEMPLATE int first_of_used(const int64_t *limbs)
{
    ptrdiff_t first = 0;
    UNROLL
    for (int group = 0; group < ACCUM_LIMBS / GROUP; group++, first += GROUP) {
        if (!are_zero(limbs, group * GROUP, GROUP))
            break;
    }
    while (first + 4 <= ACCUM_LIMBS &&
           (limbs[first] | limbs[first + 1] | limbs[first + 2] | limbs[first + 3]) == 0)
        first += 4;
    while (limbs[first] == 0)
        first++;
    return (int)first;
}

/* shmemi_accum_survey_sse2, shmemi_accum_survey_avx2,
 * shmemi_accum_survey_avx512, shmemi_accum_survey_neon */
struct limb_range PER_ISA(accum_survey)(const struct accum *accum)
{
    const struct limb_range none = {0, 0}, unsound = {0, -1};
    const int64_t *limbs = accum->limbs;
    if (accum->version == 0)
        return are_zero((const int64_t *)accum, 0, sizeof *accum / sizeof *limbs) ? none : unsound;
    if (accum_header_state(accum) != ACCUM_OK)
        return unsound;
    int end = end_of_used(limbs);
    if (end == 0)
        return none;

    /* As in accum_state. The last vector ends with the limbs in use. */
    int first = first_of_used(limbs), last = end < F64_LANES ? 0 : end - F64_LANES;
    uint64_t bound = accum_limb_bound(accum);
    vec some = vec_load(limbs + last, 0), signs = (bound - some) | (bound + some);
    for (int i = first; i < last; i += F64_LANES) {
        some = vec_load(limbs + i, 0);
        signs |= (bound - some) | (bound + some);
    }
    return NATIVE_SIGNS_64(signs) ? unsound : (struct limb_range){first, end};
}
