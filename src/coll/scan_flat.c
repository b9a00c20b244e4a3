/* Recursive-doubling scan, or the hypercube prefix sum: PEs at distances 1, 2, 4... swap the totals
 * of their groups, and the right one puts the left one's in front of its prefix.
 *
 * For a team with one member on each node.
 *
 * Cost for n members, with L = log2 n rounded up: L rounds, and each sends up to L vectors. */
#include "coll/run.h"
#include "coll/scan_algorithms.h"
#include "coll/thresholds.h"

/* The tree of a prefix is its largest whole subtree plus the tree of the rest, so a prefix grows
 * leftwards by ever larger subtrees. A subtree's total is needed only if somebody follows it. */
void shmemi_schedule_scan(struct schedule *schedule, int me, int n, bool inclusive)
{
    enum buffer total = SOURCE, prefix = inclusive ? SOURCE : NO_BUFFER;
    schedule->length = schedule->level = 0;
    for (int half = 1; half < n; half *= 2) {
        int peer = me ^ half;
        bool is_right = me & half, needs_total = (me | (2 * half - 1)) + 1 < n;
        if (peer >= n)
            continue;
        if (is_right || needs_total)
            plan_receive(schedule, peer, INCOMING, WHOLE_VECTOR);
        if (!is_right || needs_total)
            plan_send(schedule, peer, total, WHOLE_VECTOR);
        if (needs_total) {
            plan_fold(schedule, TOTAL, is_right ? INCOMING : total, is_right ? total : INCOMING,
                      WHOLE_VECTOR);
            total = TOTAL;
        }
        if (is_right) {
            plan_fold(schedule, RESULT, INCOMING, prefix, WHOLE_VECTOR);
            prefix = RESULT;
        } else if (!needs_total) {
            plan_wait(schedule);
        }
    }
    if (prefix == SOURCE)
        plan_fold(schedule, RESULT, SOURCE, NO_BUFFER, WHOLE_VECTOR);
}

void shmemi_scan_flat(const struct call *call, const struct reduction *reduction, bool inclusive)
{
    shmemi_pace_senders(call->team);
    struct network network = shmemi_join_network(call->team);
    struct schedule schedule;
    shmemi_schedule_scan(&schedule, network.my_node, network.nodes, inclusive);
    for (size_t done = 0; done < reduction->count;) {
        struct reduction piece = part_of(reduction, done, HIERARCHY_PIECE_BYTES / reduction->size);
        struct reduction on_host = piece;
        on_host.source = stage_to_host(call->space, piece.source, bytes_of(&piece));
        on_host.dest = host_buffer_for(call->space, piece.dest, bytes_of(&piece));
        shmemi_run(&network, &schedule, &on_host);
        deliver(call->space, piece.dest, on_host.dest, bytes_of(&piece));
        done += piece.count;
    }
}
