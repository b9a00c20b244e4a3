/* Recording a call on a communicator, when SHMEM_REDUCE_TRACE asks for it. */
#ifndef MPI_TRACING_H
#define MPI_TRACING_H

#include "mpi/exchange.h"
#include "trace/data.h"

/* For an exchange that is traced and has not failed. It is collective: if one rank cannot write its
 * record, the call fails on all. */
void shmemi_record_exchange(struct exchange *exchange, const struct trace_data *data);

#endif
