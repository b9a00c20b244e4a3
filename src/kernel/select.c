#include "kernel/select.h"

#include <string.h>

#ifdef HAVE_AVX_VARIANTS

VARIANT_OPERATIONS(DECLARE_OPERATION, avx2)
VARIANT_OPERATIONS(DECLARE_OPERATION, avx512)

/* A processor that runs one variant runs all those before it. */
static const struct variant variants[] = {
    {"sse2", "auto or sse2", VARIANT_OPERATIONS(OPERATION_INITIALIZER, sse2)},
    {"avx2", "auto, sse2 or avx2", VARIANT_OPERATIONS(OPERATION_INITIALIZER, avx2)},
    {"avx512", "auto, sse2, avx2 or avx512", VARIANT_OPERATIONS(OPERATION_INITIALIZER, avx512)},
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

#define QUOTED(name) #name
#define NAME_OF(isa) QUOTED(isa)

static const struct variant variants[] = {
    {NAME_OF(BASE_ISA), "auto or " NAME_OF(BASE_ISA),
     VARIANT_OPERATIONS(OPERATION_INITIALIZER, BASE_ISA)},
};

static const struct variant *best_variant(void)
{
    return &variants[0];
}

#endif

const struct variant *shmemi_variant = &variants[0];

const char *shmemi_variant_select(const char *isa)
{
    const struct variant *best = best_variant();
    for (const struct variant *variant = variants; variant <= best; variant++) {
        if (strcmp(isa, variant->name) == 0 || (variant == best && strcmp(isa, "auto") == 0)) {
            shmemi_variant = variant;
            return NULL;
        }
    }
    return best->allowed;
}
