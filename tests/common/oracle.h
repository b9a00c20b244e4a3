/* The promised arithmetic, written plainly. It includes nothing of the library's, so that the two
 * cannot share a mistake. Exact sums come from MPFR. Values of every format travel as long double,
 * which holds them all. */
#ifndef TESTS_COMMON_ORACLE_H
#define TESTS_COMMON_ORACLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef long double real;

struct real_format {
    size_t size;
    size_t significant_bytes; /* the rest is padding */
    int digits;
    int min_exponent; /* of the smallest subnormal */
    int max_exponent; /* 2 to this power overflows */
};
extern const struct real_format float_format, double_format, long_double_format;

real read_real(const struct real_format *format, const void *bytes);
/* Rounds to the format. Any NaN becomes the canonical one, and padding is zeroed. */
void write_real(const struct real_format *format, void *bytes, real value);

real rounded(const struct real_format *format, real value);

real tree_sum(const struct real_format *format, const real *values, size_t count);
/* Rounds each product first. With y == NULL, the sum of x. */
real tree_dot(const struct real_format *format, const real *x, const real *y, size_t count);
real tree_product(const struct real_format *format, const real *values, size_t count);
void tree_complex_product(const struct real_format *format, real result[2], const real *re,
                          const real *im, size_t count);
real maximum(const real *values, size_t count);
real minimum(const real *values, size_t count);

/* With y == NULL, the sum of x. */
real exact_dot(const struct real_format *format, const real *x, const real *y, size_t count);

enum operation { AND, OR, XOR, MAX, MIN, SUM, PROD };
/* For narrower integers, ignore the upper bits. sign is the top bit of a signed type, or else 0. */
uint64_t combine_integers(enum operation operation, uint64_t a, uint64_t b, uint64_t sign);

#endif
