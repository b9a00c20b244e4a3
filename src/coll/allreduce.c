/* Where every elementwise reduction starts. */
#include "coll/allreduce.h"

#include "coll/choose.h"
#include "coll/fixed_point.h"

void shmemi_allreduce(const struct call *call, const struct reduction *reduction)
{
    if (UNLIKELY(call->team->members.size == 1)) {
        fold_alone(call, reduction);
    } else if (UNLIKELY(reduction->count == 0)) {
        shmemi_barrier(call->team);
    } else {
        struct choice choice = choose_for(call->team, request_for(ALLREDUCE, reduction));
        if (UNLIKELY(choice.is_fixed_point))
            shmemi_sum_in_fixed_point(call, choice, reduction, OVER_ALL);
        else
            allreduce_as_chosen(call, choice, reduction);
    }
}
