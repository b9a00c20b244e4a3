/* What starting, finalising and exiting ask of each other and of the rest of this layer. */
#ifndef API_LIFETIME_H
#define API_LIFETIME_H

#include "base/message.h"

/* What a program may still ask after shmem_finalize. npes is 0 until the first start. */
struct last_job {
    int pe, npes;
};
extern HIDDEN struct last_job shmemi_last_job;

/* start.c. Whether a PE's program forbids fast mode. */
bool shmemi_must_be_deterministic(void);
/* What shmem_finalize would do for the other PEs. Memory stays, for the destructors to come. */
void shmemi_finalize_at_exit(void);

/* exit.c */
void shmemi_exit_prepare(void);
bool shmemi_exit_watch(struct problem *problem);
void shmemi_exit_unwatch(void);
/* Whether this is a forked child, or on its way out through shmem_global_exit. */
bool shmemi_is_past_finalizing(void);
void shmemi_at_unload(void);

/* heap.c */
void shmemi_heap_start(void);
void shmemi_heap_stop(void);

/* device_heap.c. create is collective. release must follow every neighbour's detach. */
bool shmemi_device_heap_create(struct problem *problem);
void shmemi_device_heap_detach(void);
void shmemi_device_heap_release(void);

#endif
