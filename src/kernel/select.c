/* The choice of instruction set. */
#include <string.h>

#include "kernel/kernel.h"
#include "kernel/keys.h"
#include "kernel/variant.h"

static void copy(void *dest, const void *source, size_t bytes)
{
    if (bytes > 0)
        memmove(dest, source, bytes);
}

/* clang-format off */
#define ENGINE(isa) {                                       \
    .copy = copy,                                           \
    .fold = NAME_FOR_ISA(fold, isa),                        \
    .array_fast = NAME_FOR_ISA(array_fast, isa),            \
    .array_ordered = NAME_FOR_ISA(array_ordered, isa),      \
    .array_exact = NAME_FOR_ISA(array_exact, isa),          \
    .window_of = NAME_FOR_ISA(window_of, isa),              \
    .widen = NAME_FOR_ISA(widen, isa),                      \
    .narrow = NAME_FOR_ISA(narrow, isa),                    \
    .first_bad_key = NAME_FOR_ISA(first_bad_key, isa),      \
    .key_sums_fast = shmemi_key_sums_fast,                  \
    .key_group = shmemi_key_group,                          \
    .key_sums_ordered = shmemi_key_sums_ordered,            \
    .key_widen = shmemi_key_widen,                          \
    .key_release = shmemi_key_release,                      \
    .key_clear_absent = shmemi_key_clear_absent,            \
}
/* clang-format on */

/* A processor that runs one variant runs all those before it. */
struct variant {
    const char *name;
    const char *allowed; /* on a processor for which this is the last */
    struct engine engine;
};

/* scripts/check-aarch64 compiles every file with one ISA, and so has just that variant. */
#if defined(ISA)
#define ONLY_ISA ISA
#elif defined(__aarch64__)
#define ONLY_ISA neon
#endif
#define QUOTED(name) #name
#define NAME_OF(isa) QUOTED(isa)

#ifndef ONLY_ISA

DECLARE_VARIANT(sse2);
DECLARE_VARIANT(avx2);
DECLARE_VARIANT(avx512);

struct engine shmemi_host_engine = ENGINE(sse2);

static const struct variant variants[] = {
    {"sse2", "auto or sse2", ENGINE(sse2)},
    {"avx2", "auto, sse2 or avx2", ENGINE(avx2)},
    {"avx512", "auto, sse2, avx2 or avx512", ENGINE(avx512)},
};

static const struct variant *best_variant(void)
{
    __builtin_cpu_init();
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return &variants[0];
    if (!__builtin_cpu_supports("avx512f") || !__builtin_cpu_supports("avx512bw") ||
        !__builtin_cpu_supports("avx512dq") || !__builtin_cpu_supports("avx512vl"))
        return &variants[1];
    return &variants[2];
}

#else

DECLARE_VARIANT(ONLY_ISA);

struct engine shmemi_host_engine = ENGINE(ONLY_ISA);

static const struct variant variants[] = {
    {NAME_OF(ONLY_ISA), "auto or " NAME_OF(ONLY_ISA), ENGINE(ONLY_ISA)}};

static const struct variant *best_variant(void)
{
    return &variants[0];
}

#endif

static const struct variant *selected = &variants[0];

const char *shmemi_kernel_select(const char *isa)
{
    const struct variant *best = best_variant();
    for (const struct variant *variant = variants; variant <= best; variant++) {
        if (strcmp(isa, variant->name) == 0 || (variant == best && strcmp(isa, "auto") == 0)) {
            selected = variant;
            shmemi_host_engine = variant->engine;
            return NULL;
        }
    }
    return best->allowed;
}

const char *shmemi_kernel_name(void)
{
    return selected->name;
}
