/* Collectives among the members of one channel. Each starts with a round, whatever its size, so
 * that members who disagree about the call find out. */
#ifndef COLL_NODE_H
#define COLL_NODE_H

#include "coll/coll.h"

bool shmemi_fits_one_round(const struct channel *channel, size_t bytes);

/* With first_only, the other members' dest may be left in any state. An exact sum that fits one
 * round needs at most RADIX members, since each level of the round would round it again. */
void shmemi_node_reduce(const struct call *call, struct channel *channel,
                        const struct reduction *reduction, bool first_only);

/* The first member's exclusive result is left unwritten. An exact sum needs at most RADIX members.
 */
void shmemi_node_scan(const struct call *call, struct channel *channel,
                      const struct reduction *reduction, bool inclusive);

/* The root's data is read, and the others' written. */
void shmemi_node_broadcast(const struct call *call, struct channel *channel, void *data,
                           size_t bytes, int root);

#endif
