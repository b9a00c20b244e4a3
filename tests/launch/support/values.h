/* Seeded floating-point inputs that are hard to sum. */
#ifndef TESTS_VALUES_H
#define TESTS_VALUES_H

#include "answer.h"
#include "testing.h"

enum flavour {
    SPREAD,     /* full mantissas over 2^20 in magnitude, so nearly every addition rounds */
    CANCELLING, /* pairs of opposites, and a small remainder */
    TIES,       /* a sum that is halfway between two values, or very nearly */
    SUBNORMAL,
    ZEROS,   /* of either sign, often all negative */
    SPECIAL, /* a few NaNs, infinities and zeros among ordinary values */
    /* With the next three, whether a sum overflows may depend on its order. */
    WHOLE_RANGE,
    NEAR_OVERFLOW,
    OUTLIERS, /* a few from the whole range among ordinary values */
    FLAVOURS,
    NEAR_ONE,      /* a product neither overflows nor underflows */
    WHOLE_NUMBERS, /* every order gives the same sum */
};

/* One whose sum the mode pins down. */
enum flavour random_flavour(struct random *random, shmemx_reduce_mode_t mode);
void random_values(struct random *random, const struct real_format *format, enum flavour flavour,
                   real *values, size_t count);
/* y may be NULL; otherwise it moves along with x. */
void shuffle(struct random *random, real *x, real *y, size_t count);
/* Like write_real, but a NaN gets any sign and payload, and padding is left dirty. */
void store_input(struct random *random, const struct real_format *format, void *bytes, real value);

#endif
