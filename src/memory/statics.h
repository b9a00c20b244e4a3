/* The executable's global and static variables, which are symmetric. To let neighbours map them,
 * their pages are moved into shared memory, at the same addresses, for the life of the process. */
#ifndef MEMORY_STATICS_H
#define MEMORY_STATICS_H

#include "memory/segment.h"

/* Gives the writable segments, and a descriptor for each that is shared, or else -1. */
void shmemi_statics_describe(struct extent extents[MOST_STATIC_SEGMENTS],
                             int fds[MOST_STATIC_SEGMENTS], bool must_be_shared,
                             struct problem *problem);

/* Equal in processes that run the same executable. */
uint64_t shmemi_program_identity(void);

/* Whether these bytes are constants of the executable, and so the same wherever it runs. */
bool shmemi_is_program_constant(const void *address, size_t bytes);

#endif
