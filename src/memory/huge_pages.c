#include "memory/huge_pages.h"

#include "job/job.h"
#include "memory/collapse.h"
#include "memory/segment.h"

static bool is_in_pool;
static struct huge_verdict verdict; /* without a description until it is first needed */

void shmemi_huge_pages_start(bool heap_is_in_pool)
{
    is_in_pool = heap_is_in_pool;
    verdict = (struct huge_verdict){0};
}

void shmemi_huge_pages_stop(void)
{
    shmemi_collapse_stop();
}

/* Not decided at the start, since only a running network shows whether it pins memory. */
static enum huge_method method(void)
{
    if (UNLIKELY(!verdict.description))
        verdict = shmemi_huge_method_choose(&(struct huge_circumstances){
            .choice = huge_page_choice(),
            .system = shmemi_machine_transparent_huge_pages(),
            .is_in_pool = is_in_pool,
            .will_be_pinned = shmemi_job.nodes > 1 && shmemi_machine_has_pinned_memory(),
            .is_interleaved = shmemi_machine_interleaves_memory(),
        });
    return verdict.method;
}

static size_t offset_of(const char *address)
{
    return (size_t)(address - shmemi_memory.segments[SEGMENT_HEAP].base);
}

void shmemi_huge_pages_use(const char *start, size_t bytes)
{
    if (method() == HUGE_AT_ALLOCATION)
        shmemi_collapse_now(offset_of(start), bytes);
    else if (method() == HUGE_ONCE_FILLED)
        shmemi_collapse_once_filled(offset_of(start) + bytes);
}

/* Another process could take a page that went back to the pool, and ours would then get SIGBUS. */
bool shmemi_huge_pages_return(char *start, size_t bytes)
{
    if (is_in_pool || madvise(start, bytes, MADV_REMOVE) != 0)
        return false;
    shmemi_collapse_forget(offset_of(start), bytes);
    return true;
}

const char *shmemi_huge_pages_description(void)
{
    static char text[256];
    bool pool_has_failed = method() != HUGE_FROM_POOL && huge_page_choice() == HUGE_PAGES_POOL;
    (void)snprintf(text, sizeof text, "%s%s", verdict.description,
                   pool_has_failed ? " (the pool could not hold the heap: lower "
                                     "SHMEM_SYMMETRIC_SIZE, or raise vm.nr_hugepages)"
                                   : "");
    return text;
}
