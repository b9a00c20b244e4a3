/* The algorithms that reduce over a whole team. The vector is not empty. */
#ifndef COLL_ALLREDUCE_ALGORITHMS_H
#define COLL_ALLREDUCE_ALGORITHMS_H

#include "coll/coll.h"
#include "coll/node.h"

void shmemi_allreduce_hierarchically(const struct call *call, struct choice choice,
                                     const struct reduction *reduction);
/* For the structures SUBTREES and GATHER. */
void shmemi_allreduce_by_merging(const struct call *call, struct choice choice,
                                 const struct reduction *reduction);
void shmemi_allreduce_by_estimates(const struct call *call, struct choice choice,
                                   const struct reduction *reduction);

/* For a reduction that has been converted already, if it was to be. */
ALWAYS_INLINE void allreduce_as_chosen(const struct call *call, struct choice choice,
                                       const struct reduction *reduction)
{
    if (LIKELY(choice.structure == NO_ALGORITHM)) {
        struct exposure exposure = exposure_begin(call->team->channel, call->space);
        reduce_on_node(choice.on_node, &exposure, reduction, (struct node_sums){.rows = 1});
        exposure_end(&exposure);
    } else if (choice.structure == HIERARCHICAL) {
        shmemi_allreduce_hierarchically(call, choice, reduction);
    } else {
        shmemi_allreduce_by_merging(call, choice, reduction);
    }
}

/* A team of one. Even one value is folded, which makes its NaNs canonical. */
static inline void fold_alone(const struct call *call, const struct reduction *reduction)
{
    const void *source = reduction->source;
    fold_sources(call->space.engine, reduction, reduction->dest, &source, 1, reduction->count);
}

#endif
