/* The yardsticks of the kernel benchmark: plain vector loops that add in any order they like. */
#ifndef BENCH_KERNELS_H
#define BENCH_KERNELS_H

#include <stddef.h>

/* Counts must be multiples of 512. With y, the sums are dot products. */
struct yardsticks {
    const char *isa;
    float (*sum_floats)(const float *x, const float *y, size_t count);
    double (*sum_doubles)(const double *x, const double *y, size_t count);
    /* nsources is 3, 4 or a multiple of 8. */
    void (*fold_floats)(float *dest, const void *const *sources, size_t nsources, size_t count);
    void (*fold_doubles)(double *dest, const void *const *sources, size_t nsources, size_t count);
};

/* Those of the widest vectors that this processor has. */
const struct yardsticks *best_yardsticks(void);

#endif
