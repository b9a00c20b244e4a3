/* The library's own shared memory: a header that neighbours watch, and blocks for teams. */
#ifndef MEMORY_OWN_H
#define MEMORY_OWN_H

#include <stdatomic.h>

#include "base/bell.h"
#include "job/job.h"
#include "memory/segment.h"

enum departure {
    STAYS,
    /* It keeps its device heap at exit until all PEs have got as far. A PE that waits for it in a
     * collective sets this back to STAYS, since its remaining exit handlers may make that call. */
    LINGERS,
    FINALIZES /* it will enter no other collective */
};

struct own_header {
    /* For the whole node, so only local rank 0's is used. Sequentially consistent. */
    atomic_int has_failed;
    /* The futex on which each PE waits to be told to end. Sequentially consistent. */
    atomic_uint exit_request;

    /* An enum departure. Released by the PE; acquired by those who wait for it. */
    atomic_int departure;
    atomic_bool has_left_device_heap; /* by its exit. Relaxed: it only makes for a message. */

    /* The offset of the PE's desk (transport/courier.c). Written before the device heap is used. */
    size_t courier_desk;

    /* Acquired and released around every use of the directory of labelled blocks. */
    _Alignas(CACHE_LINE) atomic_bool directory_is_locked;
    size_t newest_entry;

    /* Only local rank 0 has them, for the whole node: a put then needs no further page. */
    _Alignas(2 * CACHE_LINE) struct bell bells[];
};

/* Starts a block that neighbours look up by its label. */
struct own_entry {
    uint64_t label;
    size_t older; /* an offset, so that every PE can follow it; 0 ends the list */
};

static inline struct own_header *own_header(int local_rank)
{
    return (struct own_header *)shmemi_local_memory[local_rank].segments[SEGMENT_OWN].base;
}

/* By local rank: rung when the PE's symmetric memory is written, or another PE has news for it.
 * Written during start-up only. */
extern HIDDEN struct bell *shmemi_bells;

static inline struct bell *own_bell(void)
{
    return &shmemi_bells[shmemi_job.local_rank];
}

void shmemi_own_start(void);
void shmemi_own_stop(void);

/* Zeroed memory that this node's PEs can read, or the end of the job. Thread-safe, as are all. */
void *shmemi_own_take(size_t bytes);
void shmemi_own_give(void *memory);
struct place shmemi_own_place(const void *memory);

/* A block that has been taken can be found by neighbours until it is withdrawn. The directory is a
 * plain list, so a block should leave it as soon as it has been found. */
void shmemi_own_publish(struct own_entry *entry, uint64_t label);
void shmemi_own_withdraw(const struct own_entry *entry);
/* NULL if the PE with that local rank has not published it yet. */
struct own_entry *shmemi_own_find(int local_rank, uint64_t label);

#endif
