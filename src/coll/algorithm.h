/* The algorithms' names, and what is asked and answered when one is chosen. */
#ifndef COLL_ALGORITHM_H
#define COLL_ALGORITHM_H

#include "coll/reduction.h"

enum algorithm {
    NO_ALGORITHM,
    /* How nodes take part. */
    HIERARCHICAL,
    SUBTREES,
    GATHER,
    FLAT,
    /* On a node. */
    BUTTERFLY,
    DIRECT,
    REDUCE_SCATTER,
    /* Between nodes. */
    RECURSIVE_DOUBLING,
    RECURSIVE_HALVING,
    BINARY_TREE,
    FOUR_ARY_TREE,
    PAIRWISE,
    BRUCK,
    /* What the terms of an exact sum are converted to. */
    ESTIMATES,
    FIXED_POINT,
    ALGORITHM_COUNT
};

enum pattern { BARRIER, ALLREDUCE, SCAN, BROADCAST, COLLECT, ALLTOALL };

/* What all members know of a call. */
struct NAMED_FIELDS request {
    enum pattern pattern;
    size_t bytes; /* of the vector, or of one block of an alltoall */
    enum elem_type type;
    enum order order;
    bool is_exact;
};

/* One algorithm for each part that the call has, and NO_ALGORITHM for the others. */
struct choice {
    uint8_t structure, on_node, between_nodes;
    uint8_t conversion; /* if there is one, the others are for what it makes */
};

#endif
