/* The stretches of memory that other PEs can reach, and where a neighbour's appear in this PE. */
#ifndef MEMORY_SEGMENT_H
#define MEMORY_SEGMENT_H

#include "base/message.h"
#include "memory/device_chunks.h"

enum { MOST_STATIC_SEGMENTS = 3 };

enum segment {
    SEGMENT_HEAP,
    SEGMENT_STATIC, /* the first of the executable's writable segments */
    SEGMENT_OWN = SEGMENT_STATIC + MOST_STATIC_SEGMENTS, /* the library's; the rest are symmetric */
    HOST_SEGMENTS,
    SEGMENT_DEVICE = HOST_SEGMENTS, /* the heap on the GPU, which is in chunks */
    NO_SEGMENT
};

struct extent {
    char *base;
    size_t size;
};

struct address_map {
    struct extent segments[HOST_SEGMENTS];
};

/* This PE's segments, and those of the PE with each local rank of the node. Written during start-up
 * and finalisation only. */
extern HIDDEN struct address_map shmemi_memory;
extern HIDDEN struct address_map *shmemi_local_memory;

/* An address in a form that means the same to every PE. */
struct place {
    enum segment segment;
    size_t offset;
};

static inline bool extent_holds(const struct extent *extent, const void *address, size_t bytes)
{
    size_t offset = (uintptr_t)address - (uintptr_t)extent->base;
    return offset < extent->size && bytes <= extent->size - offset;
}

/* The segment is NO_SEGMENT unless one symmetric segment on the host holds all the bytes. */
static inline struct place host_place_of(const void *address, size_t bytes)
{
    for (enum segment segment = SEGMENT_HEAP; segment < SEGMENT_OWN; segment++) {
        const struct extent *extent = &shmemi_memory.segments[segment];
        if (extent_holds(extent, address, bytes))
            return (struct place){segment, (size_t)((const char *)address - extent->base)};
    }
    return (struct place){NO_SEGMENT, 0};
}

/* The same, with the device heap. */
static inline struct place place_of(const void *address, size_t bytes)
{
    const struct place place = host_place_of(address, bytes);
    if (LIKELY(place.segment != NO_SEGMENT || !has_device_chunks()))
        return place;
    const size_t offset = shmemi_device_offset_of(address, bytes);
    return offset == NOT_IN_A_CHUNK ? place : (struct place){SEGMENT_DEVICE, offset};
}

/* Of the symmetric ones, so not SEGMENT_OWN. */
static inline bool is_host_segment(enum segment segment)
{
    return segment < SEGMENT_OWN;
}

static inline bool is_static_segment(enum segment segment)
{
    return segment >= SEGMENT_STATIC && segment < SEGMENT_OWN;
}

/* For a place on the host. */
static inline char *local_address(int local_rank, struct place place)
{
    return shmemi_local_memory[local_rank].segments[place.segment].base + place.offset;
}

#endif
