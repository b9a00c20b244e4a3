/* What the Fortran modules call, beside the public C routines. Users may compile the modules
 * themselves, so these are part of the binary interface. */
#ifndef FORTRAN_ENTRY_H
#define FORTRAN_ENTRY_H

#include "reproshmem/mpi_calls.h"

#include "fortran/section.h"
#include "trace/callers.h"

/* In both libraries. */
void shmemi_fortran_accum_add(const struct section *accums, const struct section *x,
                              const struct section *weights, const struct section *mask);

/* In libreproshmem. which is an enum global_routine. */
void shmemi_fortran_global(binding_t binding, shmem_team_t team, int which,
                           const struct section *results, const struct section *x,
                           const struct section *weights, const struct section *mask);
void shmemi_fortran_put(const struct section *dest, const struct section *source, int pe);
void shmemi_fortran_get(const struct section *dest, const struct section *source, int pe);
/* Comes before each reduction that a module makes through a public C routine. */
void shmemi_fortran_check_shapes(binding_t binding, const char *routine, const int64_t *dest,
                                 int dest_rank, const int64_t *source, int source_rank);
/* Symmetric memory for an array with these extents, or NULL. With must_succeed, that ends the job.
 */
void *shmemi_fortran_allocate(int rank, const int64_t *extents, int nextents, size_t element_bytes,
                              bool must_succeed);

/* In libreproshmem_mpi. Returns MPI's code. */
int shmemi_fortran_mpi_global(const struct shmemi_mpi_calls *calls, void *comm, int which,
                              const struct section *results, const struct section *x,
                              const struct section *weights, const struct section *mask);

#endif
