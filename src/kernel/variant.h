/* What is compiled once for each instruction set. The build defines ISA and VECTOR_BYTES. */
#ifndef KERNEL_VARIANT_H
#define KERNEL_VARIANT_H

#include "arith/engine.h"

/* PER_ISA(fold) is shmemi_fold_avx2, and so on. */
#define PER_ISA(name) NAME_FOR_ISA(name, ISA)
#define NAME_FOR_ISA(name, isa) PASTE_NAME(name, isa)
#define PASTE_NAME(name, isa) shmemi_##name##_##isa

/* These are the operations of struct engine. */
#define DECLARE_VARIANT(isa)                                                           \
    __typeof__(*((struct engine *)0)->fold) NAME_FOR_ISA(fold, isa);                   \
    __typeof__(*((struct engine *)0)->array_fast) NAME_FOR_ISA(array_fast, isa);       \
    __typeof__(*((struct engine *)0)->array_ordered) NAME_FOR_ISA(array_ordered, isa); \
    __typeof__(*((struct engine *)0)->array_exact) NAME_FOR_ISA(array_exact, isa);     \
    __typeof__(*((struct engine *)0)->window_of) NAME_FOR_ISA(window_of, isa);         \
    __typeof__(*((struct engine *)0)->widen) NAME_FOR_ISA(widen, isa);                 \
    __typeof__(*((struct engine *)0)->narrow) NAME_FOR_ISA(narrow, isa);               \
    __typeof__(*((struct engine *)0)->first_bad_key) NAME_FOR_ISA(first_bad_key, isa)

#ifdef ISA
DECLARE_VARIANT(ISA);

/* OP_EXACT_SUM of three or more sources of floats or doubles. */
void PER_ISA(fold_exact)(enum elem_type type, void *dest, const void *const *sources,
                         size_t nsources, size_t count);
#endif

#endif
