/* Allocating symmetric memory. Every PE runs the same allocator on the same requests, and a barrier
 * checks that they were the same. */
#ifndef RUNTIME_HEAP_H
#define RUNTIME_HEAP_H

#include "memory/segment.h"

void shmemi_heap_start(void);
void shmemi_heap_stop(void);

struct heap_block {
    enum segment segment; /* SEGMENT_HEAP or SEGMENT_DEVICE */
    size_t offset, size;
};

/* For a place in one of the two heaps. The size is 0 unless a block starts there. */
struct heap_block shmemi_heap_block_at(struct place place);
bool shmemi_heap_can_align(size_t alignment);

/* All collective. A size is not 0. A request that cannot be met gives NULL on every PE. */
void *shmemi_heap_allocate(size_t size, size_t alignment, bool clears);
void *shmemi_heap_allocate_device(size_t size);
void *shmemi_heap_reallocate(struct heap_block old, size_t size); /* of host memory */
void shmemi_heap_free(struct heap_block block);

#endif
