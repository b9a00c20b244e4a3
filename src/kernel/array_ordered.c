/* The subtrees that cover a part of one array, or of several that are cut alike.
 *
 * Neighbours must be added first, and they lie in the same vector. So each step shuffles two
 * vectors into their left and their right neighbours, and adds those. After log2(lanes) steps, lane
 * i holds the tree over the i-th vector that went in: the sums are in order again, and the loads
 * were too.
 *
 * A subtree is first reduced to one vector. The steps across its lanes are then shared with the
 * same subtree of other arrays.
 */
#include "arith/tree.h"
#include "kernel/neighbours.h"
#include "kernel/terms.h"
#include "kernel/variant.h"

enum {
    MIN_FAN = 8,
    MAX_FAN = 16,
    /* Longer arrays are read one after the other, which suits the prefetcher. */
    MOST_GROUPED_BYTES = 4096,
};

/* How many values one pass turns into one: a power of the number of lanes. */
TEMPLATE size_t fan_of(enum elem_type type)
{
    return lanes_of(type) == MIN_FAN ? MIN_FAN : MAX_FAN;
}

TEMPLATE vec load_terms(enum elem_type type, const void *x, const void *y, size_t offset)
{
    if (!y)
        return vec_load_in_order(x, offset);
    vec left = vec_load_in_order(x, offset);
    return multiply_reals(type, left, vec_load_in_order(y, offset));
}

TEMPLATE vec tree_of_four(enum elem_type type, const void *x, const void *y, size_t first)
{
    vec terms[4];
    UNROLL
    for (size_t v = 0; v < 4; v++)
        terms[v] = load_terms(type, x, y, (first + v) * VECTOR_BYTES);
    return add_neighbours(type, 1, add_neighbours(type, 0, terms[0], terms[1]),
                          add_neighbours(type, 0, terms[2], terms[3]));
}

TEMPLATE vec tree_of_eight(enum elem_type type, const void *x, const void *y, size_t first)
{
    vec left = tree_of_four(type, x, y, first);
    return add_neighbours(type, 2, left, tree_of_four(type, x, y, first + 4));
}

/* Lane i is the tree over the i-th fan of terms. */
TEMPLATE vec fans_at(enum elem_type type, const char *x, const char *y)
{
    vec sums = tree_of_eight(type, x, y, 0);
    if (fan_of(type) == MIN_FAN)
        return sums;
    return add_neighbours(type, 3, sums, tree_of_eight(type, x, y, 8));
}

TEMPLATE vec pair_at(enum elem_type type, const char *x, const char *y, size_t first)
{
    vec left = load_terms(type, x, y, first * VECTOR_BYTES);
    return add_pairs(type, left, load_terms(type, x, y, (first + 1) * VECTOR_BYTES));
}

TEMPLATE vec two_pairs_at(enum elem_type type, const char *x, const char *y, size_t first)
{
    vec left = pair_at(type, x, y, first);
    return add_pairs(type, left, pair_at(type, x, y, first + 2));
}

/* A vector whose lanes have the same tree as these terms, which are a power of two and too few for
 * a pass. Adding -0 changes nothing, so that fills what they leave of it. */
TEMPLATE vec small_subtree(enum elem_type type, const char *x, const char *y, size_t bytes)
{
    if (bytes <= VECTOR_BYTES) {
        vec terms = vec_load_part(x, 0, bytes, minus_zeros(type));
        return y ? multiply_reals(type, terms, vec_load_part(y, 0, bytes, (vec){0})) : terms;
    }
    if (bytes == 2 * VECTOR_BYTES)
        return pair_at(type, x, y, 0);
    vec left = two_pairs_at(type, x, y, 0);
    return bytes == 4 * VECTOR_BYTES ? left : add_pairs(type, left, two_pairs_at(type, x, y, 4));
}

TEMPLATE size_t pass_bytes(enum elem_type type)
{
    return fan_of(type) * VECTOR_BYTES;
}

