#include "transport/net.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/module.h"
#include "base/settings.h"
#include "job/job.h"
#include "job/launcher.h"

#define DEFAULT_CONNECT_TIMEOUT (60 * SECOND)

const struct net_module *shmemi_net;

/* Each is released once its PE has answered, and acquired by its users. */
static _Atomic(struct net_peer *) *peers;
static pthread_mutex_t connect_lock = PTHREAD_MUTEX_INITIALIZER;
static int address_topic;
static answerer *answerers[QUESTION_COUNT];

void shmemi_net_answer_with(enum question kind, answerer *answer)
{
    answerers[kind] = answer;
}

static void on_question(const struct net_question *question, const void *payload, size_t bytes,
                        void *answer)
{
    if (answerers[question->kind])
        answerers[question->kind](question, payload, bytes, answer);
}

static void on_failure(const char *message)
{
    shmemi_fail("%s", message);
}

bool shmemi_net_start(void (*before_unload)(void), struct problem *problem)
{
    void *address = NULL;
    size_t bytes = 0;
    /* UCX has files in /dev/shm while it starts, so a job that is being killed must not get there.
     */
    shmemi_launcher_barrier();
    if (!has_problem(problem))
        shmemi_net = shmemi_module_load("ucx", "shmemi_net_module", NET_INTERFACE_VERSION, problem);
    if (shmemi_net) {
        struct net_setup setup = {shmemi_job.npes, shmemi_memory.segments, on_failure, on_question,
                                  before_unload};
        const char *refusal = shmemi_net->start(&setup, &address, &bytes);
        if (refusal)
            shmemi_problem(problem, "%s", refusal);
    }
    address_topic = shmemi_launcher_exchange(address ? address : "", address ? bytes : 1);
    free(address);
    peers = shmemi_allocate((size_t)shmemi_job.npes, sizeof *peers);
    return !has_problem(problem);
}

static void disconnect(struct net_peer *peer)
{
    struct net_op ops[PLANE_COUNT] = {0};
    shmemi_net->disconnect(peer, ops);
    for (int plane = 0; plane < PLANE_COUNT; plane++)
        shmemi_net_wait(plane, &ops[plane]);
    shmemi_net->forget(peer);
}

/* Closing needs the other end, whose progress thread serves it until the barrier is passed. */
void shmemi_net_stop(void)
{
    for (int pe = 0; pe < shmemi_job.npes; pe++)
        if (peers[pe])
            disconnect(peers[pe]);
    shmemi_launcher_barrier();
    if (shmemi_net)
        shmemi_net->stop();
    free(peers);
    peers = NULL;
    shmemi_net = NULL;
}

void shmemi_net_pause(enum net_plane plane, struct waiter *waiter)
{
    enum { SPINS_PER_POLL = 8 };
    if (shmemi_net->poll(plane))
        *waiter = (struct waiter){0};
    else if (waiter->spins + shmemi_spins_skipped < SPIN_LIMIT)
        waiter->spins += SPINS_PER_POLL;
    else
        shmemi_wait_yield(waiter);
}

void shmemi_net_wait(enum net_plane plane, const struct net_op *op)
{
    for (struct waiter waiter = {0}; !is_done(op);)
        shmemi_net_pause(plane, &waiter);
}

static void ask(struct net_peer *peer, struct net_question question, const void *payload,
                size_t bytes, void *answer)
{
    struct net_op op = {0};
    shmemi_net->ask(peer, &question, payload, bytes, answer, &op);
    shmemi_net_wait(PLANE_ONE_SIDED, &op);
}

void shmemi_net_ask(int pe, struct net_question question, const void *payload, size_t bytes,
                    void *answer)
{
    ask(shmemi_net_peer(pe), question, payload, bytes, answer);
}

/* Guarded by connect_lock. */
static const char *connecting_routine;

static void on_timeout(union sigval pe)
{
    const char *limit = shmemi_settings[VAR_CONNECT_TIMEOUT].text;
    shmemi_routine = connecting_routine;
    shmemi_fail("cannot reach PE %d within %s seconds: check the network and UCX_NET_DEVICES, or "
                "raise SHMEM_CONNECT_TIMEOUT",
                pe.sival_int, limit ? limit : "60");
}

/* The timer has a thread of its own, because UCX may block inside the kernel while it connects. */
static struct net_peer *connect_in_time(int pe)
{
    uint64_t limit = setting_or(VAR_CONNECT_TIMEOUT, DEFAULT_CONNECT_TIMEOUT);
    struct itimerspec expiry = {.it_value = {(time_t)(limit / SECOND), (long)(limit % SECOND)}};
    struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_value.sival_int = pe};
    event.sigev_notify_function = on_timeout;
    connecting_routine = shmemi_routine;
    timer_t timer;
    if (timer_create(CLOCK_MONOTONIC, &event, &timer) != 0 ||
        timer_settime(timer, 0, &expiry, NULL) != 0)
        shmemi_fail("cannot set a timer (%s): raise ulimit -i and -u", strerror(errno));

    void *address = shmemi_launcher_read(address_topic, pe);
    struct net_peer *peer = shmemi_net->connect(pe, address);
    free(address);
    ask(peer, (struct net_question){.kind = ASK_NOTHING}, NULL, 0, NULL);
    timer_delete(timer);
    return peer;
}

struct net_peer *shmemi_net_peer(int pe)
{
    struct net_peer *peer = atomic_load_explicit(&peers[pe], memory_order_acquire);
    if (LIKELY(peer))
        return peer;
    pthread_mutex_lock(&connect_lock);
    peer = atomic_load_explicit(&peers[pe], memory_order_relaxed);
    if (!peer) {
        peer = connect_in_time(pe);
        atomic_store_explicit(&peers[pe], peer, memory_order_release);
    }
    pthread_mutex_unlock(&connect_lock);
    return peer;
}
