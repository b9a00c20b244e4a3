/* The tree over each of many runs. */
#include "arith/tree.h"
#include "kernel/key_lanes.h"
#include "kernel/variant.h"

enum {
    BLOCK_VECTORS = 8,
    BLOCK_BYTES = BLOCK_VECTORS * VECTOR_BYTES,
    LONG_RUN_BYTES = 16 << 10, /* from this size on, the kernel for one array is quicker */
};
static_assert((int)BLOCK_BYTES <= MASK_BYTES, "pad_run must reach all of a block");

/* Lane i is the tree over the i-th nvectors elements of x, of which the first count exist. */
TEMPLATE vec block_tree(enum elem_type type, const void *x, size_t nvectors, size_t count)
{
    vec vectors[BLOCK_VECTORS];
    UNROLL
    for (size_t v = 0; v < nvectors; v++)
        vectors[v] = pad_run(type, vec_load(x, v * VECTOR_BYTES), v, count);
    return add_vectors(type, vectors, nvectors);
}

TEMPLATE vec long_run_tree(enum elem_type type, const void *x, size_t count)
{
    struct tree_part part;
    union {
        float of_floats;
        double of_doubles;
    } sum = {.of_doubles = 0};
    PER_ISA(array_ordered)(type, &part, 0, x, NULL, count);
    tree_part_value(type, &sum, &part);
    return pad_run(type, vec_load_bytes(&sum, 0, sizeof sum), 0, 1);
}

/* The tree over the lanes of the result is the tree over the run. */
TEMPLATE vec run_tree(enum elem_type type, const struct key_runs *runs, const char *x, size_t count)
{
    const size_t size = elem_size(type), lanes = lanes_of(type), block = BLOCK_VECTORS * lanes;
    vec spare[BLOCK_VECTORS], subtrees[LONG_RUN_BYTES / BLOCK_BYTES];
    if (count <= lanes)
        return count ? block_tree(type, loadable(runs, x, count * size, spare, VECTOR_BYTES), 1,
                                  count)
                     : minus_zeros(type);
    if (count <= 2 * lanes)
        return block_tree(type, loadable(runs, x, count * size, spare, 2 * sizeof(vec)), 2, count);
    if (count >= LONG_RUN_BYTES / size)
        return long_run_tree(type, x, count);

    /* Each pass leaves one value for every BLOCK_VECTORS. */
    for (struct key_runs source = *runs;;) {
        size_t filled = 0;
        for (size_t done = 0; done < count; done += block) {
            size_t left = count - done;
            const char *from = loadable(&source, x + done * size, left * size, spare, BLOCK_BYTES);
            subtrees[filled++] = block_tree(type, from, BLOCK_VECTORS, left);
        }
        if (filled == 1)
            return subtrees[0];
        count = filled * lanes;
        x = (const char *)subtrees;
        source.limit = x + sizeof subtrees;
    }
}

TEMPLATE void run_trees(enum elem_type type, const struct key_runs *runs, char *sums)
{
    const size_t size = elem_size(type), lanes = lanes_of(type), *starts = runs->starts;
    const char *x = runs->values;
    for (size_t first = 0; first < runs->nkeys; first += lanes) {
        size_t nkeys = runs->nkeys - first;
        vec trees[F32_LANES];
        for (size_t k = 0; k < lanes; k++) {
            size_t count = k < nkeys ? starts[first + k + 1] - starts[first + k] : 0;
            trees[k] = run_tree(type, runs, x, count);
            x += count * size;
        }
        vec result = canonical_reals(type, add_vectors(type, trees, lanes));
        if (nkeys >= lanes)
            vec_store(sums, first * size, result);
        else
            memcpy(sums + first * size, &result, nkeys * size);
    }
}

/* shmemi_run_trees_sse2, shmemi_run_trees_avx2, shmemi_run_trees_avx512, shmemi_run_trees_neon */
void PER_ISA(run_trees)(const struct key_runs *runs, void *sums)
{
    if (float_else_double(runs->type))
        run_trees(TYPE_FLOAT, runs, sums);
    else
        run_trees(TYPE_DOUBLE, runs, sums);
}
