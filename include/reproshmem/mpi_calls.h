/* The calls of MPI that libreproshmem_mpi needs. A part of shmemx_mpi.h.
 *
 * MPIs differ in their binary interfaces, so the library is linked with none. Its routines are
 * given this table, which is compiled into the program with the program's own mpi.h. The table's
 * layout is part of our binary interface. */
#ifndef REPROSHMEM_MPI_CALLS_H
#define REPROSHMEM_MPI_CALLS_H

#ifdef __cplusplus
extern "C" {
#endif

/* A packet is this many 64-bit words. */
#define SHMEMI_MPI_PACKET_WORDS 4

/* Stands for MPI_ERR_OTHER. */
#define SHMEMI_MPI_FAULT_OTHER 3

/* A communicator's place in the job, for a trace. */
struct shmemi_mpi_place {
    int handle; /* Fortran's, by which both languages know it */
    int is_world, is_self;
    int world_rank, world_size; /* left at 0 if there is no MPI_COMM_WORLD to be found */
};

struct shmemi_mpi_watcher {
    void (*on_free)(struct shmemi_mpi_watcher *watcher);
};

/* comm points to whatever stands for the communicator. A result is one of MPI's codes. */
struct shmemi_mpi_calls {
    /* The library calls prepare if this is 0, under a lock. It then sets this with release order,
     * and reads it with acquire order. Only MPI_Finalize clears it, when no other call may run. */
    int *is_prepared;
    int (*prepare)(void);
    int (*inspect)(void *comm, int *rank, int *size, int *is_intercommunicator);
    /* An allreduce of packets, by shmemi_mpi_merge. */
    int (*allreduce)(void *comm, const void *mine, void *merged, int count);
    /* Calls the error handler. fault is the number that MPI_ERR_BUFFER, _COUNT or _COMM usually
     * has, or SHMEMI_MPI_FAULT_OTHER. */
    int (*raise)(void *comm, int fault);

    /* The rest serves traces alone. */
    void (*locate)(void *comm, struct shmemi_mpi_place *place);
    /* Has the watcher called when comm is freed, or for NULL, when MPI_Finalize begins. */
    int (*watch)(void *comm, struct shmemi_mpi_watcher *watcher);
    void (*binding)(void); /* the Fortran procedure that the program has called, or NULL */
};

void shmemi_mpi_merge(const void *packets, void *into, int count);

#ifdef __cplusplus
}
#endif

#endif
