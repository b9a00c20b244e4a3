/* The small reductions by which the library's own routines keep PEs in step. */
#include "coll/coll.h"

void shmemi_agree_on_max(struct team *team, int64_t *values, size_t count)
{
    struct call call = host_call(team);
    allreduce_in_place(&call, values, count, TYPE_INT64, OP_MAX);
}

bool shmemi_agree_on_problem(struct team *team, struct problem *problem, size_t *size)
{
    int64_t negated[] = {has_problem(problem) ? -team->me : INT64_MIN, -(int64_t)*size};
    shmemi_agree_on_max(team, negated, 2);
    if (negated[0] != -team->me)
        problem->text[0] = '\0';
    *size = (size_t)-negated[1];
    return negated[0] == INT64_MIN;
}
