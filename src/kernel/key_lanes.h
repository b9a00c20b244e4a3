/* Summing short runs with vectors. Each run is first reduced to one vector, and the vectors of as
 * many runs as there are lanes are then reduced together, which leaves one sum in each lane. A run
 * is padded with -0. */
#ifndef KERNEL_KEY_LANES_H
#define KERNEL_KEY_LANES_H

#include "kernel/key_kernels.h"
#include "kernel/neighbours.h"

enum { RUN_PREFETCH_BYTES = 2048, MASK_BYTES = 512 };

#define SIXTEEN_ONES EACH_16(SAME_IN_LANE, UINT64_MAX, 0)

/* x is vector number index of a run of count elements, and within its first MASK_BYTES. Lanes
 * beyond the run become -0. Loading the mask leaves the vector units to the sums. */
TEMPLATE vec pad_run(enum elem_type type, vec x, size_t index, size_t count)
{
    static const uint64_t ones_then_zeros[MASK_BYTES / sizeof(uint64_t) * 2] = {
        SIXTEEN_ONES, SIXTEEN_ONES, SIXTEEN_ONES, SIXTEEN_ONES};
    size_t bytes = count * elem_size(type), first = bytes < MASK_BYTES ? MASK_BYTES - bytes : 0;
    vec inside = vec_load(ones_then_zeros, first + index * VECTOR_BYTES);
    return vec_select(inside, x, minus_zeros(type));
}

/* Where whole vectors of block_bytes in all can be loaded, which start with these bytes of a run.
 * That is the run itself, except at the very end of the values. */
TEMPLATE const char *loadable(const struct key_runs *runs, const char *x, size_t bytes, void *spare,
                              size_t block_bytes)
{
    if (__builtin_expect((size_t)(runs->limit - x) >= block_bytes, 1)) {
        UNROLL
        for (size_t line = 0; line < block_bytes; line += LINE_BYTES)
            prefetch(x, RUN_PREFETCH_BYTES + line);
        return x;
    }
    return memcpy(spare, x, bytes);
}

/* Lane i is the tree over elements [i * count, (i + 1) * count) of count vectors, which are
 * overwritten. count is a constant power of two. */
TEMPLATE vec add_vectors(enum elem_type type, vec *vectors, size_t count)
{
    UNROLL
    for (int level = __builtin_ctzll(count) - 1; level >= 0; level--) {
        const size_t left = (size_t)1 << level;
        UNROLL
        for (size_t v = 0; v < left; v++)
            vectors[v] = add_pairs(type, vectors[2 * v], vectors[2 * v + 1]);
    }
    return vectors[0];
}

#endif
