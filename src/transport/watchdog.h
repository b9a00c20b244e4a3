/* Noticing that a PE cannot be reached. A network that has lost a link often says nothing for a
 * quarter of an hour, and neither does the launcher. So a PE must answer a greeting within
 * SHMEM_CONNECT_TIMEOUT, or the job ends. */
#ifndef TRANSPORT_WATCHDOG_H
#define TRANSPORT_WATCHDOG_H

#include "transport/net_interface.h"

bool shmemi_watchdog_start(struct problem *problem);
/* Has a thread call heartbeat several times in each such period. */
void shmemi_watchdog_add_heartbeat(void (*heartbeat)(void));
/* Whether it is ending the job. */
bool shmemi_watchdog_has_lost_a_pe(void);
/* Does nothing if it is not running. */
void shmemi_watchdog_stop(void);
/* Once the network has stopped, and so can no longer finish an op. */
void shmemi_watchdog_forget(void);

/* Starts the clock. The op that is returned must be finished within the limit. It counts one
 * operation, which the caller takes off once the greeting has been given it. */
struct net_op *shmemi_watchdog_expect(int pe);

#endif
