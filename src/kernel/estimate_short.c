/* The estimates of short arrays. For these the work across lanes would cost more than the terms, so
 * F64_LANES arrays share it. kernel/estimate_steps.h has the method, and the fact from which the
 * bounds follow. */
#include "kernel/estimate_steps.h"
#include "kernel/exponent_range.h"

/* Beyond this, a second pass costs more than the long way's overhead. float_error relies on it. */
enum { SHORT_COUNT = 512 };

/* Lane i is what step makes of all lanes of vectors[i]. Those from count on are taken as zeros. */
TEMPLATE vec across_lanes(step_fn *step, vec vectors[F64_LANES], size_t count)
{
    for (size_t i = count; i < F64_LANES; i++)
        vectors[i] = splat(0);
    vec level[F64_LANES];
    UNROLL
    for (size_t i = 0; i < F64_LANES; i++)
        level[i] = vectors[i];
    UNROLL
    for (size_t n = F64_LANES / 2; n > 0; n /= 2) {
        UNROLL
        for (size_t i = 0; i < n; i++)
            level[i] = step(even_lanes(level[2 * i], level[2 * i + 1]),
                            odd_lanes(level[2 * i], level[2 * i + 1]));
    }
    return level[0];
}

static inline vec most_step(vec a, vec b)
{
    return (vec)NATIVE_MAX_I16(a, b);
}

static inline vec least_step(vec a, vec b)
{
    return (vec)NATIVE_MIN_I16(a, b);
}

/* The exponent field, or one less, of the smallest value that is not zero. It is at least 1, so that
 * every value is a multiple of its last place. */
TEMPLATE vec least_field(enum elem_type type, vec leasts[F64_LANES], size_t count)
{
    vec least = across_lanes(least_step, leasts, count);
    if (float_else_double(type))
        least = least_step(least, least << 32);
    return greater_of_small((least & ~DOUBLE_SIGN) >> (63 - format_of(type).exponent_bits), splat(1));
}

/* A sum in each lane, with the place of its error. */
struct short_sums {
    vec_f64 high, low;
    vec error;
    vec is_unusual; /* then the rest means nothing */
};

TEMPLATE int count_log_of(const struct arrays *arrays)
{
    return arrays->nlocal > 1 ? floor_log2(arrays->nlocal - 1) + 1 : 0;
}

/* A term meets a rounding for each vector, one as the halves are added, and up to 3 across lanes.
 *
 * Ties are common among short sums, and only an exact estimate decides those. Values are multiples of
 * g, the last place of the least. If their magnitudes add up to less than 2^53 g, so does every
 * partial sum, and nothing is rounded. */
TEMPLATE struct short_sums sum_short_floats(bool are_products, const struct arrays *arrays,
                                            size_t first, size_t count)
{
    vec sums[F64_LANES], magnitudes[F64_LANES], leasts[F64_LANES];
    for (size_t i = 0; i < count; i++) {
        struct terms terms = terms_of(arrays, first + i, TYPE_FLOAT, are_products);
        size_t whole = terms.bytes - terms.bytes % VECTOR_BYTES;
        struct float_sum sum = {0};
        add_floats(&sum, terms, whole, terms.bytes % VECTOR_BYTES);
        vec least = range_of(TYPE_FLOAT, last_operands_at(terms, whole).x).least;
        for (size_t at = 0; at < whole; at += VECTOR_BYTES) {
            add_floats(&sum, terms, at, VECTOR_BYTES);
            least = least_step(least, range_of(TYPE_FLOAT, vec_load(terms.x, at)).least);
        }
        sums[i] = (vec)(sum.halves[0] + sum.halves[1]);
        magnitudes[i] = (vec)sum.magnitudes;
        leasts[i] = least;
    }

    vec pair = across_lanes(add_f32, magnitudes, count);
    vec_f32 lanes = (vec_f32)(pair >> 32) + (vec_f32)(pair & UINT32_MAX);
    /* The bits of a normal float, moved to those of a double. Others are unusual. */
    vec_f64 magnitude = (vec_f64)(((vec)lanes << 29) + ((uint64_t)(1023 - 127) << 52));
    struct short_sums result = {
        .high = (vec_f64)across_lanes(add_f64, sums, count),
        .error = place_above(float_error(magnitude, arrays->nlocal / F32_LANES + 5)),
        .is_unusual = ~((vec)(magnitude >= 0x1p-126) & (vec)(magnitude < 0x1p128))};
    if (!are_products) {
        vec field = least_field(TYPE_FLOAT, leasts, count);
        vec_f64 limit = (vec_f64)((field - 127 - 23 + 53 + 1023) << 52);
        result.error &= (vec)(magnitude * 1.001 >= limit);
    }
    return result;
}

