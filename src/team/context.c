#include "team/context.h"

#include <stdlib.h>

#include "base/handle.h"

static struct handle_table handles = {.lock = PTHREAD_MUTEX_INITIALIZER};
static pthread_mutex_t lists_lock = PTHREAD_MUTEX_INITIALIZER;

struct context *shmemi_context_create(struct team *team, struct context_list *list)
{
    struct context *context = calloc(1, sizeof *context);
    if (!context)
        return NULL;
    context->team = team;
    context->handle = shmemi_handle_add(&handles, context);
    if (!context->handle) {
        free(context);
        return NULL;
    }
    pthread_mutex_lock(&lists_lock);
    LIST_INSERT_HEAD(list, context, link);
    pthread_mutex_unlock(&lists_lock);
    return context;
}

void shmemi_context_destroy(struct context *context)
{
    pthread_mutex_lock(&lists_lock);
    LIST_REMOVE(context, link);
    pthread_mutex_unlock(&lists_lock);
    shmemi_handle_remove(&handles, context->handle);
    free(context);
}

struct context *shmemi_context_find(uintptr_t handle)
{
    return shmemi_handle_find(&handles, handle);
}
