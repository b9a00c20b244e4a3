/* All that the library asks of the launcher, through PMIx. Without one, the job is this process. */
#ifndef JOB_LAUNCHER_H
#define JOB_LAUNCHER_H

#include "base/message.h"

bool shmemi_launcher_is_present(void);

/* Connects the first time only: PMIx cannot be started twice. */
bool shmemi_launcher_connect(int *pe, int *npes, struct problem *problem);
/* At exit. Without this call the launcher takes the exit for a failure. */
void shmemi_launcher_disconnect(void);

/* Collective. Publishes bytes, and returns the topic under which every PE's can then be read. */
int shmemi_launcher_exchange(const void *data, size_t bytes);
/* Returns a copy that the caller frees. */
void *shmemi_launcher_read(int topic, int pe);
void shmemi_launcher_barrier(void);
/* A barrier that nobody passes once a PE has died, if each names the PEs of its node. */
void shmemi_launcher_roll_call(const int *neighbours, int count);

#endif
