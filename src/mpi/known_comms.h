/* What a trace needs to remember of each communicator, until MPI frees it. It is kept by Fortran's
 * handle, since an attribute that one language has set reads differently in the other. */
#ifndef MPI_KNOWN_COMMS_H
#define MPI_KNOWN_COMMS_H

#include "mpi/exchange.h"
#include "trace/trace.h"

/* MPI allows one collective at a time on a communicator, and that call owns this. */
struct known_comm {
    struct shmemi_mpi_watcher watcher;
    struct known_comm *next;
    int handle;
    char name[TRACE_NAME_SIZE]; /* empty until the members have agreed on it */
    struct trace_members members;
    int rank; /* of this process, among them */
    uint64_t traced_calls;
};

/* Returns the newest with this handle, or NULL. */
struct known_comm *shmemi_find_comm(int handle);
/* Makes one, or returns NULL with a refusal. */
struct known_comm *shmemi_add_comm(struct exchange *exchange, const struct shmemi_mpi_place *place);

/* Counts from 0 for each group. Returns -1 with a refusal if there is no memory. */
int64_t shmemi_next_comm_number(struct exchange *exchange, uint64_t group);

#endif
