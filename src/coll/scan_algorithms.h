/* The algorithms that scan over a whole team. The vector is not empty, and the first member's
 * exclusive result is left in any state. */
#ifndef COLL_SCAN_ALGORITHMS_H
#define COLL_SCAN_ALGORITHMS_H

#include "coll/coll.h"
#include "coll/node.h"

void shmemi_scan_flat(const struct call *call, const struct reduction *reduction, bool inclusive);
void shmemi_scan_by_subtrees(const struct call *call, struct choice choice,
                             const struct reduction *reduction, bool inclusive);

/* For a scan that is in fixed point already, if it was to be. */
static inline void scan_as_chosen(const struct call *call, struct choice choice,
                                  const struct reduction *reduction, bool inclusive)
{
    if (choice.structure == NO_ALGORITHM) {
        struct exposure exposure = exposure_begin(call->team->channel, call->space);
        shmemi_scan_by_butterfly(&exposure, reduction, (struct member_range){0, exposure.size},
                                 inclusive);
        exposure_end(&exposure);
    } else if (choice.structure == FLAT) {
        shmemi_scan_flat(call, reduction, inclusive);
    } else {
        shmemi_scan_by_subtrees(call, choice, reduction, inclusive);
    }
}

#endif
