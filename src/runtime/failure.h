/* Deciding which of the PEs that fail together prints its message. */
#ifndef RUNTIME_FAILURE_H
#define RUNTIME_FAILURE_H

/* Before the network starts. PEs that fail take turns. */
void shmemi_failure_prepare(void);
/* While the PEs can reach each other, only the first in the job does. */
void shmemi_failure_arbitrate(void);
/* Each does at once, since another PE's exit could now end the job before its turn. */
void shmemi_failure_stop_arbitrating(void);

#endif
