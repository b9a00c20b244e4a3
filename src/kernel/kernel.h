/* The host's engine, and the choice of its instruction set. */
#ifndef KERNEL_KERNEL_H
#define KERNEL_KERNEL_H

#include "arith/engine.h"

/* Usable from the start, even by a constructor that runs before the one that selects. */
extern struct engine shmemi_host_engine;

/* isa is "auto", "sse2", "avx2", "avx512" or "neon". Returns NULL, or a list of the names that this
 * machine allows. No other thread may be using the engine. */
const char *shmemi_kernel_select(const char *isa);
const char *shmemi_kernel_name(void);

/* Adds the floats or doubles x[0], x[stride], ... x[(n - 1) * stride], under any floating-point
 * controls. */
void shmemi_accum_add_strided(enum elem_type type, struct accum *accum, const void *x, size_t n,
                              ptrdiff_t stride);

#endif
