/* Where every scan starts. */
#include "coll/allreduce_algorithms.h"
#include "coll/fixed_point.h"
#include "coll/scan_algorithms.h"
#include "coll/tuning.h"

static void clear(const struct call *call, char *dest, size_t bytes)
{
    static char zeros[256 * KIB]; /* not const, which would put them in the library's file */
    for (size_t done = 0; done < bytes; done += sizeof zeros)
        deliver(call->space, dest + done, zeros, min_size(bytes - done, sizeof zeros));
}

void shmemi_scan(const struct call *call, const struct reduction *reduction, bool inclusive)
{
    struct team *team = call->team;
    struct reduction prefix = *reduction;
    prefix.terms = team->me + inclusive;
    if (team->members.size == 1) {
        fold_alone(call, &prefix);
    } else if (prefix.count == 0) {
        shmemi_barrier(team);
    } else {
        struct choice choice = choose_for(team, request_for(SCAN, &prefix));
        if (choice.conversion == FIXED_POINT)
            shmemi_sum_in_fixed_point(call, choice, &prefix, inclusive ? UP_TO_ME : BEFORE_ME);
        else
            scan_as_chosen(call, choice, &prefix, inclusive);
    }
    if (prefix.terms == 0)
        clear(call, prefix.dest, bytes_of(&prefix));
}
