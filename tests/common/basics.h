/* Small things for any test in C. */
#ifndef TESTS_COMMON_BASICS_H
#define TESTS_COMMON_BASICS_H

#include <stdint.h>
#include <stdlib.h>

#define LENGTH(array) (sizeof(array) / sizeof *(array))

/* Spelt as in base/common.h, so that a test may include both. */
#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

/* TEST_SEED picks other inputs, for long runs. */
static inline uint64_t test_seed(void)
{
    const char *seed = getenv("TEST_SEED");
    return seed ? strtoull(seed, NULL, 10) : 1;
}

#endif
