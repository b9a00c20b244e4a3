/* Ending all PEs at once: through any PE's shmem_global_exit, or after a failure on this node.
 * A thread in each PE waits to be told. */
#ifndef RUNTIME_GLOBAL_EXIT_H
#define RUNTIME_GLOBAL_EXIT_H

#include "base/message.h"

/* Before the network starts. */
void shmemi_global_exit_prepare(void);
/* Start and stop the thread. */
bool shmemi_global_exit_watch(struct problem *problem);
void shmemi_global_exit_unwatch(void);

_Noreturn void shmemi_global_exit(int status);
bool shmemi_is_in_global_exit(void);
/* The last step of a process that is in a global exit. Returns only on the PE that called for it.
 */
void shmemi_global_exit_finish(void);

#endif
