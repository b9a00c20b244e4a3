/* Runs the library's own merging code on symbols, with a thread for each node's leader. It stands
 * in for exchange/p2p.c and for the host's fold. A send completes only once it has been received.
 */
#ifndef TESTS_UNIT_LEADERS_H
#define TESTS_UNIT_LEADERS_H

#include "coll/algorithm.h"
#include "symbols.h"

struct trial {
    const int *node_of_rank;
    int size;
    enum row_kind rows;
    enum algorithm between_nodes;
    int count; /* of elements */
};

/* The worst over all nodes. */
struct outcome {
    struct shape shape;
    int wrong_totals,
        wrong_prefixes; /* prefixes are checked with subtrees and recursive doubling */
    int messages;
    double longest_message, sent; /* in vectors */
};

struct outcome run_leaders(const struct trial *trial);

#endif
