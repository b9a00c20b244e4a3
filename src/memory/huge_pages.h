/* Huge pages for this PE's heap. Whatever fails, the heap quietly keeps its small pages. Like the
 * heap's routines, these are called by one thread at a time. */
#ifndef MEMORY_HUGE_PAGES_H
#define MEMORY_HUGE_PAGES_H

#include "memory/huge_method.h"

void shmemi_huge_pages_start(bool heap_is_in_pool);
/* Before any heap of the node is unmapped. */
void shmemi_huge_pages_stop(void);

/* These bytes of the heap have been allocated, or are about to be registered. Keeps their data. */
void shmemi_huge_pages_use(const char *start, size_t bytes);
/* Gives whole small pages back to the system. Returns whether they now read as zeros. */
bool shmemi_huge_pages_return(char *start, size_t bytes);

/* What the heap gets, such as "huge pages from the pool". Call it once the network has started. */
const char *shmemi_huge_pages_description(void);

#endif
