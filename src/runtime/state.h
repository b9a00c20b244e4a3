/* Whether the library is running, and in which process. */
#ifndef RUNTIME_STATE_H
#define RUNTIME_STATE_H

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/common.h"

/* Held while the program starts or finalises the library. */
extern HIDDEN pthread_mutex_t shmemi_lifetime_lock;
/* Starts less finalisations. Sequentially consistent. */
extern HIDDEN atomic_int shmemi_unmatched_starts;

/* What a program may still ask after shmem_finalize. npes is 0 until the first start. */
struct last_job {
    int pe, npes;
};
extern HIDDEN struct last_job shmemi_last_job;

/* 0 until the launcher has been reached. */
extern HIDDEN pid_t shmemi_pe_process;

/* False in a forked child. */
static inline bool is_pe_process(void)
{
    return getpid() == shmemi_pe_process;
}

#endif
