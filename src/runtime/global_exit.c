#include "runtime/global_exit.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/futex.h"
#include "base/thread.h"
#include "job/job.h"
#include "job/launcher.h"
#include "memory/own.h"
#include "runtime/state.h"
#include "transport/net.h"

/* A PE's exit_request: one of these, and the status in the low byte. */
enum {
    FROM_OTHER_PE = 1 << 8,
    FROM_THIS_PE = 2 << 8,
    STOP_WATCHING = 3 << 8,
    JOB_HAS_FAILED = 4 << 8,
    STATUS_BITS = 0xff
};

/* How long the caller's exit handlers may take, a stream may stay locked, and PEs take to meet. */
enum { HANDLER_SECONDS = 5, FLUSH_SECONDS = 2, MEETING_SECONDS = 30 };
/* How long the launcher may take to end a job that has failed. */
enum { ABORT_SECONDS = 5 };

static pthread_t watcher;
static bool is_watching;
static atomic_bool is_in_global_exit; /* sequentially consistent */

static bool request_exit(int local_rank, unsigned request)
{
    atomic_uint *word = &own_header(local_rank)->exit_request;
    unsigned none = 0;
    bool is_first = atomic_compare_exchange_strong(word, &none, request);
    futex_wake_all(word);
    return is_first;
}

static void request_exit_of_node(unsigned request)
{
    for (int local_rank = 0; local_rank < shmemi_job.local_size; local_rank++)
        request_exit(local_rank, request);
}

/* The launcher cannot end the PEs of a node that it cannot reach, so they do it themselves. */
static void announce_failure(void)
{
    if (is_pe_process())
        request_exit_of_node(JOB_HAS_FAILED);
}

static void answer_exit(const struct net_question *question, const void *payload, size_t bytes,
                        void *answer)
{
    (void)payload, (void)bytes, (void)answer;
    request_exit_of_node((unsigned)question->subject);
}

void shmemi_global_exit_prepare(void)
{
    shmemi_net_answer_with(ASK_EXIT, answer_exit);
}

bool shmemi_is_in_global_exit(void)
{
    return is_in_global_exit;
}

/* A C++ program's cout and clog may have buffers of their own. They are zeros until constructed. */
static void flush_cpp_stream(const char *symbol)
{
    void *(*flush)(void *stream);
    void **stream = dlsym(RTLD_DEFAULT, symbol);
    *(void **)&flush = dlsym(RTLD_DEFAULT, "_ZNSo5flushEv");
    if (flush && stream && *stream)
        flush(stream);
}

/* To gfortran, all units are those from 0 up. NEWUNIT takes the first free number from -10 down. */
static void flush_fortran_units(void)
{
    enum { FIRST_NEW_UNIT = -10, MOST_NEW_UNITS = 4096 };
    void (*flush)(const int32_t *unit_or_all);
    *(void **)&flush = dlsym(RTLD_DEFAULT, "_gfortran_flush_i4");
    if (!flush)
        return;
    flush(NULL);
    for (int32_t unit = FIRST_NEW_UNIT; unit > FIRST_NEW_UNIT - MOST_NEW_UNITS; unit--)
        flush(&unit);
}

static void *flush_streams(void *unused)
{
    (void)fflush(stdout);
    flush_cpp_stream("_ZSt4cout");
    flush_cpp_stream("_ZSt4clog");
    flush_fortran_units();
    (void)fflush(NULL);
    return unused;
}

static void *meet(void *unused)
{
    shmemi_launcher_barrier();
    return unused;
}

static bool finishes_within(int seconds, void *(*task)(void *))
{
    pthread_t thread;
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += seconds;
    return start_thread(&thread, "shmem-exit", task) == 0 &&
           pthread_timedjoin_np(thread, NULL, &deadline) == 0;
}

/* The launcher kills the other PEs once one exits with a failure, so all flush before any does.
 * Nothing is awaited for ever: a thread that reads input holds its stream's lock, and MPI may have
 * a fence of its own open. */
static void leave_together(void)
{
    bool have_met = finishes_within(MEETING_SECONDS, meet);
    if (shmemi_net)
        shmemi_net->freeze();
    finishes_within(FLUSH_SECONDS, flush_streams);
    if (have_met && finishes_within(MEETING_SECONDS, meet))
        shmemi_launcher_disconnect();
}

static void leave_together_once(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, leave_together);
}

static void *watch(void *unused)
{
    atomic_uint *word = &own_header(shmemi_job.local_rank)->exit_request;
    while (*word == 0)
        futex_wait(word, 0, NULL);
    unsigned request = *word;
    if (request == STOP_WATCHING)
        return unused;
    if (request == JOB_HAS_FAILED) {
        sleep(ABORT_SECONDS);
        finishes_within(FLUSH_SECONDS, flush_streams);
        _exit(EXIT_FAILURE);
    }
    is_in_global_exit = true;
    shmemi_ignore_failures();
    if ((request & ~(unsigned)STATUS_BITS) == FROM_THIS_PE)
        sleep(HANDLER_SECONDS);
    leave_together_once();
    _exit((int)(request & STATUS_BITS));
}

bool shmemi_global_exit_watch(struct problem *problem)
{
    if (shmemi_job.npes == 1)
        return true;
    is_watching = start_needed_thread(&watcher, "shmem-exit", watch, problem);
    if (is_watching)
        shmemi_before_ending_job(announce_failure);
    return is_watching;
}

void shmemi_global_exit_unwatch(void)
{
    if (is_watching) {
        shmemi_before_ending_job(NULL);
        request_exit(shmemi_job.local_rank, STOP_WATCHING);
        pthread_join(watcher, NULL);
    }
    is_watching = false;
}

void shmemi_global_exit(int status)
{
    if (!is_watching || !is_pe_process())
        exit(status);
    if (!request_exit(shmemi_job.local_rank, FROM_THIS_PE | (status & STATUS_BITS))) {
        shmemi_ignore_failures();
        shmemi_await_end();
    }
    is_in_global_exit = true;
    unsigned request = FROM_OTHER_PE | (status & STATUS_BITS);
    request_exit_of_node(request);
    struct net_op asked = {0};
    for (int pe = 0, node = 0; pe < shmemi_job.npes; pe++) {
        if (shmemi_job.pes[pe].node != node)
            continue;
        node++;
        if (shmemi_job.pes[pe].local_rank < 0)
            shmemi_net->ask(shmemi_net_peer(pe), &(struct net_question){ASK_EXIT, 0, request}, NULL,
                            0, NULL, &asked);
    }
    shmemi_net_wait(WORKER_ONE_SIDED, &asked);
    exit(status);
}

void shmemi_global_exit_finish(void)
{
    leave_together_once();
    if (own_header(shmemi_job.local_rank)->exit_request < FROM_THIS_PE)
        shmemi_await_end(); /* the watcher has the status */
}
