/* What the parts of the UCX module share.
 *
 * A one-sided request travels in one of two ways. Atomics and short puts and gets are records in a
 * batch, which the target's processor executes (batches.c, service.c). Long puts and gets are
 * transfers, which a card can do alone (transfers.c). requests.c chooses, and orders the two.
 *
 * Each file opens with the rules of UCX that it relies on. They were read in the source of versions
 * 1.13 and 1.22. Two hold throughout:
 * - A call that returns NULL is finished and gets no callback. One that returns a request gets
 *   exactly one, possibly from inside any later call on the worker, and its buffers are in use
 *   until then. So callbacks only note what has happened, and shmemi_ucx_dispatch acts on it.
 * - UCX queues without limit whatever it cannot send at once. */
#ifndef TRANSPORT_UCX_STATE_H
#define TRANSPORT_UCX_STATE_H

#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/queue.h>
#include <ucp/api/ucp.h>

#include "kernel/fpenv.h"
#include "transport/net_interface.h"

/* UCX's own lock spins, which wastes a time slice whenever its holder has lost the core. */
struct worker {
    /* Held around every use of the worker, and so around its callbacks. The one-sided worker's also
     * guards all of the module's queues. */
    pthread_mutex_t lock;
    atomic_int contenders; /* threads that block on the lock; a hint, so relaxed */
    struct fp_state holder_controls;
    ucp_worker_h handle;
    int event_fd;
    int sleepers;    /* threads of the program that sleep on event_fd */
    bool was_used;   /* by the program, since the progress thread last looked */
    bool is_watched; /* armed, with the progress thread asleep on event_fd */
    bool has_sent;   /* an active message, since the program last polled */
};

/* A peer's batches are numbered from 1, and so are its transfers. This names one of each, together
 * with all before them. */
struct position {
    uint64_t batch, transfer;
};

struct batch_queue {
    STAILQ_HEAD(, batch) incomplete;
    struct batch *unsent; /* the first such */
    struct batch *open;   /* the last one, while it takes more records */
    uint64_t queued, sent, executed, completed;
    uint64_t last_idle; /* the last batch to have left the queue empty */
};

struct transfer_queue {
    STAILQ_HEAD(, transfer) incomplete;
    struct transfer *unstarted; /* the first such */
    uint64_t queued, completed;
    size_t bytes_in_flight;
    int puts_in_flight;
    /* The number of the last put to have reached each stage. */
    struct {
        uint64_t queued, started, being_flushed, flushed;
    } last_put;
    int last_put_region;
    char byte_read_back;
    uint64_t flush_wanted; /* up to this transfer */
    enum { NOT_FLUSHING, FLUSHING, MUST_READ_BACK, READING_BACK } flush;
};

/* A peer's place in a list of peers. */
struct listing {
    LIST_ENTRY(listing) link;
    struct net_peer *peer; /* NULL while it is not listed */
};

LIST_HEAD(peer_list, listing);

struct net_peer {
    SLIST_ENTRY(net_peer) link;
    int pe;
    bool has_rdma; /* a card, rather than the peer's processor, does our transfers */
    ucp_ep_h endpoints[WORKER_COUNT];
    void *message_address; /* kept until the first message makes that endpoint */
    struct remote_region *regions;
    int region_count;

    struct batch_queue batches;
    struct transfer_queue transfers;
    size_t backlog;         /* bytes that the two queues hold */
    size_t counted_backlog; /* as it stands in the total */
    struct position fenced; /* the last batch and the last put before the latest fence */
    uint64_t fences_seen;
    LIST_HEAD(, milestone) contexts, quiets;
    struct listing busy, ready, withholding;
};

struct ucx {
    struct net_setup setup;
    ucp_context_h context;
    int card_ports;      /* of RDMA cards, which pin the memory that they use */
    bool has_weak_fence; /* ucp_worker_fence does not block, and all puts take one path */
    int wake_fd;         /* wakes the progress thread; -1 while there is none */
    struct worker workers[WORKER_COUNT];
    struct peer_list ready; /* the peers that shmemi_ucx_dispatch must look at */
    atomic_bool is_closing; /* sequentially consistent; broken connections are then expected */
    /* Released before a send and acquired after a receive. What one of our threads sends can cause
     * what another receives, and neither C nor a race detector would see that order otherwise. */
    atomic_uint causality;
};

extern HIDDEN struct ucx shmemi_ucx;

/* UCX computes with doubles, even to send, so the lock also sets the program's traps aside. */
static inline struct worker *enter_worker(enum net_worker which)
{
    struct worker *worker = &shmemi_ucx.workers[which];
    if (UNLIKELY(pthread_mutex_trylock(&worker->lock) != 0)) {
        atomic_fetch_add_explicit(&worker->contenders, 1, memory_order_relaxed);
        pthread_mutex_lock(&worker->lock);
        atomic_fetch_sub_explicit(&worker->contenders, 1, memory_order_relaxed);
    }
    worker->holder_controls = fp_isolate();
    worker->was_used = true;
    return worker;
}

