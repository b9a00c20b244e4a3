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

/* The integer sum, in place, of as many wide elements as the scratch holds, up to count. */
struct wide_piece {
    int64_t *words;
    size_t count;
    struct reduction sum;
};
struct wide_piece shmemi_wide_piece(struct window window, size_t count);

#endif
