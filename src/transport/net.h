/* The network, for a job of more than one node: connections on first use, and waiting for it. */
#ifndef TRANSPORT_NET_H
#define TRANSPORT_NET_H

#include "base/wait.h"
#include "transport/net_interface.h"

/* NULL in a job of one node. Written during start-up and finalisation only. */
extern HIDDEN const struct net_module *shmemi_net;

/* before_unload is as in net_setup. */
bool shmemi_net_start(void (*before_unload)(void), struct problem *problem);
/* Collective, once every PE has started. From then on PEs can reach each other, and a node that is
 * cut off ends the job. */
void shmemi_net_join(void);
/* Collective, once no PE has anything more to send. It need not have started, if no PE's has. */
void shmemi_net_stop(void);

/* Starts to connect if need be. A PE that does not answer in time ends the job. */
struct net_peer *shmemi_net_peer(int pe);
/* NULL if this PE has never used the connection. */
struct net_peer *shmemi_net_peer_in_use(int pe);

/* Call between two looks at something that the worker will complete. */
void shmemi_net_pause(enum net_worker worker, struct waiter *waiter);
void shmemi_net_wait(enum net_worker worker, const struct net_op *op);

/* For a thread that waits or tests for anything else. Returns whether other nodes keep it busy. */
static inline bool serve_other_nodes(void)
{
    return shmemi_net && shmemi_net->serve();
}

enum question {
    ASK_NOTHING,
    ASK_TEAM_STATUS,
    ASK_EXIT,
    ASK_TO_REPORT,
    ASK_DEVICE_COPY,
    QUESTION_COUNT
};

/* Runs on the progress thread. Set before the network starts. */
typedef void answerer(const struct net_question *question, const void *payload, size_t bytes,
                      void *answer);
void shmemi_net_answer_with(enum question kind, answerer *answer);
/* Waits for the answer. */
void shmemi_net_ask(int pe, struct net_question question, const void *payload, size_t bytes,
                    void *answer);

#endif
