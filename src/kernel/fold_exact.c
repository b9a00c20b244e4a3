/* Elementwise exact sums, by the cheapest of three methods that is provably right:
 *
 *   1. a few values of like size are summed without any rounding, in one or two doubles;
 *   2. other sums go through a cascade, which knows whether it has rounded correctly;
 *   3. the elements for which it cannot tell are done in fixed point.
 */
#include "kernel/cascade.h"
#include "kernel/exponent_range.h"
#include "kernel/plain.h"
#include "kernel/variant.h"

enum {
    GROUP_LOG = 3,
    GROUP = 1 << GROUP_LOG,
    STRIP = 512,
    /* The pivot's exponent is this far above the largest value's, so that adding a group to it
     * cannot change that exponent. */
    PIVOT_LIFT = GROUP_LOG + 2,
    /* How far apart exponents may be for the sums of method 1 to fit in 53 bits. Of a double, the
     * pivot leaves at most 2^(PIVOT_LIFT - 1) last places of the largest value. A group of those is
     * at most 2^(GROUP_LOG + PIVOT_LIFT - 1 + spread) last places of the least. */
    DOUBLE_SPREAD = 54 - PIVOT_LIFT - GROUP_LOG,
    /* A group of floats is below 2^(GROUP_LOG + 24 + spread) last places of the least. */
    FLOAT_SPREAD = 53 - 24 - GROUP_LOG,
};

/* Finds high + low = x[0] + ... + x[n - 1], or returns false. Both are -0 just when all x are. */
TEMPLATE bool split_sum(const vec_f64 *x, size_t n, vec_f64 *high, vec_f64 *low)
{
    struct exponent_range range = range_of(TYPE_DOUBLE, (vec)x[0]);
    UNROLL
    for (size_t s = 1; s < n; s++)
        range = range_union(range, range_of(TYPE_DOUBLE, (vec)x[s]));
    if (!range_within(TYPE_DOUBLE, range, 2045 - PIVOT_LIFT, DOUBLE_SPREAD))
        return false;

    /* Each addition to the pivot takes the part of x above the pivot's last place. */
    vec_f64 pivot = (vec_f64)((range.most & DOUBLE_INFINITY) +
                              ((uint64_t)PIVOT_LIFT << 52 | UINT64_C(1) << 51));
    vec_f64 sum = pivot, rest = splat_f64(-0.0);
    UNROLL
    for (size_t s = 0; s < n; s++) {
        vec_f64 before = sum;
        sum += x[s];
        rest += x[s] - (sum - before);
    }
    *high = -(pivot - sum);
    *low = rest;
    return true;
}

/* Method 1 for a vector of each of n <= GROUP sources. The sums of doubles are parts[0] + parts[1].
 * For floats, each part has the sums of half the vector. */
TEMPLATE bool sum_unrounded(enum elem_type type, const void *const *sources, size_t n, size_t index,
                            vec_f64 parts[2])
{
    if (!float_else_double(type)) {
        vec_f64 x[GROUP];
        UNROLL
        for (size_t s = 0; s < n; s++)
            x[s] = load_as_f64(type, sources[s], index, F64_LANES);
        return split_sum(x, n, &parts[0], &parts[1]);
    }

    struct exponent_range range = range_of(type, vec_load(sources[0], index * sizeof(float)));
    parts[0] = parts[1] = splat_f64(-0.0);
    UNROLL
    for (size_t s = 0; s < n; s++) {
        if (s > 0)
            range = range_union(range, range_of(type, vec_load(sources[s], index * sizeof(float))));
        parts[0] += load_as_f64(type, sources[s], index, F64_LANES);
        parts[1] += load_as_f64(type, sources[s], index + F64_LANES, F64_LANES);
    }
    return range_within(type, range, 254, FLOAT_SPREAD);
}

/* Rounds the cascade of elements [index, index + lanes), resorting to method 3. */
TEMPLATE void finish(enum elem_type type, void *dest, const void *const *sources, size_t nsources,
                     struct cascade cascade, size_t index, size_t lanes)
{
    vec_f64 result;
    vec unsure = cascade_round(type, cascade, &result);
    if (!vec_any(unsure)) {
        store_from_f64(type, dest, index, lanes, result);
        return;
    }
    for (size_t lane = 0; lane < lanes; lane++) {
        if (unsure[lane])
            shmemi_exact_element(type, dest, sources, nsources, index + lane);
        else
            store_from_f64(type, dest, index + lane, 1, splat_f64(result[lane]));
    }
}

/* Adds elements [first, first + count) of n <= GROUP sources to a cascade for each F64_LANES. */
TEMPLATE void add_group(enum elem_type type, struct cascade *sums, const void *const *sources,
                        size_t n, size_t first, size_t count, bool try_unrounded)
{
    size_t halves = float_else_double(type) ? 2 : 1;
    for (size_t index = first; index < first + count; index += halves * F64_LANES, sums += halves) {
        vec_f64 parts[2];
        if (try_unrounded && sum_unrounded(type, sources, GROUP, index, parts)) {
            cascade_add(&sums[0], parts[0]);
            cascade_add(&sums[halves - 1], parts[1]);
            continue;
        }
        for (size_t half = 0; half < halves; half++) {
            struct cascade sum = sums[half];
            for (size_t s = 0; s < n; s++)
                cascade_add(&sum,
                            load_as_f64(type, sources[s], index + half * F64_LANES, F64_LANES));
            sums[half] = sum;
        }
    }
}

