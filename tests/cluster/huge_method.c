/* The choice of how to get huge pages, on systems that neither this machine nor the emulated one
 * is. */
#include "memory/huge_method.h"

#include <string.h>

#include "cunit_tap.h"

static struct huge_circumstances usual(enum huge_page_choice choice)
{
    return (struct huge_circumstances){
        .choice = choice,
        .system = {HUGE_PAGE, "always", "never", .can_collapse = true},
    };
}

static enum huge_method method_in(struct huge_circumstances circumstances)
{
    return shmemi_huge_method_choose(&circumstances).method;
}

static void an_old_kernel_has_only_what_the_site_offers(void)
{
    struct huge_circumstances old = usual(HUGE_PAGES_ALWAYS);
    old.system.can_collapse = false;
    CU_ASSERT_EQUAL(method_in(old), HUGE_NONE);
    strcpy(old.system.for_shared_memory, "within_size");
    CU_ASSERT_EQUAL(method_in(old), HUGE_AT_FIRST_TOUCH);
}

static void pages_of_another_size_are_not_collapsed(void)
{
    struct huge_circumstances other = usual(HUGE_PAGES_ALWAYS);
    other.system.bytes = 512 * MIB;
    CU_ASSERT_EQUAL(method_in(other), HUGE_NONE);
    other.system = (struct transparent_huge_pages){.can_collapse = true}; /* no /sys */
    CU_ASSERT_EQUAL(method_in(other), HUGE_NONE);
}

static void only_a_card_makes_the_default_commit_memory(void)
{
    struct huge_circumstances job = usual(HUGE_PAGES_AUTO);
    CU_ASSERT_EQUAL(method_in(job), HUGE_ONCE_FILLED);
    job.will_be_pinned = true;
    CU_ASSERT_EQUAL(method_in(job), HUGE_AT_ALLOCATION);
    job.is_interleaved = true;
    CU_ASSERT_EQUAL(method_in(job), HUGE_NONE);
}

static void only_the_user_overrides_a_site_that_says_never(void)
{
    struct huge_circumstances site = usual(HUGE_PAGES_AUTO);
    strcpy(site.system.for_private_memory, "never");
    CU_ASSERT_EQUAL(method_in(site), HUGE_NONE);
    site.choice = HUGE_PAGES_ALWAYS;
    CU_ASSERT_EQUAL(method_in(site), HUGE_AT_ALLOCATION);
}

int main(void)
{
    CU_TestInfo tests[] = {
        {"an_old_kernel_has_only_what_the_site_offers",
         an_old_kernel_has_only_what_the_site_offers},
        {"pages_of_another_size_are_not_collapsed", pages_of_another_size_are_not_collapsed},
        {"only_a_card_makes_the_default_commit_memory",
         only_a_card_makes_the_default_commit_memory},
        {"only_the_user_overrides_a_site_that_says_never",
         only_the_user_overrides_a_site_that_says_never},
        CU_TEST_INFO_NULL,
    };
    return run_suite("huge method", tests);
}
