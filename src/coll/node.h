/* The algorithms for the members of one node. Each starts with a round, whatever its size, so that
 * members who disagree about the call find out. Each takes vectors of any length, in pieces. */
#ifndef COLL_NODE_H
#define COLL_NODE_H

#include "coll/algorithm.h"
#include "exchange/exposure.h"

/* Which sums a reduction on the node forms, and for whom. Row r is the sum of members ranges[r],
 * and goes to dest + r * bytes_of(reduction). */
struct node_sums {
    int rows;
    const struct member_range *ranges; /* NULL for one row of all members */
    bool is_for_leader;                /* the others' dest is then left in any state */
};

static inline struct member_range members_of_row(const struct exposure *exposure,
                                                 struct node_sums sums, int row)
{
    return sums.ranges ? sums.ranges[row] : (struct member_range){0, exposure->size};
}

/* The butterfly forms one row only. */
void shmemi_reduce_by_butterfly(struct exposure *exposure, const struct reduction *reduction,
                                struct node_sums sums);
void shmemi_reduce_directly(struct exposure *exposure, const struct reduction *reduction,
                            struct node_sums sums);
void shmemi_reduce_by_slices(struct exposure *exposure, const struct reduction *reduction,
                             struct node_sums sums);

static inline void reduce_on_node(enum algorithm algorithm, struct exposure *exposure,
                                  const struct reduction *reduction, struct node_sums sums)
{
    if (UNLIKELY(exposure->size == 1))
        deliver(exposure->space, reduction->dest, reduction->source, bytes_of(reduction));
    else if (LIKELY(algorithm == BUTTERFLY))
        shmemi_reduce_by_butterfly(exposure, reduction, sums);
    else if (algorithm == DIRECT)
        shmemi_reduce_directly(exposure, reduction, sums);
    else
        shmemi_reduce_by_slices(exposure, reduction, sums);
}

/* Folds count elements, from this byte on, of what these members have exposed. */
static inline void fold_exposed(const struct exposure *exposure, const struct reduction *reduction,
                                struct member_range members, size_t offset, size_t count,
                                char *dest)
{
    const void **sources = exposure->channel->sources;
    for (int member = members.first; member < members.end; member++)
        sources[member] = shmemi_exposed_data(exposure, member) + offset;
    fold_sources(folding_engine(exposure), reduction, dest, sources + members.first,
                 members.end - members.first, count);
}

/* Each member scans within its own range. The first's exclusive result is left unwritten. */
void shmemi_scan_by_butterfly(struct exposure *exposure, const struct reduction *reduction,
                              struct member_range range, bool inclusive);

/* Of the root's bytes, each other member copies those that it wants to its dest. */
struct NAMED_FIELDS distribution {
    int root;
    const char *source;
    size_t bytes;
    char *dest;
    size_t first_wanted, end_wanted;
};
void shmemi_distribute_on_node(struct exposure *exposure, const struct distribution *distribution);

/* The root's data is read, and the others' written. */
static inline void broadcast_on_node(struct exposure *exposure, char *data, size_t bytes, int root)
{
    shmemi_distribute_on_node(
        exposure,
        &(struct distribution){
            .root = root, .source = data, .bytes = bytes, .dest = data, .end_wanted = bytes});
}

#endif
