/* Each thread's working memory for collectives. It is made on first use and never grows. */
#ifndef COLL_SCRATCH_H
#define COLL_SCRATCH_H

#include "base/common.h"

#define SCRATCH_BYTES (2 * MIB)

/* One for each layer that may be at work while another's is in use. */
enum scratch {
    SCRATCH_PARTIALS,
    SCRATCH_FROM_DEVICE,
    SCRATCH_INCOMING,
    SCRATCH_TOTAL,
    SCRATCH_COUNT
};

void *shmemi_scratch(enum scratch which);
/* For the calling thread. Another thread's goes when that thread ends. */
void shmemi_scratch_free(void);

#endif
