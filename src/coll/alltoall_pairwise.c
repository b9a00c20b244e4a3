/* Pairwise exchange: in turn d, each PE sends to the one d further on, and receives from the one d
 * back. Several turns are in flight at once.
 *
 * For long blocks, or few PEs. Cost for n PEs: n - 1 messages each, and every byte travels once. */
#include "coll/alltoall_algorithms.h"
#include "job/job.h"

static bool is_remote(const struct peer_block *peer)
{
    return shmemi_job.pes[peer->pe].local_rank < 0;
}

void shmemi_alltoall_pairwise(const struct network *network, char *dest, const char *source,
                              const struct peer_block *peers, int count, int me)
{
    struct messages messages;
    start_messages(&messages, network, 0);
    for (int turn = 1; turn < count; turn++) {
        const struct peer_block *to = &peers[(me + turn) % count];
        const struct peer_block *from = &peers[(me - turn + count) % count];
        if (messages.count + 2 > MOST_MESSAGES)
            shmemi_p2p_wait(&messages);
        if (is_remote(from))
            shmemi_p2p_receive(&messages, from->pe, dest + from->start, from->bytes);
        if (is_remote(to))
            shmemi_p2p_send(&messages, to->pe, source + to->start, to->bytes);
    }
    shmemi_p2p_wait(&messages);
}
