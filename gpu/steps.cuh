/* The steps of src/arith under names that templates can use. */
#ifndef GPU_STEPS_CUH
#define GPU_STEPS_CUH

#include <cmath>
#include <type_traits>

#include "arith/wide.h"

#define STEP static __host__ __device__ __forceinline__

namespace gpu
{

/* float_else_double for templates: any other type fails to compile. */
template <class T> struct FloatOrDouble {
    static_assert(std::is_same_v<T, float> || std::is_same_v<T, double>);
    static constexpr bool IS_FLOAT = std::is_same_v<T, float>;
};
template <class T> constexpr bool FLOAT_ELSE_DOUBLE = FloatOrDouble<T>::IS_FLOAT;
template <class T> constexpr elem_type REAL_TYPE = FLOAT_ELSE_DOUBLE<T> ? TYPE_FLOAT : TYPE_DOUBLE;

// clang-format off
template <class T> STEP T canonical(T x) { return x; }
STEP float canonical(float x) { return float_canonical(x); }
STEP double canonical(double x) { return double_canonical(x); }
STEP complex_float canonical(complex_float z) { return {canonical(z.re), canonical(z.im)}; }
STEP complex_double canonical(complex_double z) { return {canonical(z.re), canonical(z.im)}; }

STEP uint32_t bits_of(float x) { return float_bits(x); }
STEP uint64_t bits_of(double x) { return double_bits(x); }
STEP term term_of(float x) { return float_term(x); }
STEP term term_of(double x) { return double_term(x); }

struct And { template <class T> STEP T of(T a, T b) { return a & b; } };
struct Or { template <class T> STEP T of(T a, T b) { return a | b; } };
struct Xor { template <class T> STEP T of(T a, T b) { return a ^ b; } };

/* A neutral value changes no bit of any other, so padding with it keeps the shape of a tree. */
struct Max {
    template <class T> STEP T neutral() { return -INFINITY; }
    template <class T> STEP T of(T a, T b) { return a > b ? a : b; }
    STEP float of(float a, float b) { return float_maximum(a, b); }
    STEP double of(double a, double b) { return double_maximum(a, b); }
};

struct Min {
    template <class T> STEP T neutral() { return INFINITY; }
    template <class T> STEP T of(T a, T b) { return a < b ? a : b; }
    STEP float of(float a, float b) { return float_minimum(a, b); }
    STEP double of(double a, double b) { return double_minimum(a, b); }
};

struct Sum {
    template <class T> STEP T neutral() { return -0.0F; }
    template <class T> STEP T of(T a, T b) { return static_cast<T>(wrapping_add(a, b)); }
    STEP float of(float a, float b) { return float_add(a, b); }
    STEP double of(double a, double b) { return double_add(a, b); }
};

struct Product {
    template <class T> STEP T of(T a, T b) { return static_cast<T>(wrapping_multiply(a, b)); }
    STEP float of(float a, float b) { return float_multiply(a, b); }
    STEP double of(double a, double b) { return double_multiply(a, b); }
    STEP complex_float of(complex_float a, complex_float b) { return complex_float_multiply(a, b); }
    STEP complex_double of(complex_double a, complex_double b) { return complex_double_multiply(a, b); }
};
// clang-format on

template <class T> STEP T round_wide(window range, const int64_t *wide)
{
    uint128 bits = wide_round(format_of(REAL_TYPE<T>), range, wide);
    if constexpr (FLOAT_ELSE_DOUBLE<T>)
        return float_from_bits(static_cast<uint32_t>(bits));
    else
        return double_from_bits(static_cast<uint64_t>(bits));
}

} // namespace gpu

#endif
