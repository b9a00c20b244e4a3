/* The estimates of short arrays. For these the work across lanes would cost more than the terms, so
 * F64_LANES arrays share it. kernel/estimate_steps.h has the method, and the fact from which the
 * bounds follow. */
#include "kernel/estimate_steps.h"
#include "kernel/exponent_range.h"

/* Beyond this, a second pass costs more than the long way's overhead. float_error relies on it. */
enum { SHORT_COUNT = 512 };

/* Arrays side by side. width is a constant, F64_LANES or 1, so that their sums stay in registers.
 */
struct group {
    struct terms arrays[F64_LANES];
    size_t width;
    size_t count;       /* of terms in each */
    size_t whole, rest; /* their bytes in whole vectors, and after those */
    size_t next_group;  /* how many bytes further its fields lie, or 0 */
};

#define FOR_EACH_ARRAY(i, group) UNROLL for (size_t i = 0; i < (group)->width; i++)

/* The exponent field, or one less, of the smallest value that is not zero. It is at least 1, so
 * that every value is a multiple of its last place. leasts are as in struct exponent_range. */
TEMPLATE vec least_field(enum elem_type type, const vec *leasts, size_t width)
{
    vec least = across_lanes(lesser_of_small, leasts, width);
    if (float_else_double(type))
        least = lesser_of_small(least, least << 32);
    return greater_of_small((least & ~DOUBLE_SIGN) >> (63 - format_of(type).exponent_bits),
                            splat(1));
}

/* A sum in each lane, with the place of its error. */
struct short_sums {
    vec_f64 high, low;
    vec error;
    vec is_unusual; /* then the rest means nothing */
};

/* After its chain, a term meets up to 3 roundings across the lanes.
 *
 * Ties are common among short sums, and only an exact estimate decides those. Values are multiples
 * of g, the last place of the least. If their magnitudes add up to less than 2^53 g, so does every
 * partial sum, and nothing is rounded. */
TEMPLATE struct short_sums sum_floats(bool are_products, const struct group *group)
{
    struct float_sum chains[F64_LANES];
    vec sums[F64_LANES], magnitudes[F64_LANES], leasts[F64_LANES];
    FOR_EACH_ARRAY (i, group) {
        chains[i] = (struct float_sum){splat_f64(0), splat_f32(0)};
        add_floats(&chains[i], group->arrays[i], group->whole, group->rest);
        leasts[i] =
            range_of(TYPE_FLOAT, operands_at(group->arrays[i], group->whole, group->rest).x).least;
    }
    for (size_t at = 0; at < group->whole; at += VECTOR_BYTES) {
        FOR_EACH_ARRAY (i, group) {
            add_floats(&chains[i], group->arrays[i], at, VECTOR_BYTES);
            leasts[i] = lesser_of_small(
                leasts[i], range_of(TYPE_FLOAT, vec_load(group->arrays[i].x, at)).least);
        }
    }
    FOR_EACH_ARRAY (i, group) {
        sums[i] = (vec)chains[i].sum;
        magnitudes[i] = (vec)chains[i].magnitudes;
    }

    vec pair = across_lanes(add_f32, magnitudes, group->width);
    /* The bits of a normal float, moved to those of a double. Others are unusual. */
    vec_f64 magnitude =
        (vec_f64)((add_f32(pair >> 32, pair & UINT32_MAX) << 29) + ((uint64_t)(1023 - 127) << 52));
    size_t roundings = float_roundings(are_products, group->count / F32_LANES + 1) + 3;
    struct short_sums result = {.high = (vec_f64)across_lanes(add_f64, sums, group->width),
                                .error = place_above(float_error(magnitude, roundings)),
                                .is_unusual =
                                    ~((vec)(magnitude >= 0x1p-126) & (vec)(magnitude < 0x1p128))};
    if (!are_products) {
        vec field = least_field(TYPE_FLOAT, leasts, group->width);
        vec_f64 limit = (vec_f64)((field - 127 - 23 + 53 + 1023) << 52);
        result.error &= (vec)(magnitude * 1.001 >= limit);
    }
    return result;
}

TEMPLATE struct exponent_range range_at(struct terms terms, size_t at, size_t bytes)
{
    return range_of(TYPE_DOUBLE, rounded_terms(TYPE_DOUBLE, operands_at(terms, at, bytes)));
}

/* The exponent fields of the largest term, and for values, of the least. */
TEMPLATE struct exponent_range find_fields(const struct group *group)
{
    vec mosts[F64_LANES], leasts[F64_LANES];
    FOR_EACH_ARRAY (i, group) {
        struct exponent_range range = range_at(group->arrays[i], group->whole, group->rest);
        mosts[i] = range.most;
        leasts[i] = range.least;
    }
    for (size_t at = 0; at < group->whole; at += VECTOR_BYTES) {
        FOR_EACH_ARRAY (i, group) {
            struct exponent_range range = range_at(group->arrays[i], at, VECTOR_BYTES);
            mosts[i] = greater_of_small(mosts[i], range.most);
            leasts[i] = lesser_of_small(leasts[i], range.least);
        }
    }
    return (struct exponent_range){across_lanes(greater_of_small, mosts, group->width) >> 52,
                                   least_field(TYPE_DOUBLE, leasts, group->width)};
}

