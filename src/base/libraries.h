/* Noticing cheaply that the program has loaded another library. */
#ifndef BASE_LIBRARIES_H
#define BASE_LIBRARIES_H

#include <link.h>

static inline int copy_count_of_loads(struct dl_phdr_info *info, size_t size, void *count)
{
    (void)size;
    *(unsigned long long *)count = info->dlpi_adds;
    return 1;
}

/* It never falls, and is not 0. */
static inline unsigned long long libraries_loaded(void)
{
    unsigned long long count = 0;
    dl_iterate_phdr(copy_count_of_loads, &count);
    return count;
}

#endif
