/* Where every alltoall starts. It copies buffers whose strides or overlap an algorithm cannot take.
 * The flat alltoall is direct within each node, and pairwise between PEs of different nodes. */
#include <stdlib.h>

#include "base/copy.h"
#include "coll/alltoall_algorithms.h"
#include "coll/tuning.h"

static void alltoall_flat(struct team *team, const struct transposition *t)
{
    const size_t block = t->count * t->size, mine = (size_t)team->me * block;
    if (team->channel)
        shmemi_alltoall_on_node(team, t, t->source_stride, true);
    else
        memcpy(t->dest + mine, t->source + mine, block);

    struct network network = shmemi_join_network(team);
    struct peer_block *peers = shmemi_allocate((size_t)team->members.size, sizeof *peers);
    for (int rank = 0; rank < team->members.size; rank++)
        peers[rank] = (struct peer_block){pe_at(&team->members, rank), (size_t)rank * block, block};
    shmemi_alltoall_pairwise(&network, t->dest, t->source, peers, team->members.size, team->me);
    free(peers);
}

/* The source is contiguous, and apart from dest. */
static void alltoall_across_nodes(struct team *team, struct choice choice,
                                  const struct transposition *t)
{
    const size_t members = (size_t)team->members.size, block = t->count * t->size;
    const bool is_strided = t->dest_stride != (ptrdiff_t)t->size;
    struct transposition packed = *t;
    packed.dest = is_strided ? shmemi_allocate(members, block) : t->dest;
    packed.dest_stride = (ptrdiff_t)t->size;
    if (choice.structure == FLAT)
        alltoall_flat(team, &packed);
    else
        shmemi_alltoall_hierarchically(team, choice.between_nodes, packed.dest, t->source, block);
    if (is_strided) {
        copy_strided(t->dest, t->dest_stride, packed.dest, packed.dest_stride, t->size,
                     members * t->count);
        free(packed.dest);
    }
}

void shmemi_alltoall(struct team *team, const struct transposition *transposition)
{
    struct transposition t = *transposition;
    const int members = team->members.size;
    if (t.count == 0) {
        shmemi_barrier(team);
        return;
    }
    bool overlaps = overlap(t.dest, span_of(&t, t.dest_stride, members), t.source,
                            span_of(&t, t.source_stride, members));
    bool is_in_place = t.dest == t.source && t.dest_stride == t.source_stride;
    bool needs_copy = spans_nodes(team) ? overlaps || t.source_stride != (ptrdiff_t)t.size
                                        : overlaps && !is_in_place;
    char *copy = NULL;
    if (needs_copy) {
        copy = shmemi_allocate(t.count * (size_t)members, t.size);
        copy_strided(copy, (ptrdiff_t)t.size, t.source, t.source_stride, t.size,
                     t.count * (size_t)members);
        t.source = copy;
        t.source_stride = (ptrdiff_t)t.size;
    }
    if (members == 1) {
        copy_strided(t.dest, t.dest_stride, t.source, t.source_stride, t.size, t.count);
    } else {
        struct choice choice =
            choose_for(team, (struct request){.pattern = ALLTOALL, .bytes = t.count * t.size});
        if (spans_nodes(team))
            alltoall_across_nodes(team, choice, &t);
        else
            shmemi_alltoall_on_node(team, &t, transposition->source_stride, !overlaps);
    }
    free(copy);
}
