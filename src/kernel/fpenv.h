/* The floating-point controls of ordered and exact mode: round to nearest even, subnormals, no
 * traps, and the x87's full precision. Controls that are right already are only read.
 *
 * fp_enter sets those that a type needs and returns the caller's, which fp_leave puts back.
 * Exception flags that are raised in between may stay raised. fp_isolate and fp_restore do the same
 * for all types at once, and also take back the flags of float and double. */
#ifndef KERNEL_FPENV_H
#define KERNEL_FPENV_H

#include <stdint.h>

#include "arith/elements.h"

static inline bool needs_fp_controls(enum elem_type type)
{
    return is_floating(type) || elem_class_of(type) == CLASS_PARTIAL;
}

#ifdef __x86_64__

enum {
    MXCSR_FLAGS = 0x3f,
    MXCSR_DEFAULT = 0x1f80,
    X87_TRAP_MASKS = 0x3f,
    X87_DEFAULT = 0x37f,
};

struct fp_state {
    uint32_t mxcsr;
    uint16_t x87;
};

static inline struct fp_state fp_enter(enum elem_type type)
{
    static const uint32_t default_mxcsr = MXCSR_DEFAULT;
    static const uint16_t default_x87 = X87_DEFAULT;
    struct fp_state caller = {MXCSR_DEFAULT, X87_DEFAULT};

    if (type == TYPE_LONG_DOUBLE) {
        uint16_t x87;
        __asm__ volatile("fnstcw %0" : "=m"(x87));
        caller.x87 = x87;
        if (x87 != X87_DEFAULT)
            __asm__ volatile("fldcw %0" : : "m"(default_x87) : "memory");
    } else if (needs_fp_controls(type)) {
        uint32_t mxcsr;
        __asm__ volatile("stmxcsr %0" : "=m"(mxcsr));
        caller.mxcsr = mxcsr;
        if (__builtin_expect((mxcsr & ~MXCSR_FLAGS) != MXCSR_DEFAULT, 0))
            __asm__ volatile("ldmxcsr %0" : : "m"(default_mxcsr) : "memory");
    }
    return caller;
}

static inline void fp_leave(struct fp_state caller)
{
    if (__builtin_expect((caller.mxcsr & ~MXCSR_FLAGS) != MXCSR_DEFAULT, 0)) {
        uint32_t mxcsr = caller.mxcsr;
        __asm__ volatile("ldmxcsr %0" : : "m"(mxcsr) : "memory");
    }
    if (__builtin_expect(caller.x87 != X87_DEFAULT, 0)) {
        uint16_t x87 = caller.x87;
        /* On the x87, a flag that we raised would trap as soon as it was unmasked. */
        if ((x87 & X87_TRAP_MASKS) != X87_TRAP_MASKS)
            __asm__ volatile("fnclex" : : : "memory");
        __asm__ volatile("fldcw %0" : : "m"(x87) : "memory");
    }
}

/* For calls into other libraries, which may compute with any type, and for work on values that a
 * mask hides. A Fortran program would report their flags when it stops. */
static inline struct fp_state fp_isolate(void)
{
    return (struct fp_state){fp_enter(TYPE_DOUBLE).mxcsr, fp_enter(TYPE_LONG_DOUBLE).x87};
}

static inline void fp_restore(struct fp_state caller)
{
    uint32_t found, mxcsr = caller.mxcsr;
    __asm__ volatile("stmxcsr %0" : "=m"(found));
    if (__builtin_expect(found != mxcsr, 0))
        __asm__ volatile("ldmxcsr %0" : : "m"(mxcsr) : "memory");
    fp_leave((struct fp_state){MXCSR_DEFAULT, caller.x87});
}

#else

struct fp_state {
    uint64_t fpcr; /* the default is 0 */
    uint64_t fpsr; /* for fp_restore only */
};

static inline struct fp_state fp_enter(enum elem_type type)
{
    struct fp_state caller = {0};
    if (needs_fp_controls(type))
        __asm__ volatile("mrs %0, fpcr" : "=r"(caller.fpcr));
    if (__builtin_expect(caller.fpcr != 0, 0))
        __asm__ volatile("msr fpcr, xzr" : : : "memory");
    return caller;
}

static inline void fp_leave(struct fp_state caller)
{
    if (__builtin_expect(caller.fpcr != 0, 0))
        __asm__ volatile("msr fpcr, %0" : : "r"(caller.fpcr) : "memory");
}

static inline struct fp_state fp_isolate(void)
{
    struct fp_state caller = fp_enter(TYPE_DOUBLE);
    __asm__ volatile("mrs %0, fpsr" : "=r"(caller.fpsr));
    return caller;
}

static inline void fp_restore(struct fp_state caller)
{
    __asm__ volatile("msr fpsr, %0" : : "r"(caller.fpsr) : "memory");
    fp_leave(caller);
}

#endif
#endif
