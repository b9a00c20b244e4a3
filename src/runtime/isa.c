#include "runtime/isa.h"

#include "base/settings.h"
#include "kernel/kernel.h"

/* In the order of variables.def. */
static const char *const names[] = {"auto", "sse2", "avx2", "avx512", "neon"};

void shmemi_choose_isa(struct problem *problem)
{
    const char *allowed = shmemi_kernel_select(names[setting_or(VAR_ISA, 0)]);
    if (allowed)
        shmemi_problem(problem, "SHMEM_ISA=\"%s\" is not valid on this processor: use one of: %s",
                       shmemi_settings[VAR_ISA].text, allowed);
}

void shmemi_choose_isa_early(void)
{
    uint64_t choice = 0;
    if (shmemi_setting_peek(VAR_ISA, &choice))
        (void)shmemi_kernel_select(names[choice]);
}
