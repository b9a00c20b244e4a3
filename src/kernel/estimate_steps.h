/* The steps by which the sums of arrays are estimated, at nearly the speed of a plain sum.
 *
 * Floats and their products are exactly doubles, and are simply added as such.
 *
 * Doubles are added to a much larger pivot, whose last place is q. Suppose that s and t = fl(s + x)
 * both have the pivot's sign and exponent. Then t - s is exact, and the residue x - (t - s) is at
 * most q / 2. So the high sum, t less the pivot, is exact, and only the low sum of the residues is
 * rounded. A residue is exactly a double. If x is a product, fused operations give t, and the residue
 * with one rounding.
 *
 * All bounds come from one fact. Let u = 2^-53, and let terms be added in any order, so that none
 * meets more than d roundings. Then the error is at most d * u / (1 - d * u) times the sum of their
 * magnitudes, which is below 1.001 * d * u times that sum for the d used here. Additions lose
 * nothing to underflow. A product's residue may lose 2^-1075, which is far within that 0.001, because
 * q is always above 2^-960.
 *
 * What is not finite or is extremely large goes through an accumulator instead.
 */
#ifndef KERNEL_ESTIMATE_STEPS_H
#define KERNEL_ESTIMATE_STEPS_H

#include "kernel/estimate_lanes.h"
#include "kernel/steps.h"
#include "kernel/variant.h"

enum {
    /* The exponent fields of the doubles for which a pivot is made. */
    LEAST_FIELD = 1023 - 900,
    MOST_FIELD = 1023 + 900,
};

/* One array's terms. y is NULL for a sum, and in a template that is a constant. */
struct terms {
    const char *x, *y;
    size_t bytes;
};

struct operands {
    vec x, y;
    bool are_factors;
};

/* A vector of terms from this byte on, with zeros after the first `bytes`. */
TEMPLATE struct operands operands_at(struct terms terms, size_t at, size_t bytes)
{
    return (struct operands){vec_load_part(terms.x, at, bytes, splat(0)),
                             terms.y ? vec_load_part(terms.y, at, bytes, splat(0)) : splat(0),
                             terms.y != NULL};
}

/* The same, for a vector that may reach beyond the array or lie beyond it. */
TEMPLATE struct operands last_operands_at(struct terms terms, size_t at)
{
    at = at < terms.bytes ? at : terms.bytes;
    return operands_at(terms, at, terms.bytes - at < VECTOR_BYTES ? terms.bytes - at : VECTOR_BYTES);
}

TEMPLATE vec rounded_terms(enum elem_type type, struct operands operands)
{
    if (!operands.are_factors)
        return operands.x;
    return (float_else_double(type) ? multiply_f32 : multiply_f64)(operands.x, operands.y);
}

struct pivoted_sum {
    vec_f64 sum, low;
};

TEMPLATE void add_doubles(struct pivoted_sum *chain, struct operands operands)
{
    vec_f64 x = (vec_f64)operands.x;
#if HAVE_FMA
    if (operands.are_factors) {
        vec_f64 before = chain->sum;
        chain->sum = (vec_f64)NATIVE_FMA(x, (vec_f64)operands.y, before);
        chain->low += (vec_f64)NATIVE_FMA(x, (vec_f64)operands.y, before - chain->sum);
        return;
    }
#endif
    peel(&chain->sum, &x);
    chain->low += x;
}

/* Each half of a vector of floats has a chain of doubles. */
struct float_sum {
    vec_f64 halves[2];
    vec_f32 magnitudes;
};

TEMPLATE void add_floats(struct float_sum *sum, struct terms terms, size_t at, size_t bytes)
{
    struct operands operands = operands_at(terms, at, bytes);
    sum->magnitudes += (vec_f32)((vec_u32)rounded_terms(TYPE_FLOAT, operands) & ~FLOAT_SIGN);
    /* Widening straight from memory saves a shuffle. */
    const void *xs = bytes == VECTOR_BYTES ? (const void *)(terms.x + at) : &operands.x;
    const void *ys = bytes == VECTOR_BYTES && terms.y ? (const void *)(terms.y + at) : &operands.y;
    UNROLL
    for (size_t half = 0; half < 2; half++) {
        vec_f64 x = load_as_f64(TYPE_FLOAT, xs, half * F64_LANES, F64_LANES);
        if (terms.y)
            sum->halves[half] = add_exact_product(
                sum->halves[half], x, load_as_f64(TYPE_FLOAT, ys, half * F64_LANES, F64_LANES));
        else
            sum->halves[half] += x;
    }
}

TEMPLATE vec_f64 add_halves(vec_f32 x)
{
    return load_as_f64(TYPE_FLOAT, &x, 0, F64_LANES) +
           load_as_f64(TYPE_FLOAT, &x, F64_LANES, F64_LANES);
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

/* Tells the compiler which kind of terms a template is for. */
TEMPLATE struct terms terms_of(const struct arrays *arrays, size_t index, enum elem_type type,
                               bool are_products)
{
    if (!are_products)
        return (struct terms){arrays->x + index * arrays->ld * elem_size(type), NULL,
                              arrays->nlocal * elem_size(type)};
    const char *y = arrays->ys[index];
    if (!y)
        __builtin_unreachable();
    return (struct terms){arrays->xs[index], y, arrays->nlocal * elem_size(type)};
}

/* Calls a template for the arrays' kind of terms. Without fused operations, products of doubles
 * have none, and give false. */
#define WITH_KIND(arrays, function, ...)                                                    \
    (float_else_double((arrays)->type)                                                      \
         ? ((arrays)->ys ? function(TYPE_FLOAT, true, arrays, __VA_ARGS__)                  \
                         : function(TYPE_FLOAT, false, arrays, __VA_ARGS__))                \
         : ((arrays)->ys ? HAVE_FMA && function(TYPE_DOUBLE, true, arrays, __VA_ARGS__)     \
                         : function(TYPE_DOUBLE, false, arrays, __VA_ARGS__)))

/* For one of the arrays, of any length and with any values. */
void PER_ISA(estimate_long)(struct estimate *estimate, const struct arrays *arrays, size_t index);

#endif
