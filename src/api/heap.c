/* The routines that allocate symmetric memory. */
#include "runtime/heap.h"

#include "api/check.h"
#include "memory/mapping.h"

static void *allocate(size_t size, size_t alignment, bool clears)
{
    if (size == 0)
        return NULL;
    if (!shmemi_heap_can_align(alignment) && shmemi_job.pe == 0)
        shmemi_warn("alignment is %zu: use a power of two up to %zu", alignment,
                    shmemi_heap_alignment());
    return shmemi_heap_allocate(size, alignment, clears);
}

void *shmemi_api_malloc(routine_t routine, size_t size)
{
    enter(routine);
    return allocate(size, 1, false);
}

void *shmemi_api_calloc(routine_t routine, size_t count, size_t size)
{
    enter(routine);
    size_t bytes;
    return allocate(__builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes, 1, true);
}

void *shmemi_api_align(routine_t routine, size_t alignment, size_t size)
{
    enter(routine);
    return allocate(size, alignment, false);
}

static struct heap_block check_block(const void *ptr)
{
    struct place place = place_of(ptr, 1);
    if (place.segment != SEGMENT_HEAP && place.segment != SEGMENT_DEVICE)
        shmemi_fail("ptr (%p) is not in the symmetric heap: pass what shmem_malloc returned", ptr);
    struct heap_block block = shmemi_heap_block_at(place);
    if (!block.size)
        shmemi_fail("ptr (%p) has been freed already, or is not the start of a block: pass what "
                    "shmem_malloc returned, once",
                    ptr);
    return block;
}

void shmemi_api_free(routine_t routine, void *ptr)
{
    shmemi_routine = routine->name;
    if (!ptr)
        return;
    enter(routine);
    shmemi_heap_free(check_block(ptr));
}

void *shmemi_api_realloc(routine_t routine, void *ptr, size_t size)
{
    enter(routine);
    if (!ptr)
        return allocate(size, 1, false);
    if (size == 0) {
        shmemi_api_free(routine, ptr);
        return NULL;
    }
    struct heap_block old = check_block(ptr);
    if (old.segment == SEGMENT_DEVICE)
        shmemi_fail("ptr (%p) is GPU memory: use shmemx_malloc_device and copy", ptr);
    return shmemi_heap_reallocate(old, size);
}

void *shmemi_api_malloc_device(routine_t routine, size_t size)
{
    enter(routine);
    return size ? shmemi_heap_allocate_device(size) : NULL;
}
