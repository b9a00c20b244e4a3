/* Recording a team's reductions, when SHMEM_REDUCE_TRACE asks for it. */
#ifndef RUNTIME_TRACING_H
#define RUNTIME_TRACING_H

#include "base/message.h"
#include "coll/coll.h"
#include "trace/callers.h"
#include "trace/input.h"

/* Written during start-up and finalisation only. */
extern HIDDEN bool shmemi_is_tracing;

/* The procedure of a Fortran module through which this thread last reduced. It needs no clearing:
 * once that has returned, it is on no stack. */
extern HIDDEN THREAD_LOCAL binding_t shmemi_fortran_binding;

bool shmemi_tracing_start(struct problem *problem);
void shmemi_tracing_stop(void);

static inline struct trace_data trace_data_in(struct memory_space space)
{
    return (struct trace_data){.gpu = is_host_space(space) ? NULL : space.engine};
}

void shmemi_record(struct team *team, enum reduce_mode mode, const void *call_site,
                   const struct trace_data *data);

#endif
