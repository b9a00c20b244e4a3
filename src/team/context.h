/* Communication contexts. All share the PE's connections, so one is a team's numbering, and a
 * handle by which the network tells whose requests a quiet waits for. */
#ifndef TEAM_CONTEXT_H
#define TEAM_CONTEXT_H

#include <stdint.h>
#include <sys/queue.h>

struct team;

struct context {
    struct team *team;
    uintptr_t handle;
    LIST_ENTRY(context) link;
};

LIST_HEAD(context_list, context);

/* Adds it to the team's list. NULL if memory runs out. */
struct context *shmemi_context_create(struct team *team, struct context_list *list);
void shmemi_context_destroy(struct context *context);
/* NULL unless the handle is that of a context that was created and is alive. */
struct context *shmemi_context_find(uintptr_t handle);

#endif
