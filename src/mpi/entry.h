/* What the generated routines of a communicator call. They are as their namesakes in api/entry.h,
 * but return MPI's error codes. */
#ifndef MPI_ENTRY_H
#define MPI_ENTRY_H

#include "reproshmem/mpi_calls.h"

#include "api/entry.h"

typedef const struct shmemi_mpi_calls *calls_t;

int shmemi_comm_global_fields(routine_t routine, calls_t calls, void *comm, void *results,
                              const void *x, size_t nlocal, size_t nfields, size_t ld,
                              const void *call_site);
int shmemi_comm_global_dots(routine_t routine, calls_t calls, void *comm, void *results,
                            const void *const *xs, const void *const *ys, size_t nlocal,
                            size_t ndots, const void *call_site);
int shmemi_comm_global_box(routine_t routine, calls_t calls, void *comm, void *results,
                           const void *box, size_t nfields, const void *call_site);
int shmemi_comm_accum_reduce(routine_t routine, calls_t calls, void *comm, shmemx_accum_t *accums,
                             size_t count, const void *call_site);

#endif
