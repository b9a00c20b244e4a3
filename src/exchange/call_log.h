/* A team's collective calls, as far as this PE has got. Channels and messages take the current
 * signature from here, and a PE on another node that has waited long asks for the last few. */
#ifndef EXCHANGE_CALL_LOG_H
#define EXCHANGE_CALL_LOG_H

#include <pthread.h>

#include "exchange/signature.h"

enum { REMEMBERED_CALLS = 8 };

struct call_history {
    uint64_t calls;
    struct signature signatures[REMEMBERED_CALLS]; /* call n is at n % REMEMBERED_CALLS */
};

struct call_log {
    struct signature current;
    uint64_t team_id; /* the same on all members */
    char *team_name;
    /* The calling thread writes the history under the lock, and may read it without. */
    pthread_mutex_t lock;
    struct call_history history;
};

static inline void remember_current_call(struct call_log *log)
{
    pthread_mutex_lock(&log->lock);
    log->history.signatures[++log->history.calls % REMEMBERED_CALLS] = log->current;
    pthread_mutex_unlock(&log->lock);
}

/* For any thread. */
static inline struct call_history history_of(struct call_log *log)
{
    pthread_mutex_lock(&log->lock);
    struct call_history history = log->history;
    pthread_mutex_unlock(&log->lock);
    return history;
}

#endif
