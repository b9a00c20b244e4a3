/* Making estimates of single values, merging them and rounding them, a vector at a time. */
#include "kernel/estimate_lanes.h"
#include "kernel/plain.h"
#include "kernel/variant.h"

TEMPLATE void estimate_values(enum elem_type type, struct estimate *estimates, const void *x,
                              size_t count)
{
    for (size_t i = 0; i < count;) {
        if (count - i >= F64_LANES) {
            vec_f64 values = load_as_f64(type, x, i, F64_LANES);
            if (!vec_any(~(vec)(abs_f64(values) < 0x1p960))) {
                vec is_minus_zero = (vec)((vec)values == DOUBLE_SIGN);
                vec seen = SEEN_TERM | (~is_minus_zero & SEEN_NOT_MINUS_ZERO);
                store_estimates(estimates + i, F64_LANES,
                                estimates_of_sums(values, splat_f64(0), splat(0), seen));
                i += F64_LANES;
                continue;
            }
        }
        struct format format = format_of(type);
        estimates[i] = estimate_of_term(format_unpack(format, format_load(format, x, i)));
        i++;
    }
}

/* shmemi_estimate_values_sse2, shmemi_estimate_values_avx2,
 * shmemi_estimate_values_avx512, shmemi_estimate_values_neon */
void PER_ISA(estimate_values)(enum elem_type type, struct estimate *estimates, const void *x,
                              size_t count)
{
    if (float_else_double(type))
        estimate_values(TYPE_FLOAT, estimates, x, count);
    else
        estimate_values(TYPE_DOUBLE, estimates, x, count);
}

/* Adds digits that lie drop bins lower than the sum's. */
TEMPLATE void add_digits(vec sum[ESTIMATE_DIGITS], const vec digits[ESTIMATE_DIGITS], vec drop)
{
    UNROLL
    for (int i = 0; i < ESTIMATE_DIGITS; i++) {
        UNROLL
        for (int from = 0; from <= i; from++)
            sum[i] += digits[from] & (vec)(drop == (uint64_t)(i - from));
    }
}

/* As estimate_merge. The greater of two sets of flags is within their union. */
TEMPLATE struct estimate_lanes merge_lanes(struct estimate_lanes a, struct estimate_lanes b)
{
    vec seen = (a.header | b.header) & (uint64_t)FIELD_MASK << SEEN_SHIFT;
    struct estimate_lanes sum = {(vec)NATIVE_MAX_I16(a.header, b.header) | seen, {{0}}};
    add_digits(sum.digits, a.digits, (sum.header - a.header) & FIELD_MASK);
    add_digits(sum.digits, b.digits, (sum.header - b.header) & FIELD_MASK);
    return sum;
}

/* shmemi_fold_estimates_sse2, shmemi_fold_estimates_avx2,
 * shmemi_fold_estimates_avx512, shmemi_fold_estimates_neon */
void PER_ISA(fold_estimates)(struct estimate *dest, const void *const *sources, size_t nsources,
                             size_t count)
{
    size_t i = 0;
    for (; i + F64_LANES <= count; i += F64_LANES) {
        struct estimate_lanes sum =
            load_estimates((const struct estimate *)sources[0] + i, F64_LANES);
        for (size_t s = 1; s < nsources; s++)
            sum = merge_lanes(sum,
                              load_estimates((const struct estimate *)sources[s] + i, F64_LANES));
        store_estimates(dest + i, F64_LANES, sum);
    }
    for (; i < count; i++) {
        struct estimate sum = ((const struct estimate *)sources[0])[i];
        for (size_t s = 1; s < nsources; s++)
            sum = estimate_merge(&sum, (const struct estimate *)sources[s] + i);
        dest[i] = sum;
    }
}

TEMPLATE vec_f64 digit_as_f64(vec digit, vec place)
{
    vec_f64 pivot = pivot_at(place);
    return (vec_f64)((vec)pivot + digit) - pivot;
}

/* A short cut for estimate_round. Sets *results, except in the lanes of the mask that it returns.
 *
 * The digits become four doubles, exactly. A cascade that counts the radius as lost then stands for
 * every number within that radius, and is sure only if they all round alike. estimate_round would
 * say the same, so the verdict does not depend on the instruction set. */