/* As small_subtree, for the first bytes of the terms: from one pass up to a fan of passes. */
TEMPLATE vec subtree_of_passes(enum elem_type type, struct terms terms, size_t bytes)
{
    /* A dot product has two streams, which keep memory busy enough. */
    const size_t prefetched = terms.y ? 0 : prefetch_end(terms, pass_bytes(type));
    vec sums[MAX_FAN];
    size_t count = 0, at = 0;
    do {
        if (at < prefetched)
            prefetch_terms(terms, at, pass_bytes(type));
        sums[count++] = fans_at(type, terms.x + at, terms.y ? terms.y + at : NULL);
        at += pass_bytes(type);
    } while (at < bytes);
    if (count == 1)
        return sums[0];
    return count == fan_of(type)
               ? fans_at(type, (const char *)sums, NULL)
               : small_subtree(type, (const char *)sums, NULL, count * VECTOR_BYTES);
}

/* As small_subtree, for one pass or more. Each block, which is a fan of passes, is finished at
 * once, since memory would be idle during a later pass over all their sums. */
TEMPLATE vec subtree_of_blocks(enum elem_type type, struct terms terms, size_t bytes)
{
    const size_t block = fan_of(type) * pass_bytes(type);
    vec pending[64]; /* a subtree for each 1 bit in the number of blocks so far */
    size_t depth = 0;
    for (size_t done = 1;; done++, terms = terms_after(terms, block)) {
        vec sum = subtree_of_passes(type, terms, bytes < block ? bytes : block);
        for (size_t carries = done; carries % 2 == 0; carries /= 2)
            sum = add_pairs(type, pending[--depth], sum);
        if (done * block >= bytes)
            return sum;
        pending[depth++] = sum;
    }
}

__attribute__((noinline)) static vec large_subtree(enum elem_type type, const char *x,
                                                   const char *y, size_t reach, size_t bytes)
{
    const struct terms values = {x, NULL, bytes, reach}, products = {x, y, bytes, reach};
    if (float_else_double(type))
        return y ? subtree_of_blocks(TYPE_FLOAT, products, bytes)
                 : subtree_of_blocks(TYPE_FLOAT, values, bytes);
    return y ? subtree_of_blocks(TYPE_DOUBLE, products, bytes)
             : subtree_of_blocks(TYPE_DOUBLE, values, bytes);
}

/* A vector whose lanes have the same tree as the first bytes of the terms, a power of two. */
TEMPLATE vec subtree(enum elem_type type, struct terms terms, size_t bytes)
{
    return bytes < pass_bytes(type) ? small_subtree(type, terms.x, terms.y, bytes)
                                    : large_subtree(type, terms.x, terms.y, terms.reach, bytes);
}

/* The tree over the lanes, in the first. */
TEMPLATE vec add_lanes(enum elem_type type, vec lanes)
{
    UNROLL
    for (size_t bytes = VECTOR_BYTES; bytes > elem_size(type); bytes /= 2)
        lanes = add_pairs(type, lanes, lanes);
    return lanes;
}

/* Lane i is the tree over the lanes of vectors[i]. */
TEMPLATE vec add_lanes_of_each(enum elem_type type, const vec *vectors)
{
    const size_t lanes = lanes_of(type);
    if (lanes == 2)
        return add_neighbours(type, 0, vectors[0], vectors[1]);
    return lanes == 4 ? tree_of_four(type, vectors, NULL, 0)
                      : fans_at(type, (const char *)vectors, NULL);
}

/* The bytes of the subtree that starts at this byte of a part. */
TEMPLATE size_t subtree_bytes(enum elem_type type, uint64_t start, size_t count, size_t at)
{
    size_t done = at / elem_size(type);
    return elem_size(type) << tree_level_at(start + done, count - done);
}

TEMPLATE void cover_one(enum elem_type type, char *rows, size_t row_bytes, struct terms terms,
                        uint64_t start)
{
    const size_t count = terms.bytes / elem_size(type);
    for (size_t at = 0, bytes; at < terms.bytes; at += bytes, rows += row_bytes) {
        bytes = subtree_bytes(type, start, count, at);
        vec lanes = subtree(type, terms_after(terms, at), bytes);
        vec_store_bytes(rows, 0, elem_size(type), add_lanes(type, lanes));
    }
}

TEMPLATE void subtree_of_each(enum elem_type type, bool are_products, vec *subtrees,
                              const struct arrays *group, size_t at, size_t bytes)
{
    for (size_t i = 0; i < group->count; i++) {
        struct terms terms = terms_of(group, i, type, are_products);
        subtrees[i] = subtree(type, terms_after(terms, at), bytes);
    }
}