/* For threads that poll, which would otherwise starve those that have work. NULL if it is busy. */
static inline struct worker *try_worker(enum net_worker which)
{
    struct worker *worker = &shmemi_ucx.workers[which];
    if (atomic_load_explicit(&worker->contenders, memory_order_relaxed) ||
        pthread_mutex_trylock(&worker->lock) != 0)
        return NULL;
    worker->holder_controls = fp_isolate();
    return worker;
}

static inline void leave_worker(struct worker *worker)
{
    fp_restore(worker->holder_controls);
    pthread_mutex_unlock(&worker->lock);
}

static inline void wake_progress_thread(void)
{
    (void)eventfd_write(shmemi_ucx.wake_fd, 1);
}

/* With the worker's lock held: UCX may have been left work that raises no event. */
static inline void have_worker_rearmed(enum net_worker which)
{
    struct worker *worker = &shmemi_ucx.workers[which];
    if (worker->is_watched)
        wake_progress_thread();
    worker->is_watched = false;
}

static inline void before_sending(void)
{
    atomic_fetch_add_explicit(&shmemi_ucx.causality, 1, memory_order_release);
}

static inline void after_receiving(void)
{
    (void)atomic_load_explicit(&shmemi_ucx.causality, memory_order_acquire);
}

static inline void begin_op(struct net_op *op)
{
    if (op)
        atomic_fetch_add_explicit(&op->unfinished, 1, memory_order_relaxed);
}

static inline void finish_op(struct net_op *op)
{
    if (op)
        atomic_fetch_sub_explicit(&op->unfinished, 1, memory_order_release);
}

/* Stating the kind of memory saves UCX a look-up. */
static inline ucp_request_param_t with_callback(ucp_send_nbx_callback_t callback, void *argument)
{
    return (ucp_request_param_t){
        .op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA |
                        UCP_OP_ATTR_FIELD_MEMORY_TYPE,
        .cb.send = callback,
        .user_data = argument,
        .memory_type = UCS_MEMORY_TYPE_HOST,
    };
}

/* failures.c. pe is -1 if no single PE is concerned. */
void shmemi_ucx_check(ucs_status_t status, int pe);
/* Checks what a call has returned, and says whether its callback is still to come. */
bool shmemi_ucx_is_pending(ucs_status_ptr_t request, int pe);
/* What every callback starts with. */
void shmemi_ucx_release(void *request, ucs_status_t status, int pe);
/* Like realloc, but failure ends the job. */
void *shmemi_ucx_reallocate(void *memory, size_t bytes);
void *shmemi_ucx_allocate(size_t bytes); /* zeroed */
void shmemi_ucx_watch_log(void);
/* Around a step whose failure is a result, and so must not end the job. begin takes the bytes of
 * heap that are registered if it succeeds. end returns NULL, or the cause. */
void shmemi_ucx_begin_attempt(size_t heap_bytes);
const char *shmemi_ucx_end_attempt(ucs_status_t status, const char *action, const char *remedy);
/* Within an attempt: whether the limit on locked memory has room for it. */
bool shmemi_ucx_may_pin(void);

/* connections.c */
ucs_status_t shmemi_ucx_pack_address(void **address, size_t *bytes);
struct net_peer *shmemi_ucx_connect(int pe, const void *address);
ucp_ep_h shmemi_ucx_message_endpoint(struct net_peer *peer);
void shmemi_ucx_disconnect(struct net_peer *peer, struct net_op ops[WORKER_COUNT]);
void shmemi_ucx_forget_peers(void);

/* context.c */
ucs_status_t shmemi_ucx_make_context(void);
char *shmemi_ucx_describe_context(void); /* as UCX prints it, for the caller to free */
bool shmemi_ucx_has_rdma(ucp_ep_h endpoint);

/* messages.c */
void shmemi_ucx_send(struct net_peer *peer, uint64_t tag, const void *data, size_t bytes,
                     struct net_op *op);
void shmemi_ucx_receive(uint64_t tag, void *data, size_t bytes, struct net_op *op);

/* regions.c. False for data that a card cannot register, which must be copied. Needs no lock. */
bool shmemi_ucx_can_send_from(const char *data, size_t bytes);

/* questions.c */
void shmemi_ucx_ask(struct net_peer *peer, const struct net_question *question, const void *payload,
                    size_t bytes, void *answer, struct net_op *op);
/* For the progress thread, with no lock held. Returns whether there was a question. */
bool shmemi_ucx_answer_one(void);
void shmemi_ucx_forget_questions(void);

/* progress.c. start returns 0 or an error number. */
int shmemi_ucx_progress_start(void);
void shmemi_ucx_progress_stop(void);
bool shmemi_ucx_submit(struct net_peer *peer, struct net_request *request);
bool shmemi_ucx_poll(enum net_worker which);
bool shmemi_ucx_serve(void);
void shmemi_ucx_sleep_until_message(uint64_t longest);

#endif
