/* The algorithms that join the members' blocks. */
#ifndef COLL_COLLECT_ALGORITHMS_H
#define COLL_COLLECT_ALGORITHMS_H

#include "exchange/exposure.h"
#include "team/network.h"

/* Block i is bytes [starts[i], starts[i + 1]) of data, or without starts, has block_bytes. */
struct blocks {
    char *data;
    const size_t *starts;
    size_t block_bytes;
};

static inline size_t block_start(const struct blocks *blocks, int block)
{
    return blocks->starts ? blocks->starts[block] : (size_t)block * blocks->block_bytes;
}

static inline size_t block_bytes(const struct blocks *blocks, int block)
{
    return block_start(blocks, block + 1) - block_start(blocks, block);
}

/* There is a block for each rank. A reader gets those of its node's other members. */
void shmemi_gather_on_node(struct exposure *exposure, const struct blocks *blocks,
                           const char *source, bool is_reader);

/* There is a block for each node. Its leader starts with that one, and gets the others. */
void shmemi_allgather_by_bruck(const struct network *network, const struct blocks *blocks);

#endif