/* Method 2 for whole vectors. A strip at a time, so that each source is read in long runs. */
TEMPLATE void fold_strips(enum elem_type type, void *dest, const void *const *sources,
                          size_t nsources, size_t first, size_t end)
{
    struct cascade sums[STRIP / F64_LANES];
    for (; first < end; first += STRIP) {
        size_t count = end - first < STRIP ? end - first : STRIP;
        for (size_t v = 0; v < count / F64_LANES; v++)
            sums[v] = cascade_empty();
        for (size_t s = 0; s < nsources; s += GROUP) {
            size_t n = nsources - s < GROUP ? nsources - s : GROUP;
            add_group(type, sums, sources + s, n, first, count, n == GROUP && nsources > GROUP);
        }
        for (size_t v = 0; v < count / F64_LANES; v++)
            finish(type, dest, sources, nsources, sums[v], first + v * F64_LANES, F64_LANES);
    }
}

__attribute__((noinline)) static void fold_carefully(enum elem_type type, void *dest,
                                                     const void *const *sources, size_t nsources,
                                                     size_t first, size_t end)
{
    if (float_else_double(type))
        fold_strips(TYPE_FLOAT, dest, sources, nsources, first, end);
    else
        fold_strips(TYPE_DOUBLE, dest, sources, nsources, first, end);
}

/* Applies method 1 to a constant number of sources from index on, and returns where it stopped. */
TEMPLATE size_t try_vectors(enum elem_type type, void *dest, const void *const *sources, size_t n,
                            size_t index, size_t end)
{
    const void *from[GROUP];
    UNROLL
    for (size_t s = 0; s < n; s++)
        from[s] = sources[s];

    vec_f64 parts[2];
    for (; index < end && sum_unrounded(type, from, n, index, parts);
         index += VECTOR_BYTES / elem_size(type)) {
        if (!float_else_double(type)) {
            store_from_f64(type, dest, index, F64_LANES, parts[0] + parts[1]);
        } else {
            store_from_f64(type, dest, index, F64_LANES, parts[0]);
            store_from_f64(type, dest, index + F64_LANES, F64_LANES, parts[1]);
        }
    }
    return index;
}

TEMPLATE size_t try_group(enum elem_type type, void *dest, const void *const *sources, size_t n,
                          size_t index, size_t end)
{
    switch (n) {
    case 3:
        return try_vectors(type, dest, sources, 3, index, end);
    case 4:
        return try_vectors(type, dest, sources, 4, index, end);
    case 5:
        return try_vectors(type, dest, sources, 5, index, end);
    case 6:
        return try_vectors(type, dest, sources, 6, index, end);
    case 7:
        return try_vectors(type, dest, sources, 7, index, end);
    case 8:
        return try_vectors(type, dest, sources, 8, index, end);
    default:
        return index;
    }
}

__attribute__((noinline)) static void fold_vectors(enum elem_type type, void *dest,
                                                   const void *const *sources, size_t nsources,
                                                   size_t end)
{
    bool floats = float_else_double(type);
    /* While method 1 keeps failing at once, it is tried less and less often. */
    size_t detour = nsources > GROUP ? end : F32_LANES;
    for (size_t index = 0; index < end;) {
        size_t stop = floats ? try_group(TYPE_FLOAT, dest, sources, nsources, index, end)
                             : try_group(TYPE_DOUBLE, dest, sources, nsources, index, end);
        if (stop == end)
            return;
        detour = stop == index ? 2 * detour : F32_LANES;
        index = end - stop < detour ? end : stop + detour;
        fold_carefully(type, dest, sources, nsources, stop, index);
    }
}

/* For a lone element, latency counts, and method 2 has no more of it than method 1. The first
 * two terms skip lost, so it takes a third to make that NaN after an overflow. */
TEMPLATE void fold_element(enum elem_type type, void *dest, const void *const *sources,
                           size_t nsources, size_t index)
{
    struct cascade sum = {load_as_f64(type, sources[0], index, 1), {0}, {0}};
    sum.error = two_sum(&sum.sum, load_as_f64(type, sources[1], index, 1));
    for (size_t s = 2; s < nsources; s++)
        cascade_add(&sum, load_as_f64(type, sources[s], index, 1));
    finish(type, dest, sources, nsources, sum, index, 1);
}

/* shmemi_fold_exact_sse2, shmemi_fold_exact_avx2,
 * shmemi_fold_exact_avx512, shmemi_fold_exact_neon */
void PER_ISA(fold_exact)(enum elem_type type, void *dest, const void *const *sources,
                         size_t nsources, size_t count)
{
    size_t index = count - (float_else_double(type) ? count % F32_LANES : count % F64_LANES);
    if (index > 0)
        fold_vectors(type, dest, sources, nsources, index);
    for (; index < count; index++) {
        if (float_else_double(type))
            fold_element(TYPE_FLOAT, dest, sources, nsources, index);
        else
            fold_element(TYPE_DOUBLE, dest, sources, nsources, index);
    }
}
