/* The grid of the model benchmark, and its yardstick. */
#ifndef BENCH_MODEL_H
#define BENCH_MODEL_H

#include <stdint.h>

enum { NX = 64, NY = 48, LEVELS = 60, HALO = 2, WIDTH = NX + 2 * HALO, HEIGHT = NY + 2 * HALO };

/* The mask is as Fortran's logical. */
struct model {
    double values[LEVELS][HEIGHT][WIDTH], area[HEIGHT][WIDTH];
    int32_t wet[LEVELS][HEIGHT][WIDTH];
};

/* The sum of value times area over each level's wet points, in any order. It uses the widest
 * vectors that this processor has, unless SHMEM_ISA names narrower ones. */
typedef void plain_levels_fn(double sums[LEVELS], const struct model *model);
plain_levels_fn *plain_levels(void);

#endif
