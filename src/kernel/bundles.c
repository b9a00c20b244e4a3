/* Merging bundles, and reading the sums from the last. */
#include "arith/bundle.h"
#include "kernel/steps.h"
#include "kernel/variant.h"

/* The sum of some rows. A single field is the commonest case, and there a masked vector would wait
 * for earlier stores and fetch cache lines that it does not need. So is_single is a constant in
 * what follows. */
struct row {
    double single;
    vec vectors[BUNDLE_MOST_ROW_BYTES / VECTOR_BYTES];
};

static inline size_t used_bytes(const struct bundle *bundle)
{
    return bundle->nfields * elem_size(bundle->type);
}

static inline size_t bytes_of_vector(size_t at, size_t bytes)
{
    return bytes - at < VECTOR_BYTES ? bytes - at : VECTOR_BYTES;
}

/* Addition commutes, but for which NaN it passes on, so the side does not matter. */
TEMPLATE void take_row(bool is_single, bool is_first, struct row *sum, const struct bundle *bundle,
                       size_t row)
{
    const void *values = bundle_row(bundle, row);
    if (is_single) {
        double term = bundle->type == TYPE_FLOAT ? *(const float *)values : *(const double *)values;
        sum->single = is_first ? term : tree_add(bundle->type, sum->single, term);
        return;
    }
    for (size_t at = 0, bytes = used_bytes(bundle); at < bytes; at += VECTOR_BYTES) {
        vec *to = &sum->vectors[at / VECTOR_BYTES];
        vec terms = bytes - at >= VECTOR_BYTES ? vec_load(values, at)
                                               : vec_load_part(values, at, bytes - at, (vec){0});
        *to = is_first ? terms : add_reals(bundle->type, *to, terms);
    }
}

/* With canonical NaNs. */
TEMPLATE void store_row(bool is_single, void *to, const struct row *sum,
                        const struct bundle *bundle)
{
    const enum elem_type type = bundle->type;
    if (is_single && type == TYPE_FLOAT)
        *(float *)to = float_canonical((float)sum->single);
    else if (is_single)
        *(double *)to = double_canonical(sum->single);
    for (size_t at = 0, bytes = used_bytes(bundle); at < bytes && !is_single; at += VECTOR_BYTES)
        vec_store_part(to, at, bytes_of_vector(at, bytes),
                       canonical_reals(type, sum->vectors[at / VECTOR_BYTES]));
}

static void move_rows(struct bundle *dest, size_t to, const struct bundle *source, size_t from,
                      size_t count)
{
    const size_t row_bytes = source->row_bytes;
    if (count > 0 && (dest != source || to != from))
        memmove((char *)(dest + 1) + to * row_bytes, bundle_row(source, from), count * row_bytes);
}

/* For parts that meet. The only new subtree is the one that has their border inside it. It grows
 * from the right part's first, by taking in its sibling for as long as that lies within the parts.
 */
TEMPLATE void join_rows(bool is_single, struct bundle *dest, const struct bundle *left,
                        const struct bundle *right)
{
    const uint64_t end = right->start + right->count;
    uint64_t position = right->start, size = UINT64_C(1) << tree_level_at(position, right->count);
    size_t kept = left->nsubtrees, next = 1;
    struct row sum;
    take_row(is_single, true, &sum, right, 0);
    for (;; size *= 2) {
        if (position & size && position - size >= left->start) {
            take_row(is_single, false, &sum, left, --kept);
            position -= size;
        } else if (!(position & size) && end - position - size >= size) {
            take_row(is_single, false, &sum, right, next++);
        } else {
            break;
        }
    }
    /* In this order, dest may be either side. */
    move_rows(dest, kept + 1, right, next, right->nsubtrees - next);
    move_rows(dest, 0, left, 0, kept);
    store_row(is_single, (char *)(dest + 1) + kept * left->row_bytes, &sum, left);
}

static uint8_t greater_8(uint8_t a, uint8_t b)
{
    return a > b ? a : b;
}

static void merge(struct bundle *dest, const struct bundle *left, const struct bundle *right)
{
    const struct bundle *first = left->count ? left : right;
    const bool has_both = left->count && right->count;
    struct bundle joined = *first;
    joined.flags = left->flags | right->flags;
    if (has_both && left->start + left->count != right->start)
        joined.flags |= BUNDLE_IS_MISPLACED;
    joined.count = left->count + right->count;
    joined.nsubtrees = (uint8_t)tree_subtree_count(joined.start, joined.count);
    joined.most_subtrees =
        greater_8(joined.nsubtrees, greater_8(left->most_subtrees, right->most_subtrees));
    if (bundle_has_values(&joined) && has_both && joined.nfields == 1)
        join_rows(true, dest, left, right);
    else if (bundle_has_values(&joined) && has_both)
        join_rows(false, dest, left, right);
    else if (bundle_has_values(&joined))
        move_rows(dest, 0, first, 0, first->nsubtrees);
    *dest = joined;
}

/* Whether the rows suffice depends on which runs of parts are formed on the way. So the sources are
 * merged in the tree's order, like floating-point values, and an algorithm that gives every member
 * the same bits of those gives them the same verdict too. Returns dest, or the only source. */
static const struct bundle *merge_tree(struct bundle *dest, const void *const *sources,
                                       size_t nsources, size_t offset)
{
    if (nsources == 1)
        return (const void *)((const char *)sources[0] + offset);
    struct {
        struct bundle header;
        char rows[BUNDLE_MOST_BYTES - sizeof(struct bundle)];
    } halves[2];
    size_t half = (size_t)1 << floor_log2(nsources - 1);
    const struct bundle *left = merge_tree(&halves[0].header, sources, half, offset);
    merge(dest, left, merge_tree(&halves[1].header, sources + half, nsources - half, offset));
    return dest;
}

/* shmemi_fold_bundles_sse2, shmemi_fold_bundles_avx2,
 * shmemi_fold_bundles_avx512, shmemi_fold_bundles_neon */
void PER_ISA(fold_bundles)(void *dest, const void *const *sources, size_t nsources, size_t count)
{
    for (size_t i = 0, offset = 0; i < count; i++) {
        const struct bundle *first = (const void *)((const char *)sources[0] + offset);
        size_t bytes = bundle_bytes(first->capacity, first->row_bytes);
        struct bundle *to = (void *)((char *)dest + offset);
        if (nsources == 2)
            merge(to, first, (const void *)((const char *)sources[1] + offset));
        else if (merge_tree(to, sources, nsources, offset) != to)
            memcpy(to, first, bytes);
        offset += bytes;
    }
}

TEMPLATE void add_all_rows(bool is_single, void *results, const struct bundle *bundle)
{
    struct row sum;
    size_t row = bundle->nsubtrees - 1;
    take_row(is_single, true, &sum, bundle, row);
    while (row > 0)
        take_row(is_single, false, &sum, bundle, --row);
    store_row(is_single, results, &sum, bundle);
}

/* shmemi_bundle_values_sse2, shmemi_bundle_values_avx2,
 * shmemi_bundle_values_avx512, shmemi_bundle_values_neon */
void PER_ISA(bundle_values)(void *results, const struct bundle *bundle)
{
    if (bundle->nsubtrees == 0)
        memset(results, 0, used_bytes(bundle));
    else if (bundle->nfields == 1)
        add_all_rows(true, results, bundle);
    else
        add_all_rows(false, results, bundle);
}
