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

#include <stddef.h>

#include "reproshmem/mpi_calls.h"
#include "reproshmem/shmemx_types.h"

#include "reproshmem/shmemx_local_routines.h"

#include "reproshmem/shmemx_local_generics.h"

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __cplusplus
#define SHMEMI_MPI_CAST(type, pointer) static_cast<type>(pointer)
#else
#define SHMEMI_MPI_CAST(type, pointer) ((type)(pointer))
#endif
#define SHMEMI_MPI_COMM(pointer) (*SHMEMI_MPI_CAST(MPI_Comm *, pointer))

/* A routine has no frame of its own, so that a trace's first caller is the program. */
#define SHMEMI_MPI_ROUTINE __attribute__((always_inline)) static inline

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

static inline int shmemi_mpi_attach(MPI_Comm comm, MPI_Comm_delete_attr_function *on_free,
                                    void *value)
{
    int key, error = MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_free, &key, value);
    error = error ? error : MPI_Comm_set_attr(comm, key, value);
    return error ? error : MPI_Comm_free_keyval(&key);
}

static inline int shmemi_mpi_prepare(void)
{
    struct shmemi_mpi_handles *handles = shmemi_mpi_own_handles();
    int has_world = 0;
    int error = MPI_Type_contiguous(SHMEMI_MPI_PACKET_WORDS, MPI_INT64_T, &handles->packet);
    error = error ? error : MPI_Type_commit(&handles->packet);
    error = error ? error : MPI_Op_create(shmemi_mpi_on_merge, 1, &handles->merge);
    error = error ? error : MPI_Initialized(&has_world);
    /* A program that only opens sessions has no MPI_COMM_SELF. */
    if (error || !has_world)
        return error;
    return shmemi_mpi_attach(MPI_COMM_SELF, shmemi_mpi_on_finalize, handles);
}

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
    const int error = fault == SHMEMI_MPI_FAULT_OTHER ? MPI_ERR_OTHER
                      : fault == 1                    ? MPI_ERR_BUFFER
                      : fault == 2                    ? MPI_ERR_COUNT
                                                      : MPI_ERR_COMM;
    int size;
    /* Which handler then applies depends on MPI's version, so MPI chooses. */
    if (comm == MPI_COMM_NULL)
        MPI_Comm_size(comm, &size);
    else
        MPI_Comm_call_errhandler(comm, error);
    return error;
}

static inline void shmemi_mpi_locate(void *pointer, struct shmemi_mpi_place *place)
{
    MPI_Comm comm = SHMEMI_MPI_COMM(pointer);
    int has_world = 0;
    place->handle = MPI_Comm_c2f(comm);
    place->is_world = comm == MPI_COMM_WORLD;
    place->is_self = comm == MPI_COMM_SELF;
    MPI_Initialized(&has_world);
    if (has_world && MPI_Comm_rank(MPI_COMM_WORLD, &place->world_rank) == MPI_SUCCESS)
        MPI_Comm_size(MPI_COMM_WORLD, &place->world_size);
}

static inline int shmemi_mpi_on_free(MPI_Comm comm, int key, void *value, void *state)
{
    struct shmemi_mpi_watcher *watcher = SHMEMI_MPI_CAST(struct shmemi_mpi_watcher *, value);
    (void)comm, (void)key, (void)state;
    watcher->on_free(watcher);
    return MPI_SUCCESS;
}

static inline int shmemi_mpi_watch(void *comm, struct shmemi_mpi_watcher *watcher)
{
    return shmemi_mpi_attach(comm ? SHMEMI_MPI_COMM(comm) : MPI_COMM_SELF, shmemi_mpi_on_free,
                             watcher);
}

static inline struct shmemi_mpi_calls shmemi_mpi_own_calls(void)
{
    struct shmemi_mpi_calls calls = {&shmemi_mpi_own_handles()->is_prepared,
                                     shmemi_mpi_prepare,
                                     shmemi_mpi_inspect,
                                     shmemi_mpi_allreduce,
                                     shmemi_mpi_raise,
                                     shmemi_mpi_locate,
                                     shmemi_mpi_watch,
                                     NULL};
    return calls;
}

#ifdef __cplusplus
}
#endif

#include "reproshmem/shmemx_mpi_routines.h"

#include "reproshmem/shmemx_mpi_generics.h"

#endif
