/* Messages between members of a team, within the current collective call. A message matches only
 * the same call, with the same signature, so PEs that disagree never take each other's data: they
 * wait, and a long wait asks the other PE what it is doing. */
#ifndef TEAM_LINK_H
#define TEAM_LINK_H

#include "team/team.h"
#include "team/vigil.h"
#include "transport/net.h"

enum { BATCH_CAPACITY = 32 };

/* Transfers that are waited for together. Those of one lane between two ranks match in order. */
struct batch {
    struct team *team;
    int lane;
    int count, finished;
    struct transfer {
        struct net_op op;
        int pe;
    } transfers[BATCH_CAPACITY];
};

/* Starts zeroed, and may serve many waits. shmemi_link_settle must end it. */
struct link_waiter {
    struct waiter waiter;
    struct vigil vigil;
    uint64_t asked_at;
    int asked_pe, doubts;
    bool is_asking;
    struct net_op question;
    struct team_status {
        bool is_finalizing, knows_team;
        uint64_t calls;
        struct signature history[REMEMBERED_CALLS];
    } answer;
};

void shmemi_link_start(void);

static inline void batch_start(struct batch *batch, struct team *team, int lane)
{
    batch->team = team;
    batch->lane = lane;
    batch->count = batch->finished = 0;
}

void shmemi_link_send(struct batch *batch, int rank, const void *data, size_t bytes);
void shmemi_link_receive(struct batch *batch, int rank, void *data, size_t bytes);

/* Once it returns true, the batch is empty again. */
bool shmemi_link_test(struct batch *batch);
/* Call between two tests that fail. */
void shmemi_link_pause(const struct batch *batch, struct link_waiter *waiter);
void shmemi_link_settle(struct link_waiter *waiter);

void shmemi_link_wait(struct batch *batch);

#endif
