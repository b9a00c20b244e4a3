/* Barrier: a round on the node. Across nodes, the leaders then run recursive doubling with empty
 * messages, and a second round releases their members. */
#include "coll/run.h"
#include "coll/tuning.h"
#include "exchange/round.h"

OUT_OF_LINE static void meet_across_nodes(struct team *team, enum algorithm between_nodes)
{
    /* The call's earlier rounds, if it had any, do not show that the members have got this far. */
    if (team->channel)
        shmemi_channel_sync(team->channel);
    struct network network = shmemi_join_network(team);
    if (network.is_leader) {
        struct schedule schedule;
        struct reduction nothing = reduction_on(team, NULL, NULL, 0, TYPE_UINT8, OP_OR);
        schedule_allreduce(&schedule, between_nodes, &network);
        shmemi_run(&network, &schedule, &nothing);
    }
}

void shmemi_barrier(struct team *team)
{
    if (team->members.size == 1)
        return;
    struct choice choice = choose_for(team, (struct request){.pattern = BARRIER});
    if (UNLIKELY(choice.structure == HIERARCHICAL))
        meet_across_nodes(team, choice.between_nodes);
    if (team->channel)
        shmemi_channel_sync(team->channel);
}

void shmemi_pace_senders(struct team *team)
{
    if (team->log.history.calls % CALLS_AHEAD == 0)
        shmemi_barrier(team);
}
