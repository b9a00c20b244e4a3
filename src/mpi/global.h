/* The global routines over a communicator. They are always exact. */
#ifndef MPI_GLOBAL_H
#define MPI_GLOBAL_H

#include "api/global_call.h"
#include "mpi/exchange.h"

/* Ends an exchange that has begun, and returns MPI's code. If it has failed, call is not read. */
int shmemi_reduce_over_comm(struct exchange *exchange, const struct global_call *call);

#endif
