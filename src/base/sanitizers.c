#include "base/sanitizers.h"

#include <stdlib.h>

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
__attribute__((weak)) void __lsan_disable(void);
__attribute__((weak)) void __lsan_enable(void);
__attribute__((weak)) void __tsan_init(void);
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)

bool shmemi_has_thread_sanitizer(void)
{
    return __tsan_init != NULL;
}

void shmemi_begin_ignoring_leaks(void)
{
    if (__lsan_disable)
        __lsan_disable();
}

void shmemi_end_ignoring_leaks(void)
{
    if (__lsan_enable)
        __lsan_enable();
}

/* UCX's hooks on mmap crash under ThreadSanitizer, which has hooks of its own. UCX reads these
 * variables as it is loaded, by when other threads could be reading the environment. */
__attribute__((constructor)) static void keep_ucx_from_hooking_memory(void)
{
    if (!shmemi_has_thread_sanitizer())
        return;
    (void)setenv("UCX_MEM_EVENTS", "no", 0);
    (void)setenv("UCX_MEM_MMAP_HOOK_MODE", "none", 0);
}
