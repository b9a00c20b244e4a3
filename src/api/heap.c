/* Allocating symmetric memory. Every PE runs the same allocator on the same requests, and a barrier
 * checks that they were the same. */
#include <sys/mman.h>
#include <unistd.h>

#include "api/check.h"
#include "api/lifetime.h"
#include "coll/coll.h"
#include "memory/allocator.h"

/* Pages of blocks this large go back to the system when they are freed or cleared. */
#define RETURNED_BYTES (32 * MIB)

/* The network is given the heap in steps of this much, or of an eighth of what it has. */
#define REGISTRATION_STEP (16 * MIB)

struct heap {
    enum segment segment;
    const char *variable;
    struct allocator allocator;
    bool has_warned;
};

static struct heap host_heap = {.segment = SEGMENT_HEAP, .variable = "SHMEM_SYMMETRIC_SIZE"};
static struct heap device_heap = {.segment = SEGMENT_DEVICE,
                                  .variable = "SHMEM_DEVICE_SYMMETRIC_SIZE"};

/* How much of the host's heap the network has registered. */
static size_t registered_bytes;

static const struct extent *extent_of(const struct heap *heap)
{
    return &shmemi_memory.segments[heap->segment];
}

void shmemi_heap_start(void)
{
    shmemi_allocator_start(&host_heap.allocator, extent_of(&host_heap)->size);
    registered_bytes = 0;
}

void shmemi_heap_stop(void)
{
    shmemi_allocator_stop(&host_heap.allocator);
    shmemi_allocator_stop(&device_heap.allocator);
}

static void barrier(struct signature signature)
{
    struct team *world = shmemi_predefined_teams[TEAM_WORLD];
    rma_quiet(DEFAULT_CONTEXT);
    team_begin(world, signature);
    shmemi_barrier(world);
}

/* The PEs all fail alike, so the first speaks for them. */
static bool should_warn(struct heap *heap)
{
    bool is_first = !heap->has_warned;
    heap->has_warned = true;
    return is_first && shmemi_job.pe == 0;
}

static char *take(struct heap *heap, size_t size, size_t alignment)
{
    size_t offset = shmemi_allocator_take(&heap->allocator, size, alignment);
    if (offset != NO_OFFSET)
        return extent_of(heap)->base + offset;
    if (should_warn(heap))
        shmemi_warn("cannot allocate %zu bytes, with %zu of %zu free: raise %s", size,
                    heap->allocator.free_bytes, extent_of(heap)->size, heap->variable);
    return NULL;
}

/* Returns whether the block's whole pages, [*start, *end), now read as zeros. A network card may
 * have pinned them, and would not see their replacements. */
static bool return_pages(char *block, size_t size, char **start, char **end)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    *start = block + (-(uintptr_t)block & (page - 1));
    *end = block + size - (uintptr_t)(block + size) % page;
    return size >= RETURNED_BYTES && !shmemi_net &&
           madvise(*start, (size_t)(*end - *start), MADV_REMOVE) == 0;
}

static void clear(char *block, size_t size)
{
    char *start, *end;
    if (!return_pages(block, size, &start, &end))
        start = end = block;
    memset(block, 0, (size_t)(start - block));
    memset(end, 0, (size_t)(block + size - end));
}

/* Collective, after a barrier. A card pins what it registers, so it gets only what is in use. */
static bool register_up_to(const char *end)
{
    const struct extent *heap = extent_of(&host_heap);
    size_t bytes = (size_t)(end - heap->base);
    if (!shmemi_net || bytes <= registered_bytes)
        return true;
    bytes = round_up(max_size(bytes, registered_bytes + registered_bytes / 8), REGISTRATION_STEP);
    bytes = min_size(bytes, heap->size);

    static bool has_warned;
    struct problem problem = {0};
    const char *refusal = shmemi_net->add_region(
        (struct extent){heap->base + registered_bytes, bytes - registered_bytes});
    if (refusal)
        shmemi_problem(&problem, "%s", refusal);
    if (shmemi_agree_on_problem(shmemi_predefined_teams[TEAM_WORLD], &problem, &bytes)) {
        registered_bytes = bytes;
        return true;
    }
    shmemi_net->remove_last_region();
    if (has_problem(&problem) && !has_warned)
        shmemi_warn("%s", problem.text);
    has_warned = true;
    return false;
}

