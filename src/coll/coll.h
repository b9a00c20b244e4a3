/* The collectives. Each is part of a call that team_begin has started, and its arguments have been
 * checked. They know the size of an element and how to have it folded, never its C type. */
#ifndef COLL_COLL_H
#define COLL_COLL_H

#include "base/message.h"
#include "kernel/kernel.h"
#include "team/grouping.h"

/* With a device, the engine is the GPU's, and the thread has entered that device. */
struct call {
    struct team *team;
    const struct engine *engine;
    int device;
};

static inline struct call host_call(struct team *team)
{
    return (struct call){team, &shmemi_host_engine, NO_DEVICE};
}

/* dest and source are equal or apart. */
struct reduction {
    char *dest;
    const char *source;
    size_t count, size;
    enum elem_type type;
    enum reduce_op op;
    bool follows_tree; /* or any order will do */
};

/* Elements [first, first + count) of a reduction, or as many of them as it has. */
static inline struct reduction part_of(const struct reduction *whole, size_t first, size_t count)
{
    struct reduction part = *whole;
    part.count = min_size(count, whole->count - first);
    if (first) {
        part.dest += first * part.size;
        part.source += first * part.size;
    }
    return part;
}

void shmemi_barrier(struct team *team);
/* For a collective in which some member only sends, and so could run ahead without limit.
 * It also compares signatures within the node. */
void shmemi_pace_senders(struct team *team);
void shmemi_allreduce(const struct call *call, const struct reduction *reduction);
void shmemi_scan(const struct call *call, const struct reduction *reduction, bool inclusive);

/* Replaces each of a few host integers by its greatest value in the team. */
void shmemi_agree_on_max(struct team *team, int64_t *values, size_t count);
/* Returns whether no member has a problem. Only the first that has one keeps it. Also brings all to
 * the least of their sizes. */
bool shmemi_agree_on_problem(struct team *team, struct problem *problem, size_t *size);

/* The rest move host memory. */
void shmemi_broadcast(struct team *team, void *dest, const void *source, size_t bytes, int root,
                      bool writes_root);
void shmemi_collect(struct team *team, void *dest, const void *source, size_t bytes,
                    bool sizes_are_equal);

/* Strides are in bytes. Each PE has count elements for each member. */
struct transposition {
    char *dest;
    const char *source;
    ptrdiff_t dest_stride, source_stride;
    size_t count, size;
};
void shmemi_alltoall(struct team *team, const struct transposition *transposition);

#endif
