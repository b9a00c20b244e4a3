/* Checking sizes and local buffers, which needs no job. The functions that take a refusal report to
 * it, and then return a size of 0 or NO_DEVICE. The others end the job. */
#ifndef API_BUFFERS_H
#define API_BUFFERS_H

#include "memory/gpu.h"

/* No address space is larger. */
#define LARGEST_BYTES ((size_t)1 << 47)

__attribute__((cold)) void shmemi_refuse_size(struct refusal *refusal, size_t count, size_t size,
                                              const char *argument);

static inline size_t checked_size(struct refusal *refusal, size_t count, size_t size,
                                  const char *argument)
{
    size_t bytes;
    if (LIKELY(!__builtin_mul_overflow(count, size, &bytes) && bytes <= LARGEST_BYTES))
        return bytes;
    shmemi_refuse_size(refusal, count, size, argument);
    if (!refusal)
        __builtin_unreachable();
    return 0;
}

static inline size_t check_bytes(size_t count, size_t size, const char *argument)
{
    return checked_size(NULL, count, size, argument);
}

static inline bool is_given(struct refusal *refusal, const void *pointer, const char *argument)
{
    if (UNLIKELY(!pointer))
        REFUSE(refusal, FAULT_BUFFER, "%s is NULL: pass a valid pointer", argument);
    return pointer != NULL;
}

static inline void check_not_null(const void *pointer, const char *argument)
{
    (void)is_given(NULL, pointer, argument);
}

void shmemi_check_within_segment(struct refusal *refusal, const void *address, size_t bytes,
                                 const char *argument);

int shmemi_locate_buffer(struct refusal *refusal, const void *address, size_t bytes,
                         const char *argument);

/* A local buffer of a collective, in any memory. Returns its device, or NO_DEVICE. */
static inline int locate_buffer(struct refusal *refusal, const void *address, size_t bytes,
                                const char *argument)
{
    const struct extent *segments = shmemi_memory.segments;
    if (LIKELY(extent_holds(&segments[SEGMENT_HEAP], address, bytes) ||
               extent_holds(&segments[SEGMENT_STATIC], address, bytes)))
        return NO_DEVICE;
    return shmemi_locate_buffer(refusal, address, bytes, argument);
}

static inline int check_buffer(const void *address, size_t bytes, const char *argument)
{
    return locate_buffer(NULL, address, bytes, argument);
}

/* A call runs on the device of its first argument that has one. */
static inline int first_device(int known, int next)
{
    return known == NO_DEVICE ? next : known;
}

void shmemi_require_host(struct refusal *refusal, const void *address, size_t bytes,
                         const char *argument);

/* Quickest for a local variable. */
ALWAYS_INLINE void require_host(struct refusal *refusal, const void *address, size_t bytes,
                                const char *argument)
{
    if (UNLIKELY(!is_on_stack(address, bytes)))
        shmemi_require_host(refusal, address, bytes, argument);
}

ALWAYS_INLINE void check_host_buffer(const void *address, size_t bytes, const char *argument)
{
    require_host(NULL, address, bytes, argument);
}

#endif
