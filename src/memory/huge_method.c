#include "memory/huge_method.h"

#include <string.h>

#define SMALL_PAGES(reason) ((struct huge_verdict){HUGE_NONE, "small pages, since " reason})

static bool is(const char *word, const char *wanted)
{
    return strcmp(word, wanted) == 0;
}

/* The heap is mapped with MADV_HUGEPAGE, which is all that these values of shmem_enabled need. */
static bool is_given_at_first_touch(const char *shared)
{
    return is(shared, "advise") || is(shared, "within_size") || is(shared, "always") ||
           is(shared, "force");
}

/* MADV_COLLAPSE overrides "never" in both files. That is merely the default for shared memory, but
 * for private memory it is the site's decision, which only the user may override. */
static struct huge_verdict when_to_collapse(const struct huge_circumstances *circumstances)
{
    const struct huge_verdict at_allocation = {HUGE_AT_ALLOCATION,
                                               "huge pages as blocks are allocated"};
    if (circumstances->choice != HUGE_PAGES_AUTO)
        return at_allocation;
    if (is(circumstances->system.for_private_memory, "never"))
        return SMALL_PAGES("transparent huge pages are off and SHMEM_HUGE_PAGES is auto");
    if (circumstances->is_interleaved)
        return SMALL_PAGES("memory is interleaved and SHMEM_HUGE_PAGES is auto");
    if (circumstances->will_be_pinned)
        return at_allocation;
    return (struct huge_verdict){HUGE_ONCE_FILLED, "huge pages where the program has filled them"};
}

struct huge_verdict shmemi_huge_method_choose(const struct huge_circumstances *circumstances)
{
    const struct transparent_huge_pages *system = &circumstances->system;
    if (circumstances->choice == HUGE_PAGES_NEVER)
        return SMALL_PAGES("SHMEM_HUGE_PAGES is never");
    if (circumstances->is_in_pool)
        return (struct huge_verdict){HUGE_FROM_POOL, "huge pages from the pool"};
    if (system->are_off_for_this_process)
        return SMALL_PAGES("transparent huge pages are off for this process");
    if (is(system->for_shared_memory, "deny"))
        return SMALL_PAGES("shmem_enabled is deny");
    if (is_given_at_first_touch(system->for_shared_memory))
        return (struct huge_verdict){HUGE_AT_FIRST_TOUCH, "huge pages as they are first touched"};
    if (system->bytes != HUGE_PAGE)
        return SMALL_PAGES("the kernel shows no transparent huge pages of 2 MiB");
    if (!system->can_collapse)
        return SMALL_PAGES("shmem_enabled is never and the kernel is older than Linux 6.1");
    return when_to_collapse(circumstances);
}
