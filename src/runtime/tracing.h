/* Recording reductions, when SHMEM_REDUCE_TRACE asks for it. */
#ifndef RUNTIME_TRACING_H
#define RUNTIME_TRACING_H

#include "base/message.h"
#include "coll/coll.h"

/* Written during start-up and finalisation only. */
extern HIDDEN bool shmemi_is_tracing;

bool shmemi_tracing_start(struct problem *problem);
void shmemi_tracing_stop(void);

/* Extends a digest by elements in any memory that the call's engine can read. */
uint64_t shmemi_digest(const struct call *call, uint64_t digest, enum elem_type type,
                       const void *data, size_t count);

void shmemi_record_in_mode(struct team *team, enum reduce_mode mode, size_t count,
                           const void *call_site, uint64_t input, uint64_t result);

static inline void shmemi_record(struct team *team, size_t count, const void *call_site,
                                 uint64_t input, uint64_t result)
{
    shmemi_record_in_mode(team, team->mode, count, call_site, input, result);
}

#endif