/* For up to a vector of arrays. */
TEMPLATE void cover_group(enum elem_type type, bool are_products, char *rows, size_t row_bytes,
                          const struct arrays *group, uint64_t start)
{
    const size_t size = elem_size(type), narrays = group->count, count = group->nlocal;
    vec subtrees[F32_LANES];
    const size_t lanes = lanes_of(type);
    UNROLL
    for (size_t i = 0; i < lanes; i++)
        subtrees[i] = (vec){0};
    for (size_t at = 0, bytes; at < count * size; at += bytes, rows += row_bytes) {
        bytes = subtree_bytes(type, start, count, at);
        /* The commonest sizes have loops of their own, without choices. */
        if (bytes <= VECTOR_BYTES) // NOLINTNEXTLINE(bugprone-branch-clone): each is compiled apart
            subtree_of_each(type, are_products, subtrees, group, at, bytes);
        else if (bytes == 2 * VECTOR_BYTES)
            subtree_of_each(type, are_products, subtrees, group, at, 2 * VECTOR_BYTES);
        else if (bytes == 4 * VECTOR_BYTES)
            subtree_of_each(type, are_products, subtrees, group, at, 4 * VECTOR_BYTES);
        else
            subtree_of_each(type, are_products, subtrees, group, at, bytes);
        vec sums = add_lanes_of_each(type, subtrees);
        if (narrays * size == VECTOR_BYTES)
            vec_store(rows, 0, sums);
        else
            vec_store_part(rows, 0, narrays * size, sums);
    }
}

__attribute__((noinline)) static void cover_array(enum elem_type type, char *rows, size_t row_bytes,
                                                  struct terms terms, uint64_t start)
{
    if (float_else_double(type))
        cover_one(TYPE_FLOAT, rows, row_bytes, terms, start);
    else
        cover_one(TYPE_DOUBLE, rows, row_bytes, terms, start);
}

TEMPLATE void cover_arrays(enum elem_type type, char *rows, size_t row_bytes,
                           const struct arrays *arrays, uint64_t start)
{
    const size_t size = elem_size(type);
    for (size_t first = 0; first < arrays->count;) {
        struct arrays group = some_arrays(arrays, first, lanes_of(type));
        char *columns = rows + first * size;
        if (group.count == 1 || group.nlocal * size > MOST_GROUPED_BYTES) {
            cover_array(type, columns, row_bytes, terms_of(arrays, first, type, arrays->ys != NULL),
                        start);
            first++;
            continue;
        }
        if (group.ys)
            cover_group(type, true, columns, row_bytes, &group, start);
        else
            cover_group(type, false, columns, row_bytes, &group, start);
        first += group.count;
    }
}

/* shmemi_subtree_rows_sse2, shmemi_subtree_rows_avx2,
 * shmemi_subtree_rows_avx512, shmemi_subtree_rows_neon */
void PER_ISA(subtree_rows)(char *rows, size_t row_bytes, const struct arrays *arrays,
                           uint64_t start)
{
    if (float_else_double(arrays->type))
        cover_arrays(TYPE_FLOAT, rows, row_bytes, arrays, start);
    else
        cover_arrays(TYPE_DOUBLE, rows, row_bytes, arrays, start);
}

/* shmemi_array_ordered_sse2, shmemi_array_ordered_avx2,
 * shmemi_array_ordered_avx512, shmemi_array_ordered_neon */
void PER_ISA(array_ordered)(enum elem_type type, struct tree_part *part, uint64_t start,
                            const void *x, const void *y, size_t count)
{
    part->start = start;
    part->count = count;
    part->nsubtrees = (uint64_t)tree_subtree_count(start, count);
    const size_t bytes = count * elem_size(type);
    cover_array(type, (char *)part->subtrees, sizeof(double), (struct terms){x, y, bytes, bytes},
                start);
    for (size_t i = 0; float_else_double(type) && i < part->nsubtrees; i++) {
        float sum;
        memcpy(&sum, &part->subtrees[i], sizeof sum);
        part->subtrees[i] = sum;
    }
}
