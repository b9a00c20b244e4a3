/* Communication contexts. All share the PE's connections, so one is a team's numbering, and a
 * handle by which the network tells whose requests a quiet waits for. */
#ifndef TEAM_CONTEXT_H
#define TEAM_CONTEXT_H

#include "team/team.h"

struct context {
    struct team *team;
    uintptr_t handle;
    LIST_ENTRY(context) link;
};

/* NULL if memory runs out. */
struct context *shmemi_context_create(struct team *team);
void shmemi_context_destroy(struct context *context);
/* NULL unless the handle is that of a context that was created and is alive. */
struct context *shmemi_context_find(uintptr_t handle);

#endif
