/* Who is timed. With MPI_ONLY this builds against an MPI that ReproSHMEM was not configured for. */
#include "reduce.h"

#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#ifndef MPI_ONLY
#include <shmemx.h>
#endif

enum { ALIGNMENT = 4096 };

static struct buffers memories[MEMORY_PRIVATE + 1];

static struct buffers buffers_in(enum memory memory, const struct workload *work)
{
    struct buffers buffers = memories[memory];
    if (!buffers.source || !buffers.dest)
        fail("reduce: out of memory");
    if (work->in_place)
        buffers.dest = buffers.source;
    return buffers;
}

/* MPI always gets the memory that its users would give it. */
static struct buffers mpi_prepare(const struct workload *work)
{
    return buffers_in(MEMORY_PRIVATE, work);
}

static void mpi_reduce(const struct workload *work, struct buffers buffers)
{
    size_t count = work->is_float ? work->bytes / sizeof(float) : work->bytes / sizeof(double);
    MPI_Allreduce(work->in_place ? MPI_IN_PLACE : buffers.source, buffers.dest, (int)count,
                  work->is_float ? MPI_FLOAT : MPI_DOUBLE, work->is_max ? MPI_MAX : MPI_SUM,
                  MPI_COMM_WORLD);
}

#ifndef MPI_ONLY
static struct buffers prepare_in_mode(const struct workload *work, shmemx_reduce_mode_t mode)
{
    shmemx_team_set_reduce_mode(SHMEM_TEAM_WORLD, mode);
    return buffers_in(work->memory, work);
}

static struct buffers fast_prepare(const struct workload *work)
{
    return prepare_in_mode(work, SHMEMX_REDUCE_FAST);
}

static struct buffers ordered_prepare(const struct workload *work)
{
    return prepare_in_mode(work, SHMEMX_REDUCE_ORDERED);
}

static struct buffers exact_prepare(const struct workload *work)
{
    return prepare_in_mode(work, SHMEMX_REDUCE_EXACT);
}

static void our_reduce(const struct workload *work, struct buffers buffers)
{
    if (work->is_float)
        (work->is_max ? shmem_float_max_reduce : shmem_float_sum_reduce)(
            SHMEM_TEAM_WORLD, buffers.dest, buffers.source, work->bytes / sizeof(float));
    else
        (work->is_max ? shmem_double_max_reduce : shmem_double_sum_reduce)(
            SHMEM_TEAM_WORLD, buffers.dest, buffers.source, work->bytes / sizeof(double));
}
#endif

static const struct contender contenders[] = {
    {"bare", bare_prepare, bare_reduce},  {"mpi", mpi_prepare, mpi_reduce},
#ifndef MPI_ONLY
    {"fast", fast_prepare, our_reduce},   {"ordered", ordered_prepare, our_reduce},
    {"exact", exact_prepare, our_reduce},
#endif
};

const struct contender *contender_named(const char *name)
{
    for (size_t i = 0; i < sizeof contenders / sizeof *contenders; i++)
        if (strcmp(name, contenders[i].name) == 0)
            return &contenders[i];
    fail("reduce: this build has no contender '%s'", name);
}

void contenders_init(void)
{
    memories[MEMORY_PRIVATE].source = aligned_alloc(ALIGNMENT, MAX_BYTES);
    memories[MEMORY_PRIVATE].dest = aligned_alloc(ALIGNMENT, MAX_BYTES);
#ifndef MPI_ONLY
    static _Alignas(ALIGNMENT) char source[MAX_BYTES], dest[MAX_BYTES];
    shmem_init();
    memories[MEMORY_STATIC] = (struct buffers){source, dest};
    memories[MEMORY_HEAP].source = shmem_align(ALIGNMENT, MAX_BYTES);
    memories[MEMORY_HEAP].dest = shmem_align(ALIGNMENT, MAX_BYTES);
#endif
}

void contenders_finalize(void)
{
#ifndef MPI_ONLY
    shmem_finalize();
#endif
    bare_finalize();
    free(memories[MEMORY_PRIVATE].source);
    free(memories[MEMORY_PRIVATE].dest);
}
