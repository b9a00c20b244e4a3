/* All that the library asks of the launcher, through PMIx. Without one, the job is this process.
 * A host is the PEs that one daemon of the launcher has started. */
#ifndef JOB_LAUNCHER_H
#define JOB_LAUNCHER_H

#include "base/message.h"

bool shmemi_launcher_is_present(void);

/* Connects the first time only: PMIx cannot be started twice. A failure has been reported. */
bool shmemi_launcher_connect(int *pe, int *npes);
/* As the process ends. Without this call the launcher takes the exit for a failure. */
void shmemi_launcher_disconnect(void);
/* Has the launcher end all PEs, and give the job that status. It may return first. */
void shmemi_launcher_abort(int status);

/* The rest is for jobs of more than one PE. */

/* The lowest PE of this host, or the job's size if the launcher does not tell. */
int shmemi_launcher_first_on_host(void);

/* Names data that PEs are about to publish. All PEs must take their topics in the same order. */
int shmemi_launcher_new_topic(void);
enum { ANY_PE = -1 };
/* The data can be read after the next exchange, on this host and on the reader's. */
void shmemi_launcher_publish(int topic, int reader, const void *data, size_t bytes);
/* Collective. The first one ends the job unless all PEs come within SHMEM_CONNECT_TIMEOUT. */
void shmemi_launcher_exchange(void);
/* Returns a copy that the caller frees. bytes may be NULL. */
void *shmemi_launcher_read(int topic, int pe, size_t *bytes);
void shmemi_launcher_barrier(void);

#endif
