/* Choosing how the heap gets huge pages. It is a memfd, so most systems give it none unasked. */
#ifndef MEMORY_HUGE_METHOD_H
#define MEMORY_HUGE_METHOD_H

#include "base/settings.h"
#include "job/machine.h"

#define HUGE_PAGE (2 * MIB)

/* SHMEM_HUGE_PAGES, in the order of variables.def. */
enum huge_page_choice { HUGE_PAGES_AUTO, HUGE_PAGES_ALWAYS, HUGE_PAGES_POOL, HUGE_PAGES_NEVER };

static inline enum huge_page_choice huge_page_choice(void)
{
    return (enum huge_page_choice)setting_or(VAR_HUGE_PAGES, HUGE_PAGES_AUTO);
}

enum huge_method {
    HUGE_NONE,
    HUGE_FROM_POOL,      /* all of the heap, at start-up */
    HUGE_AT_FIRST_TOUCH, /* by the kernel alone */
    HUGE_AT_ALLOCATION,  /* which commits the block, on the allocating thread's NUMA node */
    HUGE_ONCE_FILLED,    /* in the background, which takes no more memory */
};

struct huge_circumstances {
    enum huge_page_choice choice;
    struct transparent_huge_pages system;
    bool is_in_pool;     /* the heap has been made there */
    bool will_be_pinned; /* by a network card, which commits it anyway */
    bool is_interleaved; /* over NUMA nodes, page by page, which collapsing would undo */
};

struct huge_verdict {
    enum huge_method method;
    const char *description; /* such as "small pages, since SHMEM_HUGE_PAGES is never" */
};

struct huge_verdict shmemi_huge_method_choose(const struct huge_circumstances *circumstances);

#endif
