/* A team's way to its other nodes, within one collective call. */
#ifndef TEAM_NETWORK_H
#define TEAM_NETWORK_H

#include "exchange/p2p.h"
#include "team/begin.h"

struct network {
    struct team *team;
    int my_node, nodes;
    bool is_leader;
    int root_node, root; /* a rank that leads its node in place of the first, or -1 for none */
};

/* Collective over the node's members. A member that disagrees about the call would not be noticed
 * by one that waits for a message, so this has them compare signatures, unless they already have.
 * It is the only way to a network, and so to messages. */
struct network shmemi_join_network(struct team *team);
/* The same, with this rank as the leader of its node. */
struct network shmemi_join_network_from(struct team *team, int root);

static inline void start_messages(struct messages *messages, const struct network *network,
                                  int flow)
{
    messages->log = &network->team->log;
    messages->flow = flow;
    messages->count = messages->finished = 0;
}

static inline int leader_pe(const struct network *network, int node)
{
    const struct team *team = network->team;
    return pe_at(&team->members,
                 node == network->root_node ? network->root : rank_on(&team->placement, node, 0));
}

/* Made on first use. */
const struct merge_plan *shmemi_team_merge_plan(struct team *team, enum row_kind kind);

/* Before the network starts: lets the progress thread tell other nodes about this PE's calls. */
void shmemi_answer_team_questions(void);

#endif
