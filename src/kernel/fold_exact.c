/* Elementwise exact sums, by the cheapest of three methods that is provably right:
 *
 *   1. a few values of like size are summed without any rounding, in one or two doubles;
 *   2. other sums go through a cascade, which knows whether it has rounded correctly;
 *   3. the elements for which it cannot tell are done in fixed point.
 */
#include "kernel/cascade.h"
#include "kernel/extent.h"
#include "kernel/plain.h"
#include "kernel/variant.h"

enum {
    GROUP_LOG = 3,
    GROUP = 1 << GROUP_LOG,
    STRIP_VECTORS = 64,
    /* The pivot's exponent is this far above the largest value's, so that adding a group to it
     * cannot change that exponent. */
    PIVOT_LIFT = GROUP_LOG + 2,
    /* How far apart exponents may be for the sums of method 1 to fit in 53 bits. */
    DOUBLE_SPREAD = 54 - PIVOT_LIFT - GROUP_LOG,
    FLOAT_SPREAD = 53 - 24 - GROUP_LOG,
};

/* Finds high + low = x[0] + ... + x[n - 1], or returns false. Both are -0 just when all x are. */
TEMPLATE bool split_sum(const vec_f64 *x, size_t n, vec_f64 *high, vec_f64 *low)
{
    struct extent extent = extent_of(TYPE_DOUBLE, (vec)x[0]);
    UNROLL
    for (size_t s = 1; s < n; s++)
        extent = extent_union(extent, extent_of(TYPE_DOUBLE, (vec)x[s]));
    if (vec_any(extent_exceeds(TYPE_DOUBLE, extent, 2045 - PIVOT_LIFT, DOUBLE_SPREAD)))
        return false;

    /* Each addition to the pivot takes the part of x above the pivot's last place. */
    vec_f64 pivot = (vec_f64)((extent.most & DOUBLE_INFINITY) +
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

/* Adds elements [index, index + lanes) of up to GROUP sources. */
TEMPLATE void add_group(enum elem_type type, struct cascade *cascade, const void *const *sources,
                        size_t n, size_t index, size_t lanes)
{
    vec_f64 x[GROUP], high, low;
    UNROLL
    for (size_t s = 0; s < GROUP; s++)
        x[s] = s < n ? load_as_f64(type, sources[s], index, lanes) : splat_f64(-0.0);

    struct cascade sum = *cascade;
    if (n > 2 && split_sum(x, GROUP, &high, &low)) {
        cascade_add(&sum, high);
        cascade_add(&sum, low);
    } else {
        for (size_t s = 0; s < n; s++)
            cascade_add(&sum, load_as_f64(type, sources[s], index, lanes));
    }
    *cascade = sum;
}

/* Methods 2 and 3, for nvectors times lanes elements from first on. */
TEMPLATE void fold_strip(enum elem_type type, void *dest, const void *const *sources,
                         size_t nsources, size_t first, size_t nvectors, size_t lanes)
{
    struct cascade sums[STRIP_VECTORS];
    for (size_t v = 0; v < nvectors; v++)
        sums[v] = cascade_empty();
    for (size_t s = 0; s < nsources; s += GROUP) {
        size_t n = nsources - s < GROUP ? nsources - s : GROUP;
        for (size_t v = 0; v < nvectors; v++)
            add_group(type, &sums[v], sources + s, n, first + v * lanes, lanes);
    }

    for (size_t v = 0; v < nvectors; v++) {
        size_t index = first + v * lanes;
        vec_f64 result;
        vec unsure = cascade_round(type, sums[v], &result);
        if (!vec_any(unsure)) {
            store_from_f64(type, dest, index, lanes, result);
            continue;
        }
        for (size_t lane = 0; lane < lanes; lane++) {
            if (unsure[lane])
                shmemi_exact_element(type, dest, sources, nsources, index + lane);
            else
                store_from_f64(type, dest, index + lane, 1, splat_f64(result[lane]));
        }
    }
}

TEMPLATE void fold_strips(enum elem_type type, void *dest, const void *const *sources,
                          size_t nsources, size_t first, size_t end)
{
    while (end - first >= F64_LANES) {
        size_t nvectors = (end - first) / F64_LANES;
        nvectors = nvectors < STRIP_VECTORS ? nvectors : STRIP_VECTORS;
        fold_strip(type, dest, sources, nsources, first, nvectors, F64_LANES);
        first += nvectors * F64_LANES;
    }
    if (first < end)
        fold_strip(type, dest, sources, nsources, first, end - first, 1);
}

__attribute__((noinline)) static void fold_carefully(enum elem_type type, void *dest,
                                                     const void *const *sources, size_t nsources,
                                                     size_t first, size_t end)
{
    if (type == TYPE_FLOAT)
        fold_strips(TYPE_FLOAT, dest, sources, nsources, first, end);
    else
        fold_strips(TYPE_DOUBLE, dest, sources, nsources, first, end);
}

/* Method 1 for the vector of elements at index. Returns false, having written nothing, if it does
 * not apply. */
TEMPLATE bool try_doubles(void *dest, const void *const *sources, size_t n, size_t index)
{
    vec_f64 x[GROUP], high, low;
    UNROLL
    for (size_t s = 0; s < n; s++)
        x[s] = load_as_f64(TYPE_DOUBLE, sources[s], index, F64_LANES);
    if (!split_sum(x, n, &high, &low))
        return false;
    store_from_f64(TYPE_DOUBLE, dest, index, F64_LANES, high + low);
    return true;
}

TEMPLATE bool try_floats(void *dest, const void *const *sources, size_t n, size_t index)
{
    struct extent extent = extent_of(TYPE_FLOAT, vec_load(sources[0], index * sizeof(float)));
    vec_f64 left = load_as_f64(TYPE_FLOAT, sources[0], index, F64_LANES);
    vec_f64 right = load_as_f64(TYPE_FLOAT, sources[0], index + F64_LANES, F64_LANES);
    UNROLL
    for (size_t s = 1; s < n; s++) {
        vec x = vec_load(sources[s], index * sizeof(float));
        extent = extent_union(extent, extent_of(TYPE_FLOAT, x));
        left += load_as_f64(TYPE_FLOAT, sources[s], index, F64_LANES);
        right += load_as_f64(TYPE_FLOAT, sources[s], index + F64_LANES, F64_LANES);
    }
    if (vec_any(extent_exceeds(TYPE_FLOAT, extent, 254, FLOAT_SPREAD)))
        return false;
    store_from_f64(TYPE_FLOAT, dest, index, F64_LANES, left);
    store_from_f64(TYPE_FLOAT, dest, index + F64_LANES, F64_LANES, right);
    return true;
}

/* Applies method 1 to a constant number of sources from index on, and returns where it stopped. */
TEMPLATE size_t try_vectors(enum elem_type type, void *dest, const void *const *sources, size_t n,
                            size_t index, size_t count)
{
    const void *from[GROUP];
    UNROLL
    for (size_t s = 0; s < n; s++)
        from[s] = sources[s];

    size_t lanes = VECTOR_BYTES / real_size(type);
    while (index + lanes <= count && (type == TYPE_FLOAT ? try_floats(dest, from, n, index)
                                                         : try_doubles(dest, from, n, index)))
        index += lanes;
    return index;
}

TEMPLATE size_t try_group(enum elem_type type, void *dest, const void *const *sources, size_t n,
                          size_t index, size_t count)
{
    switch (n) {
    case 3:
        return try_vectors(type, dest, sources, 3, index, count);
    case 4:
        return try_vectors(type, dest, sources, 4, index, count);
    case 5:
        return try_vectors(type, dest, sources, 5, index, count);
    case 6:
        return try_vectors(type, dest, sources, 6, index, count);
    case 7:
        return try_vectors(type, dest, sources, 7, index, count);
    case 8:
        return try_vectors(type, dest, sources, 8, index, count);
    default:
        return index;
    }
}

void PER_ISA(fold_exact)(enum elem_type type, void *dest, const void *const *sources,
                         size_t nsources, size_t count)
{
    /* While method 1 keeps failing at once, it is tried less and less often. */
    size_t detour = nsources > GROUP ? count : F32_LANES;
    for (size_t index = 0; index < count;) {
        size_t stop = type == TYPE_FLOAT
                          ? try_group(TYPE_FLOAT, dest, sources, nsources, index, count)
                          : try_group(TYPE_DOUBLE, dest, sources, nsources, index, count);
        if (stop == count)
            return;
        detour = stop == index ? 2 * detour : F32_LANES;
        index = count - stop < detour ? count : stop + detour;
        fold_carefully(type, dest, sources, nsources, stop, index);
    }
}
