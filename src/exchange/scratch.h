/* Each thread's private working memory for collectives. They work in pieces, so it stays small. */
#ifndef EXCHANGE_SCRATCH_H
#define EXCHANGE_SCRATCH_H

#include "base/common.h"

/* What a piece should take of an area. */
#define SCRATCH_BYTES (2 * MIB)

/* One for each use that may last while another does. */
enum scratch {
    SCRATCH_PARTIALS,    /* what a PE makes of its own data, before any exchange */
    SCRATCH_UNDECIDED,   /* the elements whose estimates did not decide their sums */
    SCRATCH_BOUNCE,      /* a piece of GPU memory on its way to or from the network */
    SCRATCH_FOLD_BOUNCE, /* what the host has folded for a result in GPU memory */
    SCRATCH_INCOMING,
    SCRATCH_OUTGOING,
    SCRATCH_SUMS,
    SCRATCH_NEXT_SUMS,
    SCRATCH_PREFIXES,
    SCRATCH_COUNT
};

/* An area that must grow to hold this many bytes moves, and loses what it held. */
void *shmemi_scratch(enum scratch which, size_t bytes);
/* For the calling thread. Another thread's goes when that thread ends. */
void shmemi_scratch_free(void);

#endif
