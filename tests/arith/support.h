/* What the CUnit programs of this folder share. */
#ifndef TESTS_ARITH_SUPPORT_H
#define TESTS_ARITH_SUPPORT_H

#include <stdlib.h>

#include "../common/basics.h"
#include "../common/controls.h"
#include "arith/wide.h"
#include "cunit_tap.h"
#include "each.h"
#include "expected.h"
#include "kernel/fpenv.h"
#include "kernel/kernel.h"
#include "samples.h"

static const struct engine *const engine = &shmemi_host_engine;

/* Room for one element of any arithmetic type. */
typedef union {
    long double aligned;
    unsigned char bytes[16];
} element;

static inline void seed_test(void)
{
    seed_random(test_seed());
}

static inline void accum_add_float(struct accum *accum, float x)
{
    accum_add_term(accum, float_term(x));
}

static inline void accum_add_double(struct accum *accum, double x)
{
    accum_add_term(accum, double_term(x));
}

static inline void accum_add_product(struct accum *accum, double x, double y)
{
    accum_add_term(accum, term_product(double_term(x), double_term(y)));
}

static inline void print_bits(const char *label, const void *value, size_t size)
{
    printf(" %s ", label);
    while (size-- > 0)
        printf("%02x", ((const unsigned char *)value)[size]);
}

/* Fails the test if the bits differ. The rest describes the case, as for printf. */
#define EXPECT_BITS(got, want, size, ...)                                 \
    do {                                                                  \
        bool same = memcmp(got, want, size) == 0;                         \
        CU_ASSERT(same);                                                  \
        if (!same && CU_get_number_of_failures() <= TAP_FAILURES_SHOWN) { \
            printf("# " __VA_ARGS__);                                     \
            print_bits("got", got, size);                                 \
            print_bits("instead of", want, size);                         \
            printf("\n");                                                 \
        }                                                                 \
    } while (0)

static inline void run_on(const char *isa, void (*test)(void))
{
    if (shmemi_kernel_select(isa)) {
        skip_test("this processor lacks the instruction set");
        return;
    }
    seed_test();
    test();
}

/* ON_EACH_ISA(test) defines a test for each variant, and EACH_ISA(name, test) lists them. */
#define ON_ISA(test, isa)          \
    static void test##_##isa(void) \
    {                              \
        run_on(#isa, test);        \
    }

/* clang-format off */
#ifdef LANE_LOOPS /* scripts/check-wide-vectors has no other variant */
#define ON_EACH_ISA(test) ON_ISA(test, lanes)
#define EACH_ISA(name, test) {name " (64-byte vectors on AVX2)", test##_lanes}
#elif defined(__x86_64__)
#define ON_EACH_ISA(test) ON_ISA(test, sse2) ON_ISA(test, avx2) ON_ISA(test, avx512)
#define EACH_ISA(name, test) \
    {name " (sse2)", test##_sse2}, {name " (avx2)", test##_avx2}, {name " (avx512)", test##_avx512}
#else
#define ON_EACH_ISA(test) ON_ISA(test, neon)
#define EACH_ISA(name, test) {name " (neon)", test##_neon}
#endif
/* clang-format on */

#endif
