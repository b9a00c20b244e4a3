/* What is compiled once for each instruction set. The build defines ISA and VECTOR_BYTES. */
#ifndef KERNEL_VARIANT_H
#define KERNEL_VARIANT_H

#include "arith/accum.h"
#include "arith/engine.h"
#include "kernel/key_kernels.h"
#include "kernel/summary_kernels.h"

/* PER_ISA(fold) is shmemi_fold_ followed by the instruction set. A comment above each definition
 * spells out its names, so that grep finds it from a profile or a backtrace. */
#define PER_ISA(name) NAME_FOR_ISA(name, ISA)
#define NAME_FOR_ISA(name, isa) PASTE_NAME(name, isa)
#define PASTE_NAME(name, isa) shmemi_##name##_##isa

/* The members of struct engine that depend on the instruction set. */
/* clang-format off */
#define ENGINE_OPERATIONS(each, arg)                                                       \
    each(fold, arg) each(array_fast, arg) each(array_ordered, arg) each(array_exact, arg)  \
    each(window_of, arg) each(widen, arg) each(narrow, arg) each(first_bad_key, arg)
/* clang-format on */

#define DEFINE_TYPE(name, unused) typedef __typeof__(*((struct engine *)0)->name) name##_kernel;
ENGINE_OPERATIONS(DEFINE_TYPE, )

/* The passes over a whole accumulator, which are much of the cost of a short sum. accum_survey
 * gives accum_in_use if accum_state is ACCUM_OK, and otherwise a range with a negative end. */
typedef void accum_clear_kernel(struct accum *accum);
typedef struct limb_range accum_survey_kernel(const struct accum *accum);
#define ACCUM_OPERATIONS(each, arg) each(accum_clear, arg) each(accum_survey, arg)

/* Those, and the ones that only the host has. Each has a function type named NAME_kernel. */
#define VARIANT_OPERATIONS(each, arg) \
    ENGINE_OPERATIONS(each, arg)      \
    ACCUM_OPERATIONS(each, arg) KEY_OPERATIONS(each, arg) SUMMARY_OPERATIONS(each, arg)

#define DECLARE_OPERATION(name, isa) name##_kernel NAME_FOR_ISA(name, isa);
#define OPERATION_MEMBER(name, unused) name##_kernel *name;
#define OPERATION_INITIALIZER(name, isa) .name = NAME_FOR_ISA(name, isa),

/* Every processor of the family runs BASE_ISA. scripts/check-aarch64 compiles every file with one
 * ISA, and so has just that variant. */
#if defined(ISA)
#define BASE_ISA ISA
#elif defined(__aarch64__)
#define BASE_ISA neon
#else
#define BASE_ISA sse2
#define HAVE_AVX_VARIANTS
#endif

VARIANT_OPERATIONS(DECLARE_OPERATION, BASE_ISA)

#ifdef ISA
/* OP_EXACT_SUM of three or more sources of floats or doubles. */
void PER_ISA(fold_exact)(enum elem_type type, void *dest, const void *const *sources,
                         size_t nsources, size_t count);
/* The folds of TYPE_BUNDLE and TYPE_ESTIMATE. */
void PER_ISA(fold_bundles)(void *dest, const void *const *sources, size_t nsources, size_t count);
void PER_ISA(fold_estimates)(struct estimate *dest, const void *const *sources, size_t nsources,
                             size_t count);
#endif

#endif
