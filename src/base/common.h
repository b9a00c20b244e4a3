/* Small things that every layer uses. */
#ifndef BASE_COMMON_H
#define BASE_COMMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))
#define OUT_OF_LINE __attribute__((noinline))
#define ALWAYS_INLINE __attribute__((always_inline)) static inline
/* On a struct, makes the compiler refuse an initialiser that does not name the fields. */
#if __has_attribute(designated_init)
#define NAMED_FIELDS __attribute__((designated_init))
#else
#define NAMED_FIELDS
#endif

/* On a declaration, this saves the hot paths a load through the global offset table. */
#define HIDDEN __attribute__((visibility("hidden")))
/* For what a header or a Fortran module of ours calls, beside the generated routines. */
#define EXPORTED __attribute__((visibility("default")))
/* Reached without a call. The loader keeps about 1.5 KiB of such storage for late libraries. */
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)

enum { CACHE_LINE = 64 };

static inline size_t min_size(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t max_size(size_t a, size_t b)
{
    return a > b ? a : b;
}

static inline int min_int(int a, int b)
{
    return a < b ? a : b;
}

static inline int max_int(int a, int b)
{
    return a > b ? a : b;
}

static inline size_t round_up(size_t value, size_t unit)
{
    return (value + unit - 1) / unit * unit;
}

static inline int top_bit(uint64_t value)
{
    return 63 - __builtin_clzll(value);
}

static inline int ceil_log2(int n)
{
    return n > 1 ? top_bit((uint64_t)n - 1) + 1 : 0;
}

static inline bool overlap(const void *a, size_t a_bytes, const void *b, size_t b_bytes)
{
    return a_bytes && b_bytes &&
           ((uintptr_t)b - (uintptr_t)a < a_bytes || (uintptr_t)a - (uintptr_t)b < b_bytes);
}

/* Extends a hash by one word. For a given hash, different words give different results. */
static inline uint64_t hash_word(uint64_t hash, uint64_t word)
{
    uint64_t mixed = (hash * 0x9e3779b97f4a7c15U + 1) ^ word;
    mixed = (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93U;
    mixed = (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93U;
    return mixed ^ mixed >> 32;
}

static inline uint64_t hash_bytes(uint64_t hash, const void *data, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): it cannot read an int as bytes
        hash = hash_word(hash, ((const unsigned char *)data)[i]);
    return hash;
}

#endif
