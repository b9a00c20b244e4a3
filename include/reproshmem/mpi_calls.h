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

/* comm points to whatever stands for the communicator. The functions return MPI's codes. */
struct shmemi_mpi_calls {
    /* The library calls prepare if this is 0, under a lock. It then sets this with release order,
     * and reads it with acquire order. Only MPI_Finalize clears it, when no other call may run. */
    int *is_prepared;
    int (*prepare)(void);
    int (*inspect)(void *comm, int *rank, int *size, int *is_intercommunicator);
    /* An allreduce of packets, by shmemi_mpi_merge. */
    int (*allreduce)(void *comm, const void *mine, void *merged, int count);
    /* Calls the error handler, with the number that MPI_ERR_BUFFER, _COUNT or _COMM usually has. */
    int (*raise)(void *comm, int fault);
};

void shmemi_mpi_merge(const void *packets, void *into, int count);

#ifdef __cplusplus
}
#endif

#endif
