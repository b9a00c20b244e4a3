/* The collectives. Each is part of a call that team_begin has started, and its arguments have been
 * checked. Each asks coll/choose.h for its algorithms and runs them. They know the size of an
 * element and how to have it folded, never its C type. */
#ifndef COLL_COLL_H
#define COLL_COLL_H

#include "coll/reduction.h"

struct call {
    struct team *team;
    struct memory_space space;
};

static inline struct call host_call(struct team *team)
{
    return (struct call){team, host_space()};
}

void shmemi_barrier(struct team *team);
/* For a collective in which some member only sends, and so could run ahead without limit. */
void shmemi_pace_senders(struct team *team);

void shmemi_allreduce(const struct call *call, const struct reduction *reduction);
void shmemi_scan(const struct call *call, const struct reduction *reduction, bool inclusive);

static inline void allreduce_in_place(const struct call *call, void *data, size_t count,
                                      enum elem_type type, enum reduce_op op)
{
    struct reduction reduction = reduction_on(call->team, data, data, count, type, op);
    shmemi_allreduce(call, &reduction);
}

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
struct NAMED_FIELDS transposition {
    char *dest;
    const char *source;
    ptrdiff_t dest_stride, source_stride;
    size_t count, size;
};
void shmemi_alltoall(struct team *team, const struct transposition *transposition);

#endif
