/* Hands out offsets within a range. The same calls give the same offsets on every PE. The records
 * are kept apart from the range, so it may be device memory, and no stray put can damage them. */
#ifndef MEMORY_ALLOCATOR_H
#define MEMORY_ALLOCATOR_H

#include "base/common.h"

#define NO_OFFSET SIZE_MAX

/* Blocks never share a cache line. */
enum { ALLOCATION_UNIT = CACHE_LINE };

struct block;

struct allocator {
    struct block *first;
    void *in_use;                /* a search tree, by offset */
    struct block *free_bins[64]; /* by the logarithm of the size */
    size_t free_bytes;
};

void shmemi_allocator_start(struct allocator *allocator, size_t capacity);
void shmemi_allocator_stop(struct allocator *allocator);

/* alignment is a power of two, and bytes is not 0. Returns NO_OFFSET if there is no room. */
size_t shmemi_allocator_take(struct allocator *allocator, size_t bytes, size_t alignment);
/* The size of the block in use that starts at this offset, or 0 if none does. */
size_t shmemi_allocator_size(const struct allocator *allocator, size_t offset);
/* These two need a block in use. resize fails unless the block can stay where it is. */
bool shmemi_allocator_resize(struct allocator *allocator, size_t offset, size_t bytes);
void shmemi_allocator_give(struct allocator *allocator, size_t offset);

#endif
