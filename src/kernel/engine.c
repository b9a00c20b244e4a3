/* The host's engine: the operations of the variant in use, and the sums by key built on them. */
#include <string.h>

#include "kernel/kernel.h"
#include "kernel/keys.h"
#include "kernel/select.h"

static void copy(void *dest, const void *source, size_t bytes)
{
    if (bytes > 0)
        memmove(dest, source, bytes);
}

/* clang-format off */
struct engine shmemi_host_engine = {
    .copy = copy,
    ENGINE_OPERATIONS(OPERATION_INITIALIZER, BASE_ISA)
    .key_sums_fast = shmemi_key_sums_fast,
    .key_group = shmemi_key_group,
    .key_sums_ordered = shmemi_key_sums_ordered,
    .key_window = shmemi_key_window,
    .key_widen = shmemi_key_widen,
    .key_release = shmemi_key_release,
    .key_clear_absent = shmemi_key_clear_absent,
    .key_plan_create = shmemi_key_plan_create,
    .key_plan_destroy = shmemi_key_plan_destroy,
    .key_plan_sums_fast = shmemi_key_plan_sums_fast,
    .key_plan_group = shmemi_key_plan_group,
};
/* clang-format on */

#define COPY_OPERATION(name, variant) shmemi_host_engine.name = (variant)->name;

const char *shmemi_kernel_select(const char *isa)
{
    const char *allowed = shmemi_variant_select(isa);
    ENGINE_OPERATIONS(COPY_OPERATION, shmemi_variant)
    return allowed;
}

const char *shmemi_kernel_name(void)
{
    return shmemi_variant->name;
}
