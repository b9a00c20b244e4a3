#include "memory/allocator.h"

#include <search.h>
#include <stdlib.h>

#include "base/message.h"

/* The blocks tile the range. No two free ones touch. */
struct block {
    size_t offset, size;
    struct block *before, *after;
    struct block *next_in_bin, **link_in_bin; /* link_in_bin is NULL while in use */
};

static int by_offset(const void *a, const void *b)
{
    size_t left = ((const struct block *)a)->offset, right = ((const struct block *)b)->offset;
    return (left > right) - (left < right);
}

static struct block *find(const struct allocator *allocator, size_t offset)
{
    struct block **found = tfind(&(struct block){.offset = offset}, &allocator->in_use, by_offset);
    return found ? *found : NULL;
}

static bool is_free(const struct block *block)
{
    return block && block->link_in_bin;
}

static void put_in_bin(struct allocator *allocator, struct block *block)
{
    block->link_in_bin = &allocator->free_bins[top_bit(block->size)];
    block->next_in_bin = *block->link_in_bin;
    if (block->next_in_bin)
        block->next_in_bin->link_in_bin = &block->next_in_bin;
    *block->link_in_bin = block;
    allocator->free_bytes += block->size;
}

static void take_from_bin(struct allocator *allocator, struct block *block)
{
    *block->link_in_bin = block->next_in_bin;
    if (block->next_in_bin)
        block->next_in_bin->link_in_bin = block->link_in_bin;
    block->link_in_bin = NULL;
    allocator->free_bytes -= block->size;
}

/* Cuts a block after size bytes, and returns the second part. */
static struct block *split(struct block *block, size_t size)
{
    struct block *rest = shmemi_allocate(1, sizeof *rest);
    *rest = (struct block){block->offset + size, block->size - size, block, block->after, 0, 0};
    if (block->after)
        block->after->before = rest;
    block->after = rest;
    block->size = size;
    return rest;
}

static void join_next(struct block *block)
{
    struct block *next = block->after;
    block->size += next->size;
    block->after = next->after;
    if (block->after)
        block->after->before = block;
    free(next);
}

static void absorb_free_space_after(struct allocator *allocator, struct block *block)
{
    if (is_free(block->after)) {
        take_from_bin(allocator, block->after);
        join_next(block);
    }
}

static void trim(struct allocator *allocator, struct block *block, size_t size)
{
    if (block->size > size)
        put_in_bin(allocator, split(block, size));
}

void shmemi_allocator_start(struct allocator *allocator, size_t capacity)
{
    *allocator = (struct allocator){0};
    if (capacity < ALLOCATION_UNIT)
        return;
    allocator->first = shmemi_allocate(1, sizeof(struct block));
    allocator->first->size = capacity / ALLOCATION_UNIT * ALLOCATION_UNIT;
    put_in_bin(allocator, allocator->first);
}

static void keep(void *block)
{
    (void)block;
}

void shmemi_allocator_stop(struct allocator *allocator)
{
    tdestroy(allocator->in_use, keep);
    for (struct block *block = allocator->first, *next; block; block = next) {
        next = block->after;
        free(block);
    }
    *allocator = (struct allocator){0};
}

static size_t padding(const struct block *block, size_t alignment)
{
    return -block->offset & (alignment - 1);
}

static struct block *find_room(const struct allocator *allocator, size_t size, size_t alignment,
                               size_t tries_per_bin)
{
    for (int bin = top_bit(size); bin < 64; bin++) {
        size_t tries = 0;
        for (struct block *block = allocator->free_bins[bin]; block && tries++ < tries_per_bin;
             block = block->next_in_bin)
            if (block->size >= size && block->size - size >= padding(block, alignment))
                return block;
    }
    return NULL;
}

size_t shmemi_allocator_take(struct allocator *allocator, size_t bytes, size_t alignment)
{
    enum { QUICK_TRIES = 8 };
    if (bytes > allocator->free_bytes)
        return NO_OFFSET;
    size_t size = round_up(bytes, ALLOCATION_UNIT);
    struct block *block = find_room(allocator, size, alignment, QUICK_TRIES);
    if (!block)
        block = find_room(allocator, size, alignment, SIZE_MAX);
    if (!block)
        return NO_OFFSET;
    take_from_bin(allocator, block);
    if (padding(block, alignment)) {
        block = split(block, padding(block, alignment));
        put_in_bin(allocator, block->before);
    }
    trim(allocator, block, size);
    if (!tsearch(block, &allocator->in_use, by_offset))
        shmemi_fail("no memory for the heap's records: free some, or raise ulimit -v");
    return block->offset;
}

size_t shmemi_allocator_size(const struct allocator *allocator, size_t offset)
{
    const struct block *block = find(allocator, offset);
    return block ? block->size : 0;
}

bool shmemi_allocator_resize(struct allocator *allocator, size_t offset, size_t bytes)
{
    struct block *block = find(allocator, offset);
    if (bytes > block->size + (is_free(block->after) ? block->after->size : 0))
        return false;
    absorb_free_space_after(allocator, block);
    trim(allocator, block, round_up(bytes, ALLOCATION_UNIT));
    return true;
}

void shmemi_allocator_give(struct allocator *allocator, size_t offset)
{
    struct block *block = find(allocator, offset);
    tdelete(block, &allocator->in_use, by_offset);
    absorb_free_space_after(allocator, block);
    if (is_free(block->before)) {
        block = block->before;
        take_from_bin(allocator, block);
        join_next(block);
    }
    put_in_bin(allocator, block);
}
