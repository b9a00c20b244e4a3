/* Deciding which of the PEs that fail together prints its message. */
#ifndef RUNTIME_FAILURE_H
#define RUNTIME_FAILURE_H

/* Before the network starts. */
void shmemi_failure_prepare(void);
/* While the PEs can reach each other, only the first in the job does. */
void shmemi_failure_arbitrate(void);
void shmemi_failure_stop_arbitrating(void);

#endif
