/* All that the library and the network module know of each other. No function here waits for
 * another PE, and any thread may call anything between start and stop. */
#ifndef TRANSPORT_NET_INTERFACE_H
#define TRANSPORT_NET_INTERFACE_H

#include <stdatomic.h>

#include "base/bell.h"
#include "memory/segment.h"
#include "transport/atomic_op.h"

enum { NET_INTERFACE_VERSION = 3, NET_SEGMENTS = SEGMENT_OWN };

/* One-sided traffic must wake its target; messages find their receiver polling. Keeping the two
 * apart spares the collectives a wake-up for each message. */
enum net_worker { WORKER_ONE_SIDED, WORKER_MESSAGES, WORKER_COUNT };

struct net_peer;

/* Counts the unfinished operations that were started with it, from 0. It and their buffers must
 * last until they are done. */
struct net_op {
    atomic_int unfinished; /* whichever thread completes one releases; the waiter acquires */
};

static inline bool is_done(const struct net_op *op)
{
    return atomic_load_explicit(&op->unfinished, memory_order_acquire) == 0;
}

/* Any other number tells one of the program's contexts from the rest. The default context's quiet
 * completes them all. */
#define DEFAULT_CONTEXT ((uintptr_t)0)

enum net_action { NET_PUT, NET_GET, NET_ATOMIC };

/* A put, get or atomic on host memory. */
struct net_request {
    enum net_action action;
    enum atomic_op operation;
    /* Another request to this peer comes at once, and should travel with this one. */
    bool more_follow;
    struct place place;
    size_t bytes;
    /* A put's source, a get's dest, or where an atomic's old value goes, if anywhere. */
    char *local;
    uint64_t value, condition;
    uintptr_t context;
    /* Done when the local buffer is free or filled. If it is NULL, only a quiet tells. */
    struct net_op *op;
    /* Submitting a put sets this. A signal that is given the value takes effect after that put. */
    uint64_t ticket;
};

/* Something for the target's progress thread to do. */
struct net_question {
    uint32_t kind, answer_bytes;
    uint64_t subject;
};

struct net_setup {
    int pe, npes;
    const struct extent *segments; /* NET_SEGMENTS of them */
    struct bell *bell;             /* rung after the one-sided worker has done anything */
    void (*fail)(const char *message);
    void (*answer)(const struct net_question *question, const void *payload, size_t bytes,
                   void *answer);
    /* The process is exiting, and the network's libraries are about to shut down. */
    void (*before_unload)(void);
};

/* The longest that freeze waits for threads that are using the network. */
enum { FREEZE_SECONDS = 1 };

/* The module exports one of these, named shmemi_net_module. */
struct net_module {
    /* Every module of every version starts with these two. */
    int interface_version;
    const char *build_id;

    /* Returns NULL and an address for the caller to free, or what went wrong. */
    const char *(*start)(const struct net_setup *setup, void **address, size_t *bytes);
    /* Once every PE has disconnected. Also undoes a start that failed. */
    void (*stop)(void);
    /* Blocks all further use, so that PEs can exit in any order. */
    void (*freeze)(void);

    /* Registers the next stretch of the heap, which on a card pins it, and returns NULL or what
     * went wrong. All PEs must add the same stretches. Unless all succeed, all remove it again. */
    const char *(*add_region)(struct extent stretch);
    void (*remove_last_region)(void);

    struct net_peer *(*connect)(int pe, const void *address);
    /* Starts to close a connection, with one op for each worker. */
    void (*disconnect)(struct net_peer *peer, struct net_op ops[WORKER_COUNT]);

    /* Returns whether anything happened. A thread that polls the one-sided worker relieves the
     * progress thread. */
    bool (*poll)(enum net_worker worker);
    /* For a thread that waits for something else: polls the one-sided worker only if that has had
     * traffic of late. Returns whether it has. */
    bool (*serve)(void);
    /* Sleeps until the message worker has something to do, or for that many nanoseconds. */
    void (*sleep_until_message)(uint64_t longest);

    /* Returns false if too much is outstanding. The request is then what remains to be started:
     * poll, and submit it again. */
    bool (*submit)(struct net_peer *peer, struct net_request *request);
    /* At each target, later requests take effect after the earlier puts and atomics. */
    void (*fence)(void);
    /* Done when the context's requests so far are complete, here and at their targets. Without a
     * peer, it covers all. */
    void (*quiet)(struct net_peer *peer, uintptr_t context, struct net_op *op);

    /* Questions are not ordered with requests, and no fence holds them back. */
    void (*ask)(struct net_peer *peer, const struct net_question *question, const void *payload,
                size_t bytes, void *answer, struct net_op *op);

    /* Messages with one tag match in order. */
    void (*send)(struct net_peer *peer, uint64_t tag, const void *data, size_t bytes,
                 struct net_op *op);
    void (*receive)(uint64_t tag, void *data, size_t bytes, struct net_op *op);
};

#endif
