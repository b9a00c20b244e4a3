#include "runtime/heap.h"

#include <unistd.h>

#include "coll/coll.h"
#include "memory/allocator.h"
#include "memory/huge_pages.h"
#include "memory/mapping.h"
#include "runtime/world.h"
#include "transport/net.h"

/* Pages of blocks this large go back to the system when they are freed or cleared. */
#define RETURNED_BYTES (32 * MIB)

/* The network is given the heap in steps of this much, or of an eighth of what it has. */
#define REGISTRATION_STEP (16 * MIB)

static const struct extent *const heap = &shmemi_memory.segments[SEGMENT_HEAP];
static struct allocator allocator;

/* How much of the heap the network has registered. */
static size_t registered_bytes;

void shmemi_heap_start(void)
{
    shmemi_allocator_start(&allocator, heap->size);
    registered_bytes = 0;
}

void shmemi_heap_stop(void)
{
    shmemi_allocator_stop(&allocator);
}

static char *take(size_t size, size_t alignment)
{
    static bool has_warned;
    size_t offset = shmemi_allocator_take(&allocator, size, alignment);
    if (offset != NO_OFFSET)
        return heap->base + offset;
    /* The PEs all fail alike, so the first speaks for them. */
    if (!has_warned && shmemi_job.pe == 0)
        shmemi_warn("cannot allocate %zu bytes, with %zu of %zu free: raise SHMEM_SYMMETRIC_SIZE",
                    size, allocator.free_bytes, heap->size);
    has_warned = true;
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
           shmemi_huge_pages_return(*start, (size_t)(*end - *start));
}

static void clear(char *block, size_t size)
{
    char *start, *end;
    if (!return_pages(block, size, &start, &end))
        start = end = block;
    shmemi_huge_pages_use(block, size);
    memset(block, 0, (size_t)(start - block));
    memset(end, 0, (size_t)(block + size - end));
}

/* Collective, after a barrier. A card pins what it registers, so it gets only what is in use. */
static bool register_up_to(const char *end)
{
    size_t bytes = (size_t)(end - heap->base);
    if (!shmemi_net || bytes <= registered_bytes)
        return true;
    bytes = round_up(max_size(bytes, registered_bytes + registered_bytes / 8), REGISTRATION_STEP);
    bytes = min_size(bytes, heap->size);

    static bool has_warned;
    struct problem problem = {0};
    const struct extent stretch = {heap->base + registered_bytes, bytes - registered_bytes};
    shmemi_huge_pages_use(stretch.base, stretch.size); /* pinned pages stay as they are */
    const char *refusal = shmemi_net->add_region(stretch);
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
    char *block = shmemi_heap_can_align(alignment) ? take(size, alignment) : NULL;
    if (block && clears)
        clear(block, size);
    else if (block)
        shmemi_huge_pages_use(block, size);
    uint64_t padded_to = max_size(alignment, ALLOCATION_UNIT);
    world_barrier(signature_of(CALL_ALLOCATE, size, (uint32_t)hash_word(0, padded_to)));
    if (!block || register_up_to(block + size))
        return block;
    shmemi_allocator_give(&allocator, (size_t)(block - heap->base));
    return NULL;
}

size_t shmemi_heap_block_size(size_t offset)
{
    return shmemi_allocator_size(&allocator, offset);
}

static void give(size_t offset)
{
    char *start, *end;
    return_pages(heap->base + offset, shmemi_heap_block_size(offset), &start, &end);
    shmemi_allocator_give(&allocator, offset);
}

void shmemi_heap_free(size_t offset)
{
    world_barrier(signature_of(CALL_FREE, offset, SEGMENT_HEAP));
    give(offset);
}

void *shmemi_heap_reallocate(size_t offset, size_t size)
{
    char *ptr = heap->base + offset;
    const size_t old_size = shmemi_heap_block_size(offset);
    struct signature signature =
        signature_of(CALL_REALLOCATE, size, (uint32_t)hash_word(0, offset));
    world_barrier(signature);
    bool stays = shmemi_allocator_resize(&allocator, offset, size);
    char *block = stays ? ptr : take(size, 1);
    if (block)
        shmemi_huge_pages_use(block, size);
    if (block && !register_up_to(block + size)) {
        if (stays)
            shmemi_allocator_resize(&allocator, offset, old_size);
        else
            give((size_t)(block - heap->base));
        block = NULL;
    }
    if (block && !stays) {
        memcpy(block, ptr, old_size);
        give(offset);
    }
    world_barrier(signature);
    return block;
}
