/* The instruction set of a program that uses accumulators without shmem_init. */
#include "runtime/isa.h"

#include <stdlib.h>

#include "api/entry.h"
#include "cunit_tap.h"
#include "kernel/kernel.h"
#include "kernel/variant.h"

#define QUOTED(name) #name
#define NAME_OF(isa) QUOTED(isa)

static const char NARROWEST[] = NAME_OF(BASE_ISA);

static const char *widest(void)
{
    CU_ASSERT_PTR_NULL(shmemi_kernel_select("auto"));
    return shmemi_kernel_name();
}

static const char *early_choice(const char *before, const char *value)
{
    CU_ASSERT_PTR_NULL(shmemi_kernel_select(before));
    setenv("SHMEM_ISA", value, 1);
    shmemi_choose_isa_early();
    return shmemi_kernel_name();
}

/* Runs before any other test has selected. */
static void accumulators_start_with_the_widest(void)
{
    if (getenv("SHMEM_ISA")) {
        skip_test("SHMEM_ISA is set");
        return;
    }
    shmemx_accum_t accum;
    shmemi_api_accum_init(&(struct routine){.name = "shmemx_accum_init"}, &accum);
    const char *first = shmemi_kernel_name();
    CU_ASSERT_STRING_EQUAL(first, widest());
}

static void auto_and_blanks_mean_the_widest(void)
{
    static const char *const values[] = {"", " \r", "auto", " AUTO\r"};
    const char *best = widest();
    for (size_t i = 0; i < sizeof values / sizeof *values; i++)
        CU_ASSERT_STRING_EQUAL(early_choice(NARROWEST, values[i]), best);
}

static void a_named_one_is_used(void)
{
    const char *best = widest();
    CU_ASSERT_STRING_EQUAL(early_choice("auto", NARROWEST), NARROWEST);
    CU_ASSERT_STRING_EQUAL(early_choice(NARROWEST, best), best);
}

static void an_unknown_one_changes_nothing(void)
{
    CU_ASSERT_STRING_EQUAL(early_choice(NARROWEST, "mmx"), NARROWEST);
}

int main(void)
{
    CU_TestInfo tests[] = {
        {"accumulators_start_with_the_widest", accumulators_start_with_the_widest},
        {"auto_and_blanks_mean_the_widest", auto_and_blanks_mean_the_widest},
        {"a_named_one_is_used", a_named_one_is_used},
        {"an_unknown_one_changes_nothing", an_unknown_one_changes_nothing},
        CU_TEST_INFO_NULL,
    };
    return run_suite("isa", tests);
}
