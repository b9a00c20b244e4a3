/* The steps by which the sums of arrays are estimated, at nearly the speed of a plain sum.
 *
 * Floats and their products are exactly doubles, and are simply added as such.
 *
 * Doubles are added to a much larger pivot, whose last place is q. Suppose that s and t = fl(s + x)
 * both have the pivot's sign and exponent. Then t - s is exact, and the residue x - (t - s) is at
 * most q / 2. So the high sum, t less the pivot, is exact, and only the low sum of the residues is
 * rounded. A residue is exactly a double. If x is a product, fused operations give t, and the
 * residue with one rounding.
 *
 * All bounds come from one fact. Let u = 2^-53, and let terms be added in any order, so that none
 * meets more than d roundings. Then the error is at most d * u / (1 - d * u) times the sum of their
 * magnitudes, which is below 1.001 * d * u times that sum for the d used here. Additions lose
 * nothing to underflow. A product's residue may lose 2^-1075, but the bounds count each as q / 2,
 * which is above 2^-960, so that is far within the 0.001.
 *
 * What is not finite or is extremely large goes through an accumulator instead.
 */
#ifndef KERNEL_ESTIMATE_STEPS_H
#define KERNEL_ESTIMATE_STEPS_H

#include "kernel/estimate_lanes.h"
#include "kernel/terms.h"
#include "kernel/variant.h"

enum {
    /* The exponent fields of the doubles for which a pivot is made. */
    LEAST_FIELD = 1023 - 900,
    MOST_FIELD = 1023 + 900,
};

struct pivoted_sum {
    vec_f64 sum, low;
};

TEMPLATE void add_doubles(struct pivoted_sum *chain, struct operands operands)
{
    vec_f64 x = (vec_f64)operands.x;
#if HAVE_FMA
    if (operands.are_factors) {
        x = (vec_f64)kept_in_register(operands.x);
        vec_f64 y = (vec_f64)kept_in_register(operands.y), before = chain->sum;
        chain->sum = (vec_f64)NATIVE_FMA(x, y, before);
        chain->low += (vec_f64)NATIVE_FMA(x, y, before - chain->sum);
        return;
    }
#endif
    peel(&chain->sum, &x);
    chain->low += x;
}

struct float_sum {
    vec_f64 sum;
    vec_f32 magnitudes;
};

TEMPLATE void add_floats(struct float_sum *chain, struct terms terms, size_t at, size_t bytes)
{
    struct operands operands = operands_at(terms, at, bytes);
    chain->magnitudes += (vec_f32)((vec_u32)rounded_terms(TYPE_FLOAT, operands) & ~FLOAT_SIGN);
    /* Widening straight from memory saves a shuffle. */
    const bool is_whole = __builtin_constant_p(bytes) && bytes == VECTOR_BYTES;
    const void *xs = is_whole ? (const void *)(terms.x + at) : &operands.x;
    vec_f64 first = load_widened(xs, 0);
    vec_f64 second = load_widened(xs, F64_LANES);
    if (!terms.y) {
        chain->sum += add_on_multiplier(first, second);
        return;
    }
    const void *ys = is_whole ? (const void *)(terms.y + at) : &operands.y;
    chain->sum = add_exact_product(chain->sum, first, load_widened(ys, 0));
    chain->sum = add_exact_product(chain->sum, second, load_widened(ys, F64_LANES));
}

/* The most roundings that a term meets in a chain of so many steps. */
TEMPLATE size_t float_roundings(bool are_products, size_t steps)
{
    return are_products ? 2 * steps : steps + 1;
}

/* A bound on the error of sums of up to 512 floats or products, with at most d roundings of each.
 *
 * magnitudes was summed in float, with at most 513 roundings, which shrink it by less than 2^-14.
 * Products that underflowed lost at most 2^-150 each, and 2^-141 in all. */
TEMPLATE vec_f64 float_error(vec_f64 magnitudes, size_t d)
{
    return (magnitudes + 0x1p-141) * ((double)d * 0x1.01p-53);
}

/* The place of a power of two that is above the bound. */
TEMPLATE vec place_above(vec_f64 bound)
{
    return exponent_field(bound) + PLACE_OF_FIELD_0 + 1;
}

/* A pivot of 1.5 * 2^E that keeps its exponent through 2^count_log terms with this exponent field.
 * They are below 2^(field - 1022), so with their roundings they move it by less than 2^(E - 1). */
TEMPLATE vec_f64 pivot_above(vec field, int count_log)
{
    return (vec_f64)((field + (uint64_t)count_log + 3) << 52 | UINT64_C(1) << 51);
}

/* Without fused operations, there are no steps for products of doubles. */
TEMPLATE bool has_steps(const struct arrays *arrays)
{
    return HAVE_FMA || !arrays->ys || float_else_double(arrays->type);
}

/* Calls a template for the arrays' kind of terms, which must have steps. */
#define WITH_KIND(arrays, function, ...)                                                \
    (float_else_double((arrays)->type)                                                  \
         ? ((arrays)->ys ? function(TYPE_FLOAT, true, arrays, __VA_ARGS__)              \
                         : function(TYPE_FLOAT, false, arrays, __VA_ARGS__))            \
         : (HAVE_FMA && (arrays)->ys ? function(TYPE_DOUBLE, true, arrays, __VA_ARGS__) \
                                     : function(TYPE_DOUBLE, false, arrays, __VA_ARGS__)))

/* Sets estimates [first, first + count), for up to F64_LANES arrays of any length and with any
 * values. */
void PER_ISA(estimate_long)(struct estimate *estimates, const struct arrays *arrays, size_t first,
                            size_t count);

#endif
