#include "transport/net.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/module.h"
#include "job/job.h"
#include "job/launcher.h"
#include "job/workarounds.h"
#include "kernel/fpenv.h"
#include "memory/own.h"
#include "transport/watchdog.h"

#define LONG_WAIT (200 * MICROSECOND)

const struct net_module *shmemi_net;

/* Each is released once it has been made, and acquired by its users. */
static _Atomic(struct net_peer *) *peers;
static pthread_mutex_t connect_lock = PTHREAD_MUTEX_INITIALIZER;
static void *own_address;
static size_t own_address_bytes;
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

static void greet(struct net_peer *peer, struct net_op *op)
{
    shmemi_net->ask(peer, &(struct net_question){.kind = ASK_NOTHING}, NULL, 0, NULL, op);
    atomic_fetch_sub_explicit(&op->unfinished, 1, memory_order_release);
}

/* The nodes form a ring, in which each one's last PE greets the next one's; the first PE is the
 * likeliest to sit in a debugger. Wherever the network is cut, so is the ring, on both sides.
 * Returns the PE that this one greets, or -1. */
static int next_in_ring(void)
{
    const struct job *job = &shmemi_job;
    if (job->local_rank != job->local_size - 1 || job->machine_pes == job->npes)
        return -1;
    int node = (job->pes[job->pe].node + 1) % job->nodes, pe = job->npes - 1;
    while (job->pes[pe].node != node)
        pe--;
    return pe;
}

static void send_heartbeat(void)
{
    int pe = next_in_ring();
    struct net_op *op = shmemi_watchdog_expect(pe);
    greet(shmemi_net_peer(pe), op);
}

bool shmemi_net_start(void (*before_unload)(void), struct problem *problem)
{
    shmemi_net = shmemi_module_load("ucx", "shmemi_net_module", NET_INTERFACE_VERSION, problem);
    if (shmemi_net) {
        struct net_setup setup = {shmemi_job.pe, shmemi_job.npes, shmemi_memory.segments,
                                  own_bell(),    on_failure,      on_question,
                                  before_unload};
        const char *refusal = shmemi_net->start(&setup, &own_address, &own_address_bytes);
        if (refusal)
            shmemi_problem(problem, "%s", refusal);
    }
    peers = shmemi_allocate((size_t)shmemi_job.npes, sizeof *peers);
    if (!has_problem(problem))
        shmemi_watchdog_start(problem);
    return !has_problem(problem);
}

/* Programs often fail as soon as they start, just when the heartbeat would look for its address.
 * PMIx keeps what has been read. */
static void read_heartbeat_address_early(void)
{
    if (next_in_ring() >= 0)
        free(shmemi_launcher_read(address_topic, next_in_ring(), NULL));
    shmemi_launcher_barrier();
}

void shmemi_net_join(void)
{
    address_topic = shmemi_launcher_new_topic();
    shmemi_launcher_publish(address_topic, ANY_PE, own_address, own_address_bytes);
    shmemi_launcher_exchange();
    if (shmemi_look_ups_endanger_launcher())
        read_heartbeat_address_early();
    if (next_in_ring() >= 0)
        shmemi_watchdog_add_heartbeat(send_heartbeat);
}

/* Closing needs the other end, whose progress thread serves it until the barrier is passed. */
void shmemi_net_stop(void)
{
    if (!peers)
        return;
    shmemi_watchdog_stop();
    struct net_op ops[WORKER_COUNT] = {0};
    for (int pe = 0; pe < shmemi_job.npes; pe++)
        if (peers[pe])
            shmemi_net->disconnect(peers[pe], ops);
    for (int worker = 0; worker < WORKER_COUNT; worker++)
        shmemi_net_wait(worker, &ops[worker]);
    shmemi_launcher_barrier();
    if (shmemi_net)
        shmemi_net->stop();
    shmemi_watchdog_forget();
    free(peers);
    peers = NULL;
    free(own_address);
    own_address = NULL;
    shmemi_net = NULL;
}

static void yield_for_message(struct waiter *waiter)
{
    const uint64_t length = shmemi_yield_unless_sleepy(waiter);
    if (length)
        shmemi_net->sleep_until_message(length);
}

void shmemi_net_pause(enum net_worker worker, struct waiter *waiter)
{
    enum { SPINS_PER_POLL = 8, EXTRA_POLLS = 7 };
    if (shmemi_net->poll(worker)) {
        *waiter = (struct waiter){0};
        return;
    }
    bool spins = waiter->spins + shmemi_spins_skipped < SPIN_LIMIT;
    if (worker != WORKER_ONE_SIDED || !spins)
        waiter->stays_awake = shmemi_net->serve();
    /* A wait that is long already loses little if other PEs' requests come first. */
    if (worker != WORKER_ONE_SIDED && spins && waiter->stays_awake && waiter->waited > LONG_WAIT)
        for (int poll = 0; poll < EXTRA_POLLS; poll++)
            shmemi_net->poll(WORKER_ONE_SIDED);
    if (spins)
        waiter->spins += SPINS_PER_POLL;
    else if (worker == WORKER_ONE_SIDED)
        shmemi_wait_yield(waiter, own_bell());
    else
        yield_for_message(waiter);
}

void shmemi_net_wait(enum net_worker worker, const struct net_op *op)
{
    for (struct waiter waiter = {0}; !is_done(op);)
        shmemi_net_pause(worker, &waiter);
}

void shmemi_net_ask(int pe, struct net_question question, const void *payload, size_t bytes,
                    void *answer)
{
    struct net_op op = {0};
    shmemi_net->ask(shmemi_net_peer(pe), &question, payload, bytes, answer, &op);
    shmemi_net_wait(WORKER_ONE_SIDED, &op);
}

/* Nothing here waits for the PE, so first contacts with many overlap. */
OUT_OF_LINE static struct net_peer *connect_to(int pe)
{
    struct fp_state controls = fp_isolate(); /* for PMIx */
    pthread_mutex_lock(&connect_lock);
    struct net_peer *peer = atomic_load_explicit(&peers[pe], memory_order_relaxed);
    if (!peer) {
        struct net_op *op = shmemi_watchdog_expect(pe);
        void *address = shmemi_launcher_read(address_topic, pe, NULL);
        peer = shmemi_net->connect(pe, address);
        free(address);
        greet(peer, op);
        atomic_store_explicit(&peers[pe], peer, memory_order_release);
    }
    pthread_mutex_unlock(&connect_lock);
    fp_restore(controls);
    return peer;
}

struct net_peer *shmemi_net_peer_in_use(int pe)
{
    return atomic_load_explicit(&peers[pe], memory_order_acquire);
}

struct net_peer *shmemi_net_peer(int pe)
{
    struct net_peer *peer = shmemi_net_peer_in_use(pe);
    return LIKELY(peer) ? peer : connect_to(pe);
}