TEMPLATE vec round_lanes(enum elem_type type, struct estimate_lanes lanes, int parts_log,
                         vec_f64 *results)
{
    /* A radius may always be larger. The cascade needs it below 2^1021. */
    enum { LEAST_RADIUS = PLACE_OF_FIELD_0 + 1, MOST_RADIUS = PLACE_BIAS + 1000 };
    vec top = lanes.header & FIELD_MASK, depth = lanes.header >> DEPTH_SHIFT & FIELD_MASK;
    vec error = lanes.header >> ERROR_SHIFT & FIELD_MASK, seen = lanes.header >> SEEN_SHIFT;
    /* Clamped, so that lanes which are out of range make no infinity or NaN. */
    vec usable_top =
        lesser_of_small(greater_of_small(top, splat(LEAST_VECTOR_TOP)), splat(MOST_VECTOR_TOP));
    vec place = (vec)((vec_u32)usable_top * DIGIT_BITS) - (ESTIMATE_DIGITS - 1) * DIGIT_BITS;

    vec radius = greater_of_small(greater_of_small(place + 1, error) + 1 + (uint64_t)parts_log,
                                  splat(LEAST_RADIUS));
    vec usable_radius = lesser_of_small(radius, splat(MOST_RADIUS));
    /* The opposite of estimate_is_exact. The difference is negative if depth passes the last bin.
     */
    vec is_inexact =
        (vec)((vec_i64)(error | (ABOVE_ALL_BINS + ESTIMATE_DIGITS - 1 - depth - top) >> 63) != 0);

    vec_f64 terms[ESTIMATE_DIGITS];
    vec carry = {0};
    UNROLL
    for (int i = ESTIMATE_DIGITS - 1; i >= 0; i--, place += DIGIT_BITS) {
        vec digit = lanes.digits[i] + carry;
        terms[i] = digit_as_f64(digit & DIGIT_MASK, place);
        carry = (vec)((vec_i64)digit >> DIGIT_BITS);
    }
    struct cascade cascade = {digit_as_f64(carry, place), {0}, {0}};
    cascade.lost = (vec_f64)((usable_radius - PLACE_OF_FIELD_0) << 52 & is_inexact);
    cascade.error = two_sum(&cascade.sum, terms[0]);
    cascade_add(&cascade, terms[1]);
    cascade_add(&cascade, terms[2]);

    vec unsure = cascade_round(type, cascade, results);
    vec_f64 magnitude = abs_f64(*results);
    if (float_else_double(type))
        unsure |= (vec)(magnitude < 0x1p-126) & (vec)(magnitude + cascade.lost != 0);
    return unsure |
           (vec)(((seen ^ SEEN_ORDINARY) | (top ^ usable_top) | (radius ^ usable_radius)) != 0);
}

TEMPLATE size_t round_estimates(enum elem_type type, char *results, uint32_t *undecided,
                                const struct estimate *estimates, size_t count, int parts_log)
{
    const size_t size = elem_size(type);
    size_t nundecided = 0;
    for (size_t first = 0; first < count; first += F64_LANES) {
        size_t n = count - first < F64_LANES ? count - first : F64_LANES;
        struct estimate_lanes lanes = n == F64_LANES ? load_estimates(estimates + first, F64_LANES)
                                                     : load_estimates(estimates + first, n);
        vec_f64 rounded;
        vec unsure = round_lanes(type, lanes, parts_log, &rounded);
        if (n == F64_LANES && !vec_any(unsure)) {
            store_from_f64(type, results, first, F64_LANES, rounded);
            continue;
        }
        for (size_t lane = 0, i = first; lane < n; lane++, i++) {
            if (!unsure[lane])
                store_from_f64(type, results, i, 1, splat_f64(rounded[lane]));
            else if (!shmemi_round_estimate_plain(type, results + i * size, &estimates[i],
                                                  parts_log))
                undecided[nundecided++] = (uint32_t)i;
        }
    }
    return nundecided;
}

/* shmemi_round_estimates_sse2, shmemi_round_estimates_avx2,
 * shmemi_round_estimates_avx512, shmemi_round_estimates_neon */
size_t PER_ISA(round_estimates)(enum elem_type type, void *results, uint32_t *undecided,
                                const struct estimate *estimates, size_t count, int parts_log)
{
    if (float_else_double(type))
        return round_estimates(TYPE_FLOAT, results, undecided, estimates, count, parts_log);
    return round_estimates(TYPE_DOUBLE, results, undecided, estimates, count, parts_log);
}
