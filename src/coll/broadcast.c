/* Broadcast: down a tree of nodes, then within each. */
#include <string.h>

#include "coll/node.h"
#include "coll/run.h"
#include "job/job.h"

/* A short message wants a shallow tree. A long one wants no PE to send it more than twice. */
#define SHORT_BYTES (8 * KIB)
enum { SHORT_RADIX = 4, LONG_RADIX = 2 };

/* The member of the channel that is this PE, or -1. */
static int member_with(const struct channel *channel, int pe)
{
    for (int member = 0; channel && member < channel->size; member++)
        if (channel->members[member].pe == pe)
            return member;
    return -1;
}

static int group_of(const struct team *team, int pe)
{
    int group = 0;
    while (shmemi_job.pes[pe_at(&team->members, leader_of(&team->by_node, group))].node !=
           shmemi_job.pes[pe].node)
        group++;
    return group;
}

/* The root stands in for the leader of its node. */
static void broadcast_among_nodes(const struct call *call, char *data, size_t bytes, int root)
{
    struct team *team = call->team;
    const struct grouping *nodes = &team->by_node;
    int root_group = group_of(team, pe_at(&team->members, root));
    shmemi_pace_senders(team);
    if (nodes->mine == root_group ? team->me != root : !is_leader(nodes))
        return;
    struct schedule schedule;
    shmemi_schedule_broadcast(&schedule, nodes->mine, nodes->count, root_group,
                              bytes <= SHORT_BYTES ? SHORT_RADIX : LONG_RADIX);
    shmemi_run(call, &schedule, (struct participants){nodes, root_group, root},
               &(struct reduction){.dest = data, .source = data, .count = bytes, .size = 1});
}

void shmemi_broadcast(struct team *team, void *dest, const void *source, size_t bytes, int root,
                      bool writes_root)
{
    struct call call = host_call(team);
    struct channel *channel = team->by_node.channel;
    void *data = team->me == root ? (void *)source : dest;
    if (spans_nodes(team))
        broadcast_among_nodes(&call, data, bytes, root);
    if (channel) {
        int member = spans_nodes(team) ? member_with(channel, pe_at(&team->members, root)) : root;
        shmemi_node_broadcast(&call, channel, data, bytes, member < 0 ? 0 : member);
    }
    if (team->me == root && writes_root && dest != source && bytes)
        memmove(dest, source, bytes);
}
