/* Hierarchical alltoall: a leader bundles all the blocks that go from its node to another, the
 * leaders exchange the bundles, and each scatters what has arrived on its node.
 *
 * For short blocks.
 *
 * Cost with m members on each node: a pass moves up to 256 KiB from each, in 1 / m^2 of the
 * messages of a flat exchange. The leader copies all its node's data three times, and holds two
 * passes' worth. */
#include <stdlib.h>

#include "coll/alltoall_algorithms.h"
#include "coll/node.h"

/* One pass moves the same width of every block. A bundle is ordered by sender, then by receiver. */
struct pass {
    const struct placement *placement;
    enum algorithm between_nodes;
    size_t width;
    int members; /* on this node */
    /* The leader's. They are made for the first pass, which is the widest. */
    struct peer_block *bundles;
    char *outgoing, *incoming;
};

/* Bruck's algorithm wants bundles of one length, so for it they are padded. */
static void lay_out_bundles(struct pass *pass, const struct network *network)
{
    const size_t most = (size_t)pass->placement->shape.most_members;
    size_t total = 0;
    if (!pass->bundles)
        pass->bundles = shmemi_allocate((size_t)network->nodes, sizeof *pass->bundles);
    for (int node = 0; node < network->nodes; node++) {
        size_t blocks = pass->between_nodes == BRUCK
                            ? most * most
                            : (size_t)pass->members * (size_t)members_on(pass->placement, node);
        pass->bundles[node] =
            (struct peer_block){leader_pe(network, node), total, blocks * pass->width};
        total += blocks * pass->width;
    }
    if (!pass->outgoing)
        pass->outgoing = shmemi_allocate(2, total);
    pass->incoming = pass->outgoing + total;
}

static void fill_bundles(const struct pass *pass, const struct exposure *exposure)
{
    const struct placement *placement = pass->placement;
    for (int sender = 0; sender < pass->members; sender++) {
        const char *blocks = exposed_data(exposure, sender);
        for (int node = 0; node < placement->shape.nodes; node++) {
            const size_t receivers = (size_t)members_on(placement, node);
            char *to = (node == placement->my_node ? pass->incoming : pass->outgoing) +
                       pass->bundles[node].start + (size_t)sender * receivers * pass->width;
            for (size_t i = 0; i < receivers; i++)
                copy_bytes(to + i * pass->width,
                           blocks + (size_t)rank_on(placement, node, (int)i) * pass->width,
                           pass->width);
        }
    }
}

/* Leaves a row for each member in outgoing, with a block from each rank. */
static void empty_bundles(const struct pass *pass)
{
    const struct placement *placement = pass->placement;
    const size_t width = pass->width, members = (size_t)pass->members;
    for (int node = 0; node < placement->shape.nodes; node++)
        for (int sender = 0; sender < members_on(placement, node); sender++)
            copy_strided(pass->outgoing + (size_t)rank_on(placement, node, sender) * width,
                         (ptrdiff_t)((size_t)placement->shape.size * width),
                         pass->incoming + pass->bundles[node].start +
                             (size_t)sender * members * width,
                         (ptrdiff_t)width, width, members);
}

static void exchange_bundles(struct pass *pass, const struct exposure *exposure,
                             const struct network *network)
{
    lay_out_bundles(pass, network);
    fill_bundles(pass, exposure);
    if (pass->between_nodes == BRUCK)
        shmemi_alltoall_by_bruck(network, pass->incoming, pass->outgoing, pass->bundles[0].bytes);
    else
        shmemi_alltoall_pairwise(network, pass->incoming, pass->outgoing, pass->bundles,
                                 network->nodes, network->my_node);
    empty_bundles(pass);
}

/* The row has this member's block for each rank, and gets each rank's block for this member. */
static void transpose_row(struct team *team, struct exposure *exposure, struct pass *pass,
                          char *row)
{
    const size_t bytes = (size_t)team->members.size * pass->width,
                 mine = (size_t)exposure->me * bytes;
    shmemi_expose_and_sync(exposure, &(struct offer){.data = row, .bytes = bytes});
    struct network network = shmemi_join_network(team);
    if (network.is_leader) {
        exchange_bundles(pass, exposure, &network);
        memcpy(row, pass->outgoing, bytes);
    }
    /* The others read copies of outgoing, since it is not symmetric. So it is free on return. */
    shmemi_distribute_on_node(exposure,
                              &(struct distribution){.source = pass->outgoing,
                                                     .bytes = (size_t)pass->members * bytes,
                                                     .dest = row,
                                                     .first_wanted = mine,
                                                     .end_wanted = mine + bytes});
}

void shmemi_alltoall_hierarchically(struct team *team, enum algorithm between_nodes, char *dest,
                                    const char *source, size_t block)
{
    const struct shape *shape = &team->placement.shape;
    const size_t size = (size_t)shape->size;
    /* Padding makes every node as large as the largest. */
    const size_t padded_size =
        between_nodes == BRUCK ? (size_t)shape->nodes * (size_t)shape->most_members : size;
    const size_t widest = min_size(block, max_size(HOST_STAGE_BYTES / padded_size, 1));
    struct exposure exposure = exposure_begin(team->channel, host_space());
    char *row = shmemi_scratch(SCRATCH_PARTIALS, size * widest);
    struct pass pass = {
        .placement = &team->placement, .between_nodes = between_nodes, .members = exposure.size};
    for (size_t done = 0; done < block; done += widest) {
        const size_t width = pass.width = min_size(widest, block - done);
        copy_strided(row, (ptrdiff_t)width, source + done, (ptrdiff_t)block, width, size);
        transpose_row(team, &exposure, &pass, row);
        copy_strided(dest + done, (ptrdiff_t)block, row, (ptrdiff_t)width, width, size);
    }
    exposure_end(&exposure);
    free(pass.outgoing);
    free(pass.bundles);
}
