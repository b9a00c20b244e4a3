/* Handing the descriptors of shared memory to the other PEs of the node, and to nobody else. */
#ifndef MEMORY_DESCRIPTORS_H
#define MEMORY_DESCRIPTORS_H

#include "memory/segment.h"

struct descriptors {
    int fds[HOST_SEGMENTS]; /* -1 for a segment that the PE does not have */
};

/* Raises the soft limit on descriptors to what a job of that size may need, if the hard one allows.
 */
void shmemi_descriptors_raise_limit(int npes);

/* Opens the socket on which this PE's neighbour will call, under a fresh name. -1 on failure. */
int shmemi_descriptors_listen(uint64_t *name, struct problem *problem);

/* Collective over the node. Calls receive for each neighbour, and then closes what it sent. */
void shmemi_descriptors_exchange(int listener, const struct descriptors *mine,
                                 void (*receive)(int local_rank, const struct descriptors *received,
                                                 struct problem *problem),
                                 struct problem *problem);

#endif
