/* Teams, including the hidden ones that stand for active sets. */
#ifndef TEAM_TEAM_H
#define TEAM_TEAM_H

#include "exchange/channel.h"
#include "summary/history.h"
#include "team/context.h"
#include "team/merge_plan.h"

/* Team order: rank r is entry start + r * stride of a list of PEs, or of all PEs if that is NULL.
 */
struct membership {
    const int *list;
    int start, stride, size;
};

struct team {
    struct membership members;
    int me;
    enum reduce_mode mode;

    /* Made by the first collective call. Until then the placement has no nodes. */
    struct channel *channel; /* NULL if this PE is the only member on its node */
    struct placement placement;
    struct call_log log; /* its id is a hash of the team's origin and members */

    struct sum_history history; /* unused in a team of one */

    /* For a team that spans nodes. */
    uint32_t round_before_call;
    struct merge_plan *merge_plans[ROW_KINDS];

    /* Sequentially consistent counts, because threads may share SHMEMX_TEAM_SELF. */
    atomic_uint_fast64_t splits, traced_calls;
    uintptr_t handle; /* 0 for an active set */
    int configured_contexts;
    struct context_list contexts;
};

enum { TEAM_WORLD = 1, TEAM_SHARED, TEAM_SELF, TEAM_OF_FINALIZE, PREDEFINED_TEAMS };

/* NULL while the library is not running, and always at 0. */
extern HIDDEN struct team *shmemi_predefined_teams[PREDEFINED_TEAMS];

static inline int pe_at(const struct membership *members, int rank)
{
    int index = members->start + rank * members->stride;
    return members->list ? members->list[index] : index;
}

/* -1 if the PE is not a member. */
int shmemi_rank_of(const struct membership *members, int pe);

void shmemi_teams_start(enum reduce_mode mode);
/* Destroys all teams. Their channels remain to be reclaimed. */
void shmemi_teams_stop(void);
/* Instead of that, at exit, when other threads may still use the teams. */
void shmemi_teams_leave(void);

/* A team of some of the parent's ranks, this PE among them. split counts the parent's splits, and
 * suffix tells apart the teams of one. NULL if memory runs out. */
struct team *shmemi_team_create(const struct team *parent, const struct membership *ranks,
                                uint64_t split, const char *suffix);
void shmemi_team_destroy(struct team *team);
/* NULL unless the handle is that of a team that was created and is alive. */
struct team *shmemi_team_find(uintptr_t handle);
/* Made on first use. This PE is a member. */
struct team *shmemi_active_set(int start, int stride, int size);

bool shmemi_any_team_is_fast(void);
/* Calls visit on the team with this id, if there is one, while it cannot be destroyed. */
void shmemi_team_visit(uint64_t id, void (*visit)(struct team *team, void *data), void *data);

#endif
