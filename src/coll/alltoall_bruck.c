/* Bruck's alltoall: a block that must go d nodes onward makes one hop for each bit of d.
 *
 * For short blocks among many leaders.
 *
 * Cost for n nodes: log2 n messages each, rounded up, of up to n / 2 blocks. */
#include <stdlib.h>
#include <string.h>

#include "coll/alltoall_algorithms.h"

void shmemi_alltoall_by_bruck(const struct network *network, char *dest, const char *source,
                              size_t block)
{
    const size_t nodes = (size_t)network->nodes, me = (size_t)network->my_node;
    char *by_distance = shmemi_allocate(2 * nodes, block);
    char *outgoing = by_distance + nodes * block, *incoming = outgoing + nodes / 2 * block;
    struct messages messages;
    start_messages(&messages, network, 0);
    for (size_t distance = 1; distance < nodes; distance++)
        memcpy(by_distance + distance * block, source + (me + distance) % nodes * block, block);
    for (size_t hop = 1; hop < nodes; hop *= 2) {
        size_t bytes = 0;
        for (size_t distance = hop; distance < nodes;
             distance = (distance + 1) | hop, bytes += block)
            memcpy(outgoing + bytes, by_distance + distance * block, block);
        shmemi_p2p_receive(&messages, leader_pe(network, (int)((me + nodes - hop) % nodes)),
                           incoming, bytes);
        shmemi_p2p_send(&messages, leader_pe(network, (int)((me + hop) % nodes)), outgoing, bytes);
        shmemi_p2p_wait(&messages);
        bytes = 0;
        for (size_t distance = hop; distance < nodes;
             distance = (distance + 1) | hop, bytes += block)
            memcpy(by_distance + distance * block, incoming + bytes, block);
    }
    for (size_t distance = 1; distance < nodes; distance++)
        memcpy(dest + (me + nodes - distance) % nodes * block, by_distance + distance * block,
               block);
    free(by_distance);
}
