/* Reading the floating-point controls, and setting them as far from the default as they go. */
#ifndef TESTS_COMMON_CONTROLS_H
#define TESTS_COMMON_CONTROLS_H

#include <fenv.h>
#include <stdint.h>

#ifdef __x86_64__

/* Rounds upward, flushes subnormals, traps on everything but inexact, and cuts the x87 to 24 bits.
 */
static inline void set_hostile_controls(void)
{
    uint32_t mxcsr = 0xd040;
    uint16_t x87 = 0x860;
    __asm__ volatile("fnclex; ldmxcsr %0; fldcw %1" : : "m"(mxcsr), "m"(x87) : "memory");
}

static inline uint64_t read_controls(void)
{
    uint32_t mxcsr;
    uint16_t x87;
    __asm__ volatile("stmxcsr %0; fstcw %1" : "=m"(mxcsr), "=m"(x87) : : "memory");
    return (uint64_t)x87 << 32 | (mxcsr & ~0x3fU);
}

#else

/* Rounds upward, flushes subnormals, and makes every NaN the default one. */
static inline void set_hostile_controls(void)
{
    __asm__ volatile("msr fpcr, %0" : : "r"(UINT64_C(0x3400000)) : "memory");
}

static inline uint64_t read_controls(void)
{
    uint64_t fpcr;
    __asm__ volatile("mrs %0, fpcr" : "=r"(fpcr) : : "memory");
    return fpcr;
}

#endif

static inline void set_default_controls(void)
{
    fesetenv(FE_DFL_ENV);
}

#endif