/* One pass finds the largest term, so that the pivot needs no check, and the lanes' high sums add up
 * exactly. Let the arrays have up to n = 2^count_log terms. The residues make at most n * q / 2, and
 * each meets at most n roundings, so the low sum is off by less than n^2 * u * q.
 *
 * The residues of values are multiples of g, the last place of the least value. If n * q / 2 is at
 * most 2^53 g, nothing is rounded. */
TEMPLATE struct short_sums sum_short_doubles(bool are_products, const struct arrays *arrays,
                                             size_t first, size_t count)
{
    const size_t whole = arrays->nlocal / F64_LANES * VECTOR_BYTES;
    const size_t rest = arrays->nlocal % F64_LANES * sizeof(double);
    const int count_log = count_log_of(arrays);
    vec mosts[F64_LANES], leasts[F64_LANES], highs[F64_LANES], lows[F64_LANES];
    for (size_t i = 0; i < count; i++) {
        struct terms terms = terms_of(arrays, first + i, TYPE_DOUBLE, are_products);
        struct exponent_range range =
            range_of(TYPE_DOUBLE, rounded_terms(TYPE_DOUBLE, operands_at(terms, whole, rest)));
        for (size_t at = 0; at < whole; at += VECTOR_BYTES) {
            vec next = rounded_terms(TYPE_DOUBLE, operands_at(terms, at, VECTOR_BYTES));
            range = range_union(range, range_of(TYPE_DOUBLE, next));
        }
        mosts[i] = range.most;
        leasts[i] = range.least;
    }
    vec most = across_lanes(most_step, mosts, count) >> 52;
    vec field = least_step(most_step(most, splat(LEAST_FIELD)), splat(MOST_FIELD));
    const vec_f64 pivots = pivot_above(field, count_log);

    for (size_t i = 0; i < count; i++) {
        struct terms terms = terms_of(arrays, first + i, TYPE_DOUBLE, are_products);
        const vec_f64 pivot = splat_f64(pivots[i]);
        struct pivoted_sum chain = {pivot, {0}};
        add_doubles(&chain, operands_at(terms, whole, rest));
        for (size_t at = 0; at < whole; at += VECTOR_BYTES)
            add_doubles(&chain, operands_at(terms, at, VECTOR_BYTES));
        highs[i] = (vec)(chain.sum - pivot);
        lows[i] = (vec)chain.low;
    }

    vec q_place = exponent_field(pivots) + PLACE_OF_FIELD_0 - 52;
    struct short_sums result = {.high = (vec_f64)across_lanes(add_f64, highs, count),
                                .low = (vec_f64)across_lanes(add_f64, lows, count),
                                .error = q_place + 2 * (uint64_t)count_log - 53,
                                .is_unusual = (vec)(field != most)};
    if (!are_products) {
        vec g_place = least_field(TYPE_DOUBLE, leasts, count) + PLACE_OF_FIELD_0 - 52;
        result.error &= (vec)((vec_i64)(q_place + (uint64_t)count_log - 1) > (vec_i64)g_place + 53);
    }
    return result;
}

TEMPLATE bool estimate_short(enum elem_type type, bool are_products, const struct arrays *arrays,
                             struct estimate *estimates)
{
    for (size_t first = 0; first < arrays->count; first += F64_LANES) {
        size_t count = arrays->count - first < F64_LANES ? arrays->count - first : F64_LANES;
        struct short_sums sums = float_else_double(type)
                                     ? sum_short_floats(are_products, arrays, first, count)
                                     : sum_short_doubles(are_products, arrays, first, count);
        struct estimate_lanes lanes =
            estimates_of_sums((vec_f64)((vec)sums.high & ~sums.is_unusual),
                              (vec_f64)((vec)sums.low & ~sums.is_unusual), sums.error,
                              splat(SEEN_ORDINARY));
        if (count == F64_LANES)
            store_estimates(estimates + first, F64_LANES, lanes);
        else
            store_estimates(estimates + first, count, lanes);
        for (size_t i = 0; i < count && vec_any(sums.is_unusual); i++)
            if (sums.is_unusual[i])
                PER_ISA(estimate_long)(&estimates[first + i], arrays, first + i);
    }
    return true;
}

/* shmemi_estimate_arrays_sse2, shmemi_estimate_arrays_avx2,
 * shmemi_estimate_arrays_avx512, shmemi_estimate_arrays_neon */
void PER_ISA(estimate_arrays)(struct estimate *estimates, const struct arrays *arrays)
{
    if (arrays->nlocal <= SHORT_COUNT && WITH_KIND(arrays, estimate_short, estimates))
        return;
    for (size_t i = 0; i < arrays->count; i++)
        PER_ISA(estimate_long)(&estimates[i], arrays, i);
}
