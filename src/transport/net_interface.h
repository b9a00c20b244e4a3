/* All that the library and the network module know of each other. Nothing here blocks, and any
 * thread may call anything between start and stop. */
#ifndef TRANSPORT_NET_INTERFACE_H
#define TRANSPORT_NET_INTERFACE_H

#include <stdatomic.h>

#include "memory/segment.h"
#include "transport/atomic_op.h"

enum { NET_INTERFACE_VERSION = 1, NET_SEGMENTS = SEGMENT_OWN };

/* One-sided traffic must wake its target; messages find their receiver polling. Keeping the two
 * apart spares the collectives a wake-up for each message. */
enum net_plane { PLANE_ONE_SIDED, PLANE_MESSAGES, PLANE_COUNT };

struct net_peer;

/* Counts the unfinished operations that were started with it, from 0. It and their buffers must
 * last until they are done. */
struct net_op {
    atomic_int unfinished; /* whichever thread completes one releases; the waiter acquires */
};

/* Something for the target's progress thread to do. */
struct net_question {
    uint32_t kind, answer_bytes;
    uint64_t subject;
};

struct net_setup {
    int npes;
    const struct extent *segments; /* NET_SEGMENTS of them */
    void (*fail)(const char *message);
    void (*answer)(const struct net_question *question, const void *payload, size_t bytes,
                   void *answer);
    /* The process is exiting, and the network's libraries are about to shut down. */
    void (*before_unload)(void);
};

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

    struct net_peer *(*connect)(int pe, const void *address);
    /* Starts to close a connection, with one op for each plane. forget follows. */
    void (*disconnect)(struct net_peer *peer, struct net_op ops[PLANE_COUNT]);
    void (*forget)(struct net_peer *peer);

    /* Returns whether anything happened. */
    bool (*poll)(enum net_plane plane);

    /* A put is done when its source is free. */
    void (*put)(struct net_peer *peer, struct place place, const void *source, size_t bytes,
                struct net_op *op);
    void (*get)(struct net_peer *peer, struct place place, void *dest, size_t bytes,
                struct net_op *op);
    /* Words have size bytes. result may be NULL, except to compare and swap, where it brings the
     * new value and operand is the condition. */
    void (*atomic)(struct net_peer *peer, struct place place, enum atomic_op operation, size_t size,
                   const void *operand, void *result, struct net_op *op);
    /* Done when the one-sided operations that are done here are complete at their targets too. */
    void (*flush)(struct net_op *op);
    void (*ask)(struct net_peer *peer, const struct net_question *question, const void *payload,
                size_t bytes, void *answer, struct net_op *op);

    /* Messages with one tag match in order. */
    void (*send)(struct net_peer *peer, uint64_t tag, const void *data, size_t bytes,
                 struct net_op *op);
    void (*receive)(uint64_t tag, void *data, size_t bytes, struct net_op *op);
};

#endif
