/* Exact sums for MPI programs. They need no shmem_init. See shmemx_mpi_global_sum(3).
 *
 * All that depends on an MPI's binary interface is in this file, so one installation serves any. */
#ifndef SHMEMX_MPI_H
#define SHMEMX_MPI_H

/* Its C++ part does not survive a program's extern "C". */
#ifdef __cplusplus
extern "C++" {
#endif
#include <mpi.h>
#ifdef __cplusplus
}
#endif

#include "reproshmem/mpi_calls.h"
#include "reproshmem/shmemx_types.h"

#include "reproshmem/shmemx_local_routines.h"

#include "reproshmem/shmemx_local_generics.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Each file of the program has its own, made at its first call and freed by MPI_Finalize. */
struct shmemi_mpi_handles {
    int is_prepared;
    MPI_Datatype packet;
    MPI_Op merge;
};

static inline struct shmemi_mpi_handles *shmemi_mpi_own_handles(void)
{
    static struct shmemi_mpi_handles handles;
    return &handles;
}

static inline void shmemi_mpi_on_merge(void *packets, void *into, int *count, MPI_Datatype *type)
{
    (void)type;
    shmemi_mpi_merge(packets, into, *count);
}

static inline int shmemi_mpi_on_finalize(MPI_Comm self, int key, void *value, void *state)
{
    struct shmemi_mpi_handles *handles = shmemi_mpi_own_handles();
    (void)self, (void)key, (void)value, (void)state;
    handles->is_prepared = 0;
    MPI_Op_free(&handles->merge);
    return MPI_Type_free(&handles->packet);
}

static inline int shmemi_mpi_prepare(void)
{
    struct shmemi_mpi_handles *handles = shmemi_mpi_own_handles();
    int key, has_world = 0;
    int error = MPI_Type_contiguous(SHMEMI_MPI_PACKET_WORDS, MPI_INT64_T, &handles->packet);
    error = error ? error : MPI_Type_commit(&handles->packet);
    error = error ? error : MPI_Op_create(shmemi_mpi_on_merge, 1, &handles->merge);
    error = error ? error : MPI_Initialized(&has_world);
    /* A program that only opens sessions has no MPI_COMM_SELF. */
    if (error || !has_world)
        return error;
    error = MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, shmemi_mpi_on_finalize, &key, handles);
    error = error ? error : MPI_Comm_set_attr(MPI_COMM_SELF, key, handles);
    return error ? error : MPI_Comm_free_keyval(&key);
}

#ifdef __cplusplus
#define SHMEMI_MPI_COMM(pointer) (*static_cast<MPI_Comm *>(pointer))
#else
#define SHMEMI_MPI_COMM(pointer) (*(MPI_Comm *)(pointer))
#endif

/* MPI_COMM_NULL has no ranks. */
static inline int shmemi_mpi_inspect(void *pointer, int *rank, int *size, int *is_inter)
{
    MPI_Comm comm = SHMEMI_MPI_COMM(pointer);
    int error;
    if (comm == MPI_COMM_NULL)
        return MPI_SUCCESS;
    error = MPI_Comm_test_inter(comm, is_inter);
    error = error ? error : MPI_Comm_rank(comm, rank);
    return error ? error : MPI_Comm_size(comm, size);
}

static inline int shmemi_mpi_allreduce(void *comm, const void *mine, void *merged, int count)
{
    const struct shmemi_mpi_handles *handles = shmemi_mpi_own_handles();
    return MPI_Allreduce(mine, merged, count, handles->packet, handles->merge,
                         SHMEMI_MPI_COMM(comm));
}

static inline int shmemi_mpi_raise(void *pointer, int fault)
{
    MPI_Comm comm = SHMEMI_MPI_COMM(pointer);
    int size, error = fault == 1 ? MPI_ERR_BUFFER : fault == 2 ? MPI_ERR_COUNT : MPI_ERR_COMM;
    /* Which handler then applies depends on MPI's version, so MPI chooses. */
    if (comm == MPI_COMM_NULL)
        MPI_Comm_size(comm, &size);
    else
        MPI_Comm_call_errhandler(comm, error);
    return error;
}

static inline struct shmemi_mpi_calls shmemi_mpi_own_calls(void)
{
    struct shmemi_mpi_calls calls = {&shmemi_mpi_own_handles()->is_prepared, shmemi_mpi_prepare,
                                     shmemi_mpi_inspect, shmemi_mpi_allreduce, shmemi_mpi_raise};
    return calls;
}

#ifdef __cplusplus
}
#endif

#include "reproshmem/shmemx_mpi_routines.h"

#include "reproshmem/shmemx_mpi_generics.h"

#endif
