#include "runtime/heap.h"

#include <sys/mman.h>
#include <unistd.h>

#include "coll/coll.h"
#include "memory/allocator.h"
#include "memory/mapping.h"
#include "runtime/device_heap.h"
#include "runtime/world.h"
#include "transport/rma.h"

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

static struct heap *heap_of(enum segment segment)
{
    return segment == SEGMENT_DEVICE ? &device_heap : &host_heap;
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

bool shmemi_heap_can_align(size_t alignment)
{
    return alignment && !(alignment & (alignment - 1)) && alignment <= shmemi_heap_alignment();
}

void *shmemi_heap_allocate(size_t size, size_t alignment, bool clears)
{
    char *block = shmemi_heap_can_align(alignment) ? take(&host_heap, size, alignment) : NULL;
    if (block && clears)
        clear(block, size);
    uint64_t padded_to = max_size(alignment, ALLOCATION_UNIT);
    world_barrier(signature_of(CALL_ALLOCATE, size, (uint32_t)hash_word(0, padded_to)));
    if (!block || register_up_to(block + size))
        return block;
    shmemi_allocator_give(&host_heap.allocator, (size_t)(block - extent_of(&host_heap)->base));
    return NULL;
}

struct heap_block shmemi_heap_block_at(struct place place)
{
    size_t size = shmemi_allocator_size(&heap_of(place.segment)->allocator, place.offset);
    return (struct heap_block){place.segment, place.offset, size};
}

static void give(struct heap_block block)
{
    struct heap *heap = heap_of(block.segment);
    char *start, *end;
    if (heap == &host_heap)
        return_pages(extent_of(heap)->base + block.offset, block.size, &start, &end);
    shmemi_allocator_give(&heap->allocator, block.offset);
}

void shmemi_heap_free(struct heap_block block)
{
    world_barrier(signature_of(CALL_FREE, block.offset, block.segment));
    give(block);
}

void *shmemi_heap_reallocate(struct heap_block old, size_t size)
{
    char *ptr = extent_of(&host_heap)->base + old.offset;
    struct signature signature =
        signature_of(CALL_REALLOCATE, size, (uint32_t)hash_word(0, old.offset));
    world_barrier(signature);
    bool stays = shmemi_allocator_resize(&host_heap.allocator, old.offset, size);
    char *block = stays ? ptr : take(&host_heap, size, 1);
    if (block && !register_up_to(block + size)) {
        if (stays)
            shmemi_allocator_resize(&host_heap.allocator, old.offset, old.size);
        else
            give(shmemi_heap_block_at(place_of(block, 1)));
        block = NULL;
    }
    if (block && !stays) {
        memcpy(block, ptr, old.size);
        give(old);
    }
    world_barrier(signature);
    return block;
}

void *shmemi_heap_allocate_device(size_t size)
{
    enum { CUDA_ALIGNMENT = 256 };
    world_barrier(signature_of(CALL_ALLOCATE_DEVICE, size, 0));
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
