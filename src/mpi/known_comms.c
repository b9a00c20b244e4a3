#include "mpi/known_comms.h"

#include <pthread.h>
#include <stdlib.h>

#include "mpi/rank_trace.h"

struct counter {
    struct counter *next;
    uint64_t group;
    int64_t count;
};

/* Guards both lists. It is never held during a call of MPI. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct known_comm *comms;
static struct counter *counters;

struct known_comm *shmemi_find_comm(int handle)
{
    pthread_mutex_lock(&lock);
    struct known_comm *comm = comms;
    while (comm && comm->handle != handle)
        comm = comm->next;
    pthread_mutex_unlock(&lock);
    return comm;
}

static void forget_comm(struct shmemi_mpi_watcher *watcher)
{
    struct known_comm *comm = (struct known_comm *)watcher, **link = &comms;
    pthread_mutex_lock(&lock);
    while (*link != comm)
        link = &(*link)->next;
    *link = comm->next;
    pthread_mutex_unlock(&lock);
    free(comm);
}

struct known_comm *shmemi_add_comm(struct exchange *exchange, const struct shmemi_mpi_place *place)
{
    struct known_comm *comm = shmemi_allocate_or_refuse(exchange, 1, sizeof *comm);
    if (!comm)
        return NULL;
    comm->watcher.on_free = forget_comm;
    comm->handle = place->handle;
    pthread_mutex_lock(&lock);
    comm->next = comms;
    comms = comm;
    pthread_mutex_unlock(&lock);
    /* These two stay usable while MPI_Finalize deletes attributes. */
    if (!place->is_world && !place->is_self)
        shmemi_watch_comm(&exchange->refusal, exchange->calls, exchange->comm, &comm->watcher);
    return comm;
}

int64_t shmemi_next_comm_number(struct exchange *exchange, uint64_t group)
{
    pthread_mutex_lock(&lock);
    struct counter **link = &counters;
    while (*link && (*link)->group != group)
        link = &(*link)->next;
    if (!*link && (*link = shmemi_allocate_or_refuse(exchange, 1, sizeof **link)))
        (*link)->group = group;
    const int64_t number = *link ? (*link)->count++ : -1;
    pthread_mutex_unlock(&lock);
    return number;
}
