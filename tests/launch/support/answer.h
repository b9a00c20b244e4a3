/* What each mode lets a result be. */
#ifndef TESTS_ANSWER_H
#define TESTS_ANSWER_H

#include <shmemx.h>

#include "common/oracle.h"

/* A result, and how far from it the library may be. */
struct answer {
    real value;
    real tolerance;
};
/* With y == NULL, the sum of x. Fast mode's inputs must not be able to overflow. */
struct answer dot_in_mode(const struct real_format *format, shmemx_reduce_mode_t mode,
                          const real *x, const real *y, size_t count);
/* Bit for bit if the answer has no tolerance or is not finite. Padding is not compared. */
bool is_answer(const struct real_format *format, const void *result, struct answer answer);

#endif
