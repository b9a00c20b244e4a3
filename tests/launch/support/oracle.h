/* The promised arithmetic, written plainly and apart from the library's. Exact sums come from MPFR.
 * Values of every format travel as long double, which holds them all. */
#ifndef TESTS_ORACLE_H
#define TESTS_ORACLE_H

#include <stdbool.h>
#include <stddef.h>

#include <shmemx.h>

typedef long double real;

struct format {
    size_t size;
    size_t significant_bytes; /* the rest is padding */
    int digits;
    int min_exponent; /* of the smallest subnormal */
    int max_exponent; /* 2 to this power overflows */
};
extern const struct format float_format, double_format, long_double_format;

real load_real(const struct format *format, const void *bytes);
/* Rounds to the format. Any NaN becomes the canonical one, and padding is zeroed. */
void store_real(const struct format *format, void *bytes, real value);

real rounded(const struct format *format, real value);
real add_in(const struct format *format, real a, real b);
real multiply_in(const struct format *format, real a, real b);

real tree_sum(const struct format *format, const real *values, size_t count);
real tree_product(const struct format *format, const real *values, size_t count);
void tree_complex_product(const struct format *format, real result[2], const real *re,
                          const real *im, size_t count);
real maximum(const real *values, size_t count);
real minimum(const real *values, size_t count);

/* With y == NULL, the sum of x. */
real exact_dot(const struct format *format, const real *x, const real *y, size_t count);

/* A result, and how far from it the library may be. */
struct answer {
    real value;
    real tolerance;
};
/* With y == NULL, the sum of x. Fast mode's inputs must not be able to overflow. */
struct answer dot_in_mode(const struct format *format, shmemx_reduce_mode_t mode, const real *x,
                          const real *y, size_t count);
/* Bit for bit if the answer has no tolerance or is not finite. Padding is not compared. */
bool is_answer(const struct format *format, const void *result, struct answer answer);

#endif
