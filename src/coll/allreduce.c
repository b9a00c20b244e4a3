/* Where every elementwise reduction starts. */
#include "coll/allreduce_algorithms.h"
#include "coll/fixed_point.h"
#include "coll/tuning.h"

OUT_OF_LINE static void choose_and_reduce(const struct call *call,
                                          const struct reduction *reduction)
{
    if (call->team->members.size == 1) {
        fold_alone(call, reduction);
    } else if (reduction->count == 0) {
        shmemi_barrier(call->team);
    } else {
        struct choice choice = choose_for(call->team, request_for(ALLREDUCE, reduction));
        if (choice.conversion == ESTIMATES)
            shmemi_allreduce_by_estimates(call, choice, reduction);
        else if (choice.conversion == FIXED_POINT)
            shmemi_sum_in_fixed_point(call, choice, reduction, OVER_ALL);
        else
            allreduce_as_chosen(call, choice, reduction);
    }
}

/* The commonest reduction takes a few hundred instructions in all. Asked with these facts known,
 * the chooser compiles to a few comparisons, and the rest stays out of the way. */
ALWAYS_INLINE bool is_plain_butterfly(const struct call *call, const struct reduction *reduction)
{
    const struct shape *shape = &call->team->placement.shape;
    if (shape->nodes != 1 || shmemi_is_tuning || !is_host_space(call->space) || !reduction->count)
        return false;
    struct choice choice =
        choose_algorithms(shape, request_for(ALLREDUCE, reduction), NO_ALGORITHM);
    return choice.conversion == NO_ALGORITHM && choice.on_node == BUTTERFLY;
}

/* Another member has GPU memory. This is how reduce_on_node goes on there; calling that instead
 * would make every short sum set up an exposure. */
OUT_OF_LINE static void start_again(const struct call *call, const struct reduction *reduction,
                                    unsigned flags)
{
    struct exposure exposure = exposure_begin(call->team->channel, call->space);
    settle_route(&exposure, flags);
    shmemi_reduce_directly(&exposure, reduction, (struct node_sums){.rows = 1});
    exposure_end(&exposure);
}

void shmemi_allreduce(const struct call *call, const struct reduction *reduction)
{
    if (UNLIKELY(!is_plain_butterfly(call, reduction))) {
        choose_and_reduce(call, reduction);
        return;
    }
    unsigned flags = shmemi_reduce_by_butterfly(call->team->channel, HAS_HOST, reduction);
    if (UNLIKELY(!can_use_mailboxes(flags)))
        start_again(call, reduction, flags);
}
