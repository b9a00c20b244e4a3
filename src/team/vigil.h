/* What a collective does when it has waited long: look for members that will never come, and say
 * whom it waits for if SHMEM_WAIT_WARN asks. */
#ifndef TEAM_VIGIL_H
#define TEAM_VIGIL_H

#include "base/wait.h"
#include "team/signature.h"

/* Starts zeroed, for each wait. */
struct vigil {
    uint64_t waited; /* at the last look */
    bool has_warned;
};

static inline bool vigil_is_due(struct vigil *vigil, const struct waiter *waiter)
{
    if (waiter->waited < vigil->waited + 20 * MILLISECOND)
        return false;
    vigil->waited = waiter->waited;
    return true;
}

enum { NAMED_ABSENTEES = 32 };

struct absentees {
    int count;
    int pes[NAMED_ABSENTEES];
};

void shmemi_absentees_add(struct absentees *absentees, int pe);
void shmemi_vigil_warn(struct vigil *vigil, const char *team, const struct absentees *absentees);

#define GONE_TO_FINALIZE "called shmem_finalize or exited"

/* What the neighbour with this local rank has done that keeps it from any further call like this,
 * or NULL.
 */
const char *shmemi_departure_of(int local_rank, struct signature call);

#endif
