/* What a collective does when it has waited long: look for members that will never come, and say
 * whom it waits for if SHMEM_WAIT_WARN asks. */
#ifndef EXCHANGE_STALL_H
#define EXCHANGE_STALL_H

#include "base/wait.h"
#include "exchange/call_log.h"
#include "memory/own.h"

/* Starts zeroed, for each wait. */
struct stall {
    uint64_t waited; /* at the last check */
    bool has_warned;
};

static inline bool stall_check_is_due(struct stall *stall, const struct waiter *waiter)
{
    if (waiter->waited < stall->waited + 20 * MILLISECOND)
        return false;
    stall->waited = waiter->waited;
    return true;
}

enum { MOST_NAMED_PES = 32 };

/* The PEs that a wait is for. */
struct late_pes {
    int count;
    int pes[MOST_NAMED_PES];
};

void shmemi_late_pes_add(struct late_pes *late, int pe);
void shmemi_stall_warn(struct stall *stall, const char *team, const struct late_pes *late);

#define GONE_TO_FINALIZE "called shmem_finalize or exited"

/* Of a PE of this node. To a call of finalisation, which a departing PE still makes, all STAY. */
enum departure shmemi_departure_of(int local_rank, struct signature call);
/* For a member that has not come: ends the job if it never will, or else its lingering. Read its
 * departure before looking for it, or it may have come and left in between. */
void shmemi_miss_member(const struct call_log *log, int pe, enum departure departure);
void shmemi_end_lingering(int local_rank);

#endif
