/* What the parts of the UCX module share. */
#ifndef TRANSPORT_UCX_STATE_H
#define TRANSPORT_UCX_STATE_H

#include <pthread.h>
#include <ucp/api/ucp.h>

#include "transport/net_interface.h"

/* UCX's own lock spins, which wastes a time slice whenever its holder has lost the core. */
struct plane {
    pthread_mutex_t lock; /* around every use of the worker, and so around its callbacks */
    ucp_worker_h worker;
    int event_fd;
    bool was_used; /* by the program, since the progress thread last looked */
};

struct net_peer {
    int pe;
    ucp_ep_h endpoints[PLANE_COUNT];
    void *message_address; /* kept until the first message makes that endpoint */
    uint64_t bases[NET_SEGMENTS];
    ucp_rkey_h keys[NET_SEGMENTS];
};

struct ucx {
    struct net_setup setup;
    ucp_context_h context;
    struct plane planes[PLANE_COUNT];
    ucp_mem_h registrations[NET_SEGMENTS];
    atomic_bool is_closing; /* sequentially consistent; broken connections are then expected */
};

extern HIDDEN struct ucx shmemi_ucx;

static inline struct plane *enter_plane(enum net_plane which)
{
    struct plane *plane = &shmemi_ucx.planes[which];
    pthread_mutex_lock(&plane->lock);
    plane->was_used = true;
    return plane;
}

static inline void leave_plane(struct plane *plane)
{
    pthread_mutex_unlock(&plane->lock);
}

/* connections.c. pe is -1 if no single PE is concerned. */
void shmemi_ucx_check(ucs_status_t status, const char *action, int pe);
ucs_status_t shmemi_ucx_pack_address(void **address, size_t *bytes);
struct net_peer *shmemi_ucx_connect(int pe, const void *address);
ucp_ep_h shmemi_ucx_message_endpoint(struct net_peer *peer);
void shmemi_ucx_disconnect(struct net_peer *peer, struct net_op ops[PLANE_COUNT]);
void shmemi_ucx_forget(struct net_peer *peer);

/* operations.c. An operation that is given the parameters for op then hands its result to track. */
ucp_request_param_t shmemi_ucx_parameters(struct net_op *op);
void shmemi_ucx_track(ucs_status_ptr_t request, struct net_op *op, int pe);
bool shmemi_ucx_poll(enum net_plane which);
void shmemi_ucx_put(struct net_peer *peer, struct place place, const void *source, size_t bytes,
                    struct net_op *op);
void shmemi_ucx_get(struct net_peer *peer, struct place place, void *dest, size_t bytes,
                    struct net_op *op);
void shmemi_ucx_atomic(struct net_peer *peer, struct place place, enum atomic_op operation,
                       size_t size, const void *operand, void *result, struct net_op *op);
void shmemi_ucx_flush(struct net_op *op);
void shmemi_ucx_send(struct net_peer *peer, uint64_t tag, const void *data, size_t bytes,
                     struct net_op *op);
void shmemi_ucx_receive(uint64_t tag, void *data, size_t bytes, struct net_op *op);

/* questions.c */
ucs_status_t shmemi_ucx_accept_questions(void);
void shmemi_ucx_ask(struct net_peer *peer, const struct net_question *question, const void *payload,
                    size_t bytes, void *answer, struct net_op *op);
/* For the progress thread, with no lock held. Returns whether there was a question. */
bool shmemi_ucx_answer_one(void);

/* progress.c. start returns 0 or an error number. */
int shmemi_ucx_progress_start(void);
void shmemi_ucx_progress_wake(void);
void shmemi_ucx_progress_stop(void);

#endif
