/* The algorithms by which every member sends a block to every member. */
#ifndef COLL_ALLTOALL_ALGORITHMS_H
#define COLL_ALLTOALL_ALGORITHMS_H

#include "coll/algorithm.h"
#include "coll/coll.h"
#include "team/network.h"

/* The bytes that a buffer with this stride reaches over. */
static inline size_t span_of(const struct transposition *t, ptrdiff_t stride, int members)
{
    return (t->count * (size_t)members - 1) * (size_t)stride + t->size;
}

/* Moves the blocks between this node's members. dest and source are equal or apart. Every member
 * that may zero-copy has the same zero_copy_stride, which is that of its source. */
void shmemi_alltoall_on_node(struct team *team, const struct transposition *t,
                             ptrdiff_t zero_copy_stride, bool may_zero_copy);

/* In the rest, dest and source are contiguous and apart. */
void shmemi_alltoall_hierarchically(struct team *team, enum algorithm between_nodes, char *dest,
                                    const char *source, size_t block);

/* Where the block for a PE lies in the source, and the block from it in dest. */
struct peer_block {
    int pe;
    size_t start, bytes;
};

/* These leave out the blocks of this node's PEs. This PE is peers[me]. */
void shmemi_alltoall_pairwise(const struct network *network, char *dest, const char *source,
                              const struct peer_block *peers, int count, int me);
/* Between the leaders, with a block of the same length for each. */
void shmemi_alltoall_by_bruck(const struct network *network, char *dest, const char *source,
                              size_t block);

#endif
