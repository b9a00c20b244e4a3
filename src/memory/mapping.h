/* Making this PE's segments of host memory, and mapping its neighbours'. */
#ifndef MEMORY_MAPPING_H
#define MEMORY_MAPPING_H

#include "memory/segment.h"

/* The greatest alignment that an offset in the heap has on every PE. */
size_t shmemi_heap_alignment(void);

/* Collective over the node, on the socket from shmemi_descriptors_listen. Makes this PE's host
 * segments and maps its neighbours'. */
bool shmemi_segments_map(int listener, struct problem *problem);
void shmemi_segments_unmap(void);

#endif
