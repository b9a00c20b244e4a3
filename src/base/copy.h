/* Copying host memory that other PEs may be watching, and ordering such copies. */
#ifndef BASE_COPY_H
#define BASE_COPY_H

#include <stdatomic.h>
#include <string.h>

#include "base/common.h"

/* A word is moved by one load and one store, so that a PE waiting on it never sees half of it. */
static inline void copy_bytes(void *dest, const void *source, size_t bytes)
{
    // NOLINTBEGIN(clang-analyzer-core.NonNullParamChecker): null comes only with 0 bytes
    if (bytes == 8)
        memmove(dest, source, 8);
    else if (bytes == 4)
        memmove(dest, source, 4);
    else if (bytes == 2)
        memmove(dest, source, 2);
    else if (bytes)
        memmove(dest, source, bytes);
    // NOLINTEND(clang-analyzer-core.NonNullParamChecker)
}

/* Strides are in bytes. */
static inline void copy_strided(void *dest, ptrdiff_t dest_stride, const void *source,
                                ptrdiff_t source_stride, size_t size, size_t count)
{
    if (dest_stride == (ptrdiff_t)size && source_stride == (ptrdiff_t)size) {
        copy_bytes(dest, source, size * count);
        return;
    }
    for (ptrdiff_t i = 0; i < (ptrdiff_t)count; i++)
        copy_bytes((char *)dest + i * dest_stride, (const char *)source + i * source_stride, size);
}

static inline void prefetch_to_write(const void *address)
{
#ifdef __x86_64__
    /* The built-in would need a target flag, but every x86-64 at least ignores this. */
    __asm__ volatile("prefetchw %0" : : "m"(*(const char *)address));
#else
    __builtin_prefetch(address, 1);
#endif
}

/* ThreadSanitizer does not model fences, and gcc refuses them under it. */
#ifdef __SANITIZE_THREAD__
#define FENCE(order) (void)atomic_fetch_add_explicit(&(atomic_int){0}, 0, order)
#else
#define FENCE(order) atomic_thread_fence(order)
#endif

static inline void order_stores(void)
{
    FENCE(memory_order_release);
}

static inline void order_loads(void)
{
    FENCE(memory_order_acquire);
}

static inline void order_all_accesses(void)
{
    FENCE(memory_order_seq_cst);
}

#endif
