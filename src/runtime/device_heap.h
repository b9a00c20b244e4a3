/* Making the symmetric heap on the GPU, which the PEs of a node map through CUDA IPC. */
#ifndef RUNTIME_DEVICE_HEAP_H
#define RUNTIME_DEVICE_HEAP_H

#include "base/message.h"

/* Collective. */
bool shmemi_device_heap_create(struct problem *problem);
void shmemi_device_heap_detach(void);
/* Must follow every neighbour's detach. */
void shmemi_device_heap_release(void);

#endif
