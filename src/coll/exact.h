/* Elementwise exact sums. Either one PE sees all the values of an element and rounds their sum, or
 * they are widened to integers, which any schedule adds without error. */
#ifndef COLL_EXACT_H
#define COLL_EXACT_H

#include "coll/coll.h"

void shmemi_exact_allreduce(const struct call *call, const struct reduction *reduction);
void shmemi_exact_scan(const struct call *call, const struct reduction *reduction, bool inclusive);

/* Collective. A window that holds every member's values. */
struct window shmemi_common_window(const struct call *call, enum elem_type type, const void *values,
                                   size_t count);

/* Room for as many wide elements as the scratch holds, up to count, and their sum in place. They
 * stay on a device unless they must leave the node. */
struct wide_piece {
    int64_t *words;
    size_t count;
    struct call call;
    struct reduction sum;
};
struct wide_piece shmemi_wide_piece(const struct call *call, struct window window, size_t count);

#endif
