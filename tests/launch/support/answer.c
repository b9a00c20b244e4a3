#include "answer.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* The usual bound for any order of additions, with the rounding of the exact value counted in. */
static real any_order_tolerance(const struct real_format *format, const real *x, const real *y,
                                size_t count)
{
    real magnitude = 0;
    for (size_t i = 0; i < count; i++)
        magnitude += fabsl(y ? x[i] * y[i] : x[i]);
    if (count > 0 && magnitude == 0)
        return LDBL_TRUE_MIN; /* a zero of either sign */
    real steps = ldexpl((real)count + 1, -format->digits);
    real underflow = y ? ldexpl((real)count, format->min_exponent) : 0;
    return steps / (1 - steps) * magnitude + underflow;
}

struct answer dot_in_mode(const struct real_format *format, shmemx_reduce_mode_t mode,
                          const real *x, const real *y, size_t count)
{
    if (mode == SHMEMX_REDUCE_EXACT)
        return (struct answer){exact_dot(format, x, y, count), 0};
    if (mode == SHMEMX_REDUCE_FAST)
        return (struct answer){exact_dot(format, x, y, count),
                               any_order_tolerance(format, x, y, count)};
    return (struct answer){tree_dot(format, x, y, count), 0};
}

bool is_answer(const struct real_format *format, const void *result, struct answer answer)
{
    if (isfinite(answer.value) && answer.tolerance > 0)
        return fabsl(read_real(format, result) - answer.value) <= answer.tolerance;
    char expected[sizeof(real)];
    write_real(format, expected, answer.value);
    return memcmp(result, expected, format->significant_bytes) == 0;
}
