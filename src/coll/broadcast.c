/* Broadcast: down a k-ary tree of leaders, in pipelined pieces, and then directly within each node.
 * The root leads its own node.
 *
 * Cost for n nodes: log_k n rounds, and a leader sends the data up to k times. */
#include <string.h>

#include "coll/node.h"
#include "coll/run.h"
#include "coll/tuning.h"

void shmemi_schedule_broadcast(struct schedule *schedule, int me, int n, int root, int radix)
{
    int position = (me - root + n) % n;
    schedule->length = schedule->level = 0;
    if (position > 0) {
        plan_receive(schedule, ((position - 1) / radix + root) % n, RESULT, WHOLE_VECTOR);
        plan_wait(schedule);
    }
    for (int child = position * radix + 1; child < min_int((position + 1) * radix + 1, n); child++)
        plan_send(schedule, (child + root) % n, RESULT, WHOLE_VECTOR);
    plan_wait(schedule);
}

/* Returns the member of this node that has the data. */
OUT_OF_LINE static int broadcast_among_leaders(struct team *team, char *data, size_t bytes,
                                               int root, int radix)
{
    shmemi_pace_senders(team);
    struct network network = shmemi_join_network_from(team, root);
    if (network.is_leader) {
        struct schedule schedule;
        struct reduction vector = reduction_on(team, data, data, bytes, TYPE_UINT8, OP_OR);
        shmemi_schedule_broadcast(&schedule, network.my_node, network.nodes, network.root_node,
                                  radix);
        shmemi_run(&network, &schedule, &vector);
    }
    int member = 0;
    while (network.my_node == network.root_node &&
           rank_on(&team->placement, network.my_node, member) != root)
        member++;
    return member;
}

static void broadcast_from(struct team *team, char *data, size_t bytes, int root)
{
    struct choice choice = choose_for(team, (struct request){.pattern = BROADCAST, .bytes = bytes});
    if (spans_nodes(team))
        root = broadcast_among_leaders(team, data, bytes, root,
                                       choice.between_nodes == BINARY_TREE ? 2 : 4);
    struct exposure exposure = exposure_begin(team->channel, host_space());
    broadcast_on_node(&exposure, data, bytes, root);
    exposure_end(&exposure);
}

void shmemi_broadcast(struct team *team, void *dest, const void *source, size_t bytes, int root,
                      bool writes_root)
{
    if (team->members.size > 1)
        broadcast_from(team, team->me == root ? (char *)source : dest, bytes, root);
    if (team->me == root && writes_root && dest != source && bytes)
        memmove(dest, source, bytes);
}
