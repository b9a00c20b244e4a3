/* The choice of instruction set. */
#ifndef KERNEL_SELECT_H
#define KERNEL_SELECT_H

#include "kernel/variant.h"

struct variant {
    const char *name;
    const char *allowed; /* the names to choose from, on a processor for which this is the best */
    VARIANT_OPERATIONS(OPERATION_MEMBER, )
};

/* The one in use, which is that of BASE_ISA until one is selected. */
extern const struct variant *shmemi_variant;
/* Sets shmemi_variant. The argument and the result are those of shmemi_kernel_select. */
const char *shmemi_variant_select(const char *isa);

#endif