static void *allocate(size_t size, size_t alignment, bool clears)
{
    if (size == 0)
        return NULL;
    char *block = NULL;
    if (alignment && !(alignment & (alignment - 1)) && alignment <= shmemi_heap_alignment())
        block = take(&host_heap, size, alignment);
    else if (shmemi_job.pe == 0)
        shmemi_warn("alignment is %zu: use a power of two up to %zu", alignment,
                    shmemi_heap_alignment());
    if (block && clears)
        clear(block, size);
    uint64_t padded_to = max_size(alignment, ALLOCATION_UNIT);
    barrier(signature_of(CALL_ALLOCATE, size, (uint32_t)hash_word(0, padded_to)));
    if (!block || register_up_to(block + size))
        return block;
    shmemi_allocator_give(&host_heap.allocator, (size_t)(block - extent_of(&host_heap)->base));
    return NULL;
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

struct block {
    struct heap *heap;
    size_t offset, size;
};

static struct block check_block(const void *ptr)
{
    struct place place = place_of(ptr, 1);
    struct heap *heap = place.segment == SEGMENT_DEVICE ? &device_heap : &host_heap;
    if (place.segment != heap->segment)
        shmemi_fail("ptr (%p) is not in the symmetric heap: pass what shmem_malloc returned", ptr);
    size_t size = shmemi_allocator_size(&heap->allocator, place.offset);
    if (!size)
        shmemi_fail("ptr (%p) has been freed already, or is not the start of a block: pass what "
                    "shmem_malloc returned, once",
                    ptr);
    return (struct block){heap, place.offset, size};
}

static void give(struct block block)
{
    char *start, *end;
    if (block.heap == &host_heap)
        return_pages(extent_of(block.heap)->base + block.offset, block.size, &start, &end);
    shmemi_allocator_give(&block.heap->allocator, block.offset);
}

void shmemi_api_free(routine_t routine, void *ptr)
{
    shmemi_routine = routine->name;
    if (!ptr)
        return;
    enter(routine);
    struct block block = check_block(ptr);
    barrier(signature_of(CALL_FREE, block.offset, block.heap->segment));
    give(block);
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
    struct block old = check_block(ptr);
    if (old.heap == &device_heap)
        shmemi_fail("ptr (%p) is GPU memory: use shmemx_malloc_device and copy", ptr);
    struct signature signature =
        signature_of(CALL_REALLOCATE, size, (uint32_t)hash_word(0, old.offset));
    barrier(signature);
    bool stays = shmemi_allocator_resize(&host_heap.allocator, old.offset, size);
    char *block = stays ? ptr : take(&host_heap, size, 1);
    if (block && !register_up_to(block + size)) {
        if (stays)
            shmemi_allocator_resize(&host_heap.allocator, old.offset, old.size);
        else
            give(check_block(block));
        block = NULL;
    }
    if (block && !stays) {
        memcpy(block, ptr, old.size);
        give(old);
    }
    barrier(signature);
    return block;
}

void *shmemi_api_malloc_device(routine_t routine, size_t size)
{
    enum { CUDA_ALIGNMENT = 256 };
    enter(routine);
    if (size == 0)
        return NULL;
    barrier(signature_of(CALL_ALLOCATE_DEVICE, size, 0));
    if (!extent_of(&device_heap)->base) {
        struct problem problem = {0};
        if (!shmemi_device_heap_create(&problem)) {
            if (has_problem(&problem) && !device_heap.has_warned)
                shmemi_warn("%s", problem.text);
            device_heap.has_warned = true;
            return NULL;
        }
        shmemi_allocator_start(&device_heap.allocator, extent_of(&device_heap)->size);
    }
    return take(&device_heap, size, CUDA_ALIGNMENT);
}
