/* The library's own threads. */
#ifndef BASE_THREAD_H
#define BASE_THREAD_H

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <time.h>

#include "base/message.h"

/* Signals are the program's, so the thread blocks them all. Returns 0 or an error number. */
static inline int start_thread(pthread_t *thread, const char *name, void *(*run)(void *))
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(thread, NULL, run, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!error)
        pthread_setname_np(*thread, name);
    return error;
}

/* For a thread that the library cannot do without. */
static inline bool start_needed_thread(pthread_t *thread, const char *name, void *(*run)(void *),
                                       struct problem *problem)
{
    int error = start_thread(thread, name, run);
    return !error || shmemi_problem(problem, "cannot start a thread (%s): raise ulimit -u or -v",
                                    strerror(error));
}

/* Runs the task on a thread, which is left behind if it takes longer. */
static inline bool finishes_within(int seconds, void *(*task)(void *))
{
    pthread_t thread;
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += seconds;
    return start_thread(&thread, "shmem-exit", task) == 0 &&
           pthread_timedjoin_np(thread, NULL, &deadline) == 0;
}

#endif