/* One pass finds the largest term, so that the pivot needs no check, and the lanes' high sums add
 * up exactly. Let the arrays have up to n = 2^count_log terms. The residues make at most n * q / 2,
 * and each meets at most n roundings, so the low sum is off by less than n^2 * u * q.
 *
 * The residues of values are multiples of g, the last place of the least value. If n * q / 2 is at
 * most 2^53 g, nothing is rounded. */
TEMPLATE struct short_sums sum_doubles(bool are_products, const struct group *group)
{
    const int count_log = group->count > 1 ? floor_log2(group->count - 1) + 1 : 0;
    const struct exponent_range fields = find_fields(group);
    const vec field =
        lesser_of_small(greater_of_small(fields.most, splat(LEAST_FIELD)), splat(MOST_FIELD));
    const vec_f64 pivots = pivot_above(field, count_log);

    struct pivoted_sum chains[F64_LANES];
    vec highs[F64_LANES], lows[F64_LANES];
    FOR_EACH_ARRAY (i, group) {
        chains[i] = (struct pivoted_sum){splat_f64(pivots[i]), splat_f64(0)};
        add_doubles(&chains[i], operands_at(group->arrays[i], group->whole, group->rest));
    }
    for (size_t at = 0; at < group->whole; at += VECTOR_BYTES) {
        size_t ahead = at + group->next_group;
        FORGET(ahead); /* or GCC keeps a second pointer for each array, and runs out of registers */
        FOR_EACH_ARRAY (i, group) {
            if (!are_products && group->width > 1)
                prefetch(group->arrays[i].x, ahead);
            add_doubles(&chains[i], operands_at(group->arrays[i], at, VECTOR_BYTES));
        }
    }
    FOR_EACH_ARRAY (i, group) {
        highs[i] = (vec)(chains[i].sum - pivots[i]);
        lows[i] = (vec)chains[i].low;
    }

    vec q_place = exponent_field(pivots) + PLACE_OF_FIELD_0 - 52;
    struct short_sums result = {.high = (vec_f64)across_lanes(add_f64, highs, group->width),
                                .low = (vec_f64)across_lanes(add_f64, lows, group->width),
                                .error = q_place + 2 * (uint64_t)count_log - 53,
                                .is_unusual = (vec)(field != fields.most)};
    if (!are_products) {
        vec g_place = fields.least + PLACE_OF_FIELD_0 - 52;
        result.error &= (vec)((vec_i64)(q_place + (uint64_t)count_log - 1) > (vec_i64)g_place + 53);
    }
    return result;
}

/* For arrays [first, first + count). The lanes beyond those repeat the last. */
TEMPLATE struct short_sums sum_group(enum elem_type type, bool are_products,
                                     const struct arrays *arrays, size_t first, size_t count,
                                     size_t width)
{
    const size_t bytes = arrays->nlocal * elem_size(type);
    struct group group;
    group.width = width;
    group.count = arrays->nlocal;
    group.rest = bytes % VECTOR_BYTES;
    group.whole = bytes - group.rest;
    group.next_group =
        first + 2 * width <= arrays->count ? width * arrays->ld * elem_size(type) : 0;
    FOR_EACH_ARRAY (i, &group)
        group.arrays[i] = terms_of(arrays, first + (i < count ? i : count - 1), type, are_products);
    return float_else_double(type) ? sum_floats(are_products, &group)
                                   : sum_doubles(are_products, &group);
}

TEMPLATE struct short_sums sum_some(enum elem_type type, bool are_products,
                                    const struct arrays *arrays, size_t first, size_t count)
{
    return count == 1 ? sum_group(type, are_products, arrays, first, 1, 1)
                      : sum_group(type, are_products, arrays, first, count, F64_LANES);
}

TEMPLATE void estimate_short(struct estimate *estimates, const struct arrays *arrays, size_t first,
                             size_t count)
{
    const struct short_sums sums = WITH_KIND(arrays, sum_some, first, count);
    store_some_estimates(estimates + first, count,
                         estimates_of_sums((vec_f64)((vec)sums.high & ~sums.is_unusual),
                                           (vec_f64)((vec)sums.low & ~sums.is_unusual), sums.error,
                                           splat(SEEN_ORDINARY)));
    for (size_t i = 0; i < count && vec_any(sums.is_unusual); i++)
        if (sums.is_unusual[i])
            PER_ISA(estimate_long)(estimates, arrays, first + i, 1);
}

/* shmemi_estimate_arrays_sse2, shmemi_estimate_arrays_avx2,
 * shmemi_estimate_arrays_avx512, shmemi_estimate_arrays_neon */
void PER_ISA(estimate_arrays)(struct estimate *estimates, const struct arrays *arrays)
{
    for (size_t first = 0, count; first < arrays->count; first += count) {
        const size_t left = arrays->count - first;
        count = left >= F64_LANES ? F64_LANES : left > F64_LANES / 4 ? left : 1;
        if (arrays->nlocal <= SHORT_COUNT && has_steps(arrays))
            estimate_short(estimates, arrays, first, count);
        else
            PER_ISA(estimate_long)(estimates, arrays, first, count);
    }
}
