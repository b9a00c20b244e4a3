#include "runtime/global_exit.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/futex.h"
#include "base/thread.h"
#include "base/wait.h"
#include "job/job.h"
#include "job/launcher.h"
#include "job/workarounds.h"
#include "memory/own.h"
#include "runtime/state.h"
#include "runtime/streams.h"
#include "transport/net.h"
#include "transport/watchdog.h"

/* A PE's exit_request: one of these, and the status in the low byte. */
enum {
    FROM_OTHER_PE = 1 << 8,
    FROM_THIS_PE = 2 << 8,
    STOP_WATCHING = 3 << 8,
    JOB_HAS_FAILED = 4 << 8,
    NETWORK_IS_CUT = 5 << 8, /* as another node has found */
    STATUS_BITS = 0xff
};

/* How long the caller's exit handlers may take, and PEs take to meet. */
enum { HANDLER_SECONDS = 5, MEETING_SECONDS = 30 };
/* How long the launcher may take to end a job that has failed, and other nodes to hear of it. */
enum { ABORT_SECONDS = 5, NEWS_SECONDS = 1 };
/* When a meeting fails, how much later than the first PE the last may have flushed. */
enum { STRAGGLER_SECONDS = NEWS_SECONDS + HANDLER_SECONDS + FREEZE_SECONDS + FLUSH_SECONDS };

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

/* Each node that hears tells those 1, 2, 4 and so on before it, so the news spreads as a binomial
 * tree, from however many nodes it starts. A cut is found by the last of some consecutive nodes,
 * and connecting across it may block, so the nearer ones must have that news first. */
static void tell_other_nodes(unsigned request)
{
    const struct job *job = &shmemi_job;
    static struct net_op told; /* the answers may come after this returns, or never */
    for (int distance = 1; distance < job->nodes; distance *= 2) {
        const int node = (job->pes[job->pe].node + job->nodes - distance) % job->nodes;
        shmemi_net->ask(shmemi_net_peer(job->first_pes[node]),
                        &(struct net_question){ASK_EXIT, 0, request}, NULL, 0, NULL, &told);
        if (request == NETWORK_IS_CUT)
            shmemi_net_wait(WORKER_ONE_SIDED, &told);
    }
}

static unsigned own_request(void)
{
    return own_header(shmemi_job.local_rank)->exit_request;
}

static bool is_caller(void)
{
    return (own_request() & ~(unsigned)STATUS_BITS) == FROM_THIS_PE;
}

/* The caller does not count on its node's first PE, which may be held in a debugger. */
static bool speaks_for_node(void)
{
    return shmemi_job.nodes > 1 && (shmemi_job.local_rank == 0 || is_caller());
}

static void *tell_of_exit(void *unused)
{
    tell_other_nodes(FROM_OTHER_PE | (own_request() & STATUS_BITS));
    return unused;
}

static void spread_exit(void)
{
    if (speaks_for_node())
        finishes_within(MEETING_SECONDS, tell_of_exit);
}

static void spread_exit_once(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, spread_exit);
}

static void *tell_of_cut(void *unused)
{
    tell_other_nodes(NETWORK_IS_CUT);
    return unused;
}

/* The launcher cannot end the PEs of a node that it cannot reach, so they do it themselves. */
static void announce_failure(void)
{
    if (!is_pe_process())
        return;
    request_exit_of_node(JOB_HAS_FAILED);
    if (shmemi_watchdog_has_lost_a_pe())
        finishes_within(NEWS_SECONDS, tell_of_cut);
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

static void *meet(void *unused)
{
    shmemi_launcher_barrier();
    return unused;
}

/* The launcher kills the other PEs once one exits with a failure, so all flush before any does.
 * Nothing is awaited for ever: MPI may have a fence of its own open. */
static void leave_together(void)
{
    spread_exit_once(); /* while the other nodes still answer */
    shmemi_protect_exit_status();
    bool have_met = finishes_within(MEETING_SECONDS, meet);
    if (shmemi_net)
        shmemi_net->freeze();
    shmemi_flush_streams();
    if (!have_met)
        sleep_for(STRAGGLER_SECONDS * SECOND);
    else if (finishes_within(MEETING_SECONDS, meet))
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
    if (request == NETWORK_IS_CUT) {
        shmemi_ignore_failures();
        if (speaks_for_node())
            finishes_within(NEWS_SECONDS, tell_of_cut);
    }
    if (request >= JOB_HAS_FAILED) {
        sleep(ABORT_SECONDS);
        shmemi_flush_streams();
        _exit(EXIT_FAILURE);
    }
    is_in_global_exit = true;
    shmemi_ignore_failures();
    spread_exit_once();
    if (is_caller())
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
    request_exit_of_node(FROM_OTHER_PE | (status & STATUS_BITS));
    exit(status);
}

void shmemi_global_exit_finish(void)
{
    leave_together_once();
    if (!is_caller())
        shmemi_await_end(); /* the watcher has the status */
}
