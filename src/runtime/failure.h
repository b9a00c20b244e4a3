/* Deciding which of the PEs that fail together prints its message. */
#ifndef RUNTIME_FAILURE_H
#define RUNTIME_FAILURE_H

/* Before the network starts. PEs that fail then take turns to report. */
void shmemi_failure_prepare(void);
/* While the PEs can reach each other, only the first in the job to fail reports. */
void shmemi_failure_arbitrate(void);
/* From now on each reports at once, since another PE's exit could end the job before its turn. */
void shmemi_failure_stop_arbitrating(void);

#endif
