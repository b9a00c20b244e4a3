#ifndef TESTS_FAMILIES_CASES_H
#define TESTS_FAMILIES_CASES_H

#include "support/testing.h"

/* Calls a routine's form with a context or, given SHMEM_CTX_INVALID, its form without one. */
#define ON(ctx, routine, ...)                                  \
    ((ctx) == SHMEM_CTX_INVALID ? shmem_##routine(__VA_ARGS__) \
                                : shmem_ctx_##routine(ctx, __VA_ARGS__))

static inline void quiet_on(shmem_ctx_t ctx)
{
    if (ctx == SHMEM_CTX_INVALID)
        shmem_quiet();
    else
        shmem_ctx_quiet(ctx);
}

extern const struct test_case rma_cases[];
extern const struct test_case atomic_cases[];
extern const struct test_case ordering_cases[];
extern const struct test_case wait_cases[];
extern const struct test_case lock_cases[];
extern const struct test_case team_cases[];
extern const struct test_case collective_cases[];
extern const struct test_case heap_cases[];

#endif
