/* Reduce-scatter and allgather, also called two-shot: each member folds one slice of everybody's
 * vector, and then fetches the others' slices.
 *
 * For long vectors on one node. A fold sees every member's values, so it suits exact sums. Nobody
 * else reads the slice that a member folds, so it works in place.
 *
 * Cost: two rounds for each piece. A member reads under two vectors, once the vector has a slice
 * for each. */
#include "coll/node.h"
#include "coll/thresholds.h"

/* The first count elements of a vector, in one slice for each member. The last may be empty. */
struct cut {
    size_t count, slice;
};

static struct cut cut_for(const struct exposure *exposure, const struct reduction *rest, int rows,
                          size_t readable_bytes)
{
    const size_t size = rest->size, members = (size_t)exposure->size;
    size_t longest = stage_bytes(exposure) / size / (size_t)rows;
    size_t least =
        max_size(LEAST_SLICE_BYTES * RADIX / max_size(members, RADIX), LEAST_CROWDED_SLICE_BYTES);
    size_t count = min_size(rest->count, min_size(readable_bytes / size, longest * members));
    size_t slice = max_size((count + members - 1) / members, least / size);
    return (struct cut){count, min_size(round_up(slice, max_size(CACHE_LINE / size, 1)), longest)};
}

static size_t slice_begin(struct cut cut, int member)
{
    return min_size((size_t)member * cut.slice, cut.count);
}

static size_t slice_count(struct cut cut, int member)
{
    return slice_begin(cut, member + 1) - slice_begin(cut, member);
}

/* Returns how the members cut what has become readable. */
static struct cut expose_source(struct exposure *exposure, const struct reduction *rest, int rows)
{
    /* If this member has to stage its source, this will be the cut. */
    struct cut staged = cut_for(exposure, rest, rows, stage_bytes(exposure));
    size_t readable = shmemi_expose_and_sync(
        exposure,
        &(struct offer){.data = rest->source,
                        .bytes = bytes_of(rest),
                        .is_read_in_slices = true,
                        .private_begin = slice_begin(staged, exposure->me) * rest->size,
                        .private_end = slice_begin(staged, exposure->me + 1) * rest->size});
    return cut_for(exposure, rest, rows, readable);
}

/* Exposes this member's slice of each row, one after the other. */
static void reduce_scatter(struct exposure *exposure, const struct reduction *rest,
                           struct node_sums sums, struct cut cut)
{
    const size_t offset = slice_begin(cut, exposure->me) * rest->size;
    const size_t count = slice_count(cut, exposure->me), bytes = count * rest->size;
    char *result = rest->dest + offset;
    if (count && (sums.rows > 1 || !shmemi_can_zero_copy(exposure, result, bytes)))
        result = shmemi_next_stage(exposure);
    for (int row = 0; row < sums.rows && count; row++)
        fold_exposed(exposure, rest, members_of_row(exposure, sums, row), offset, count,
                     result + (size_t)row * bytes);
    shmemi_expose_and_sync(exposure,
                           &(struct offer){.data = result, .bytes = (size_t)sums.rows * bytes});
}

void shmemi_reduce_by_slices(struct exposure *exposure, const struct reduction *reduction,
                             struct node_sums sums)
{
    const bool is_reader = !sums.is_for_leader || exposure->me == 0;
    for (size_t done = 0; done < reduction->count;) {
        struct reduction rest = part_of(reduction, done, SIZE_MAX);
        struct cut cut = expose_source(exposure, &rest, sums.rows);
        reduce_scatter(exposure, &rest, sums, cut);
        for (size_t row = 0; row < (size_t)sums.rows && is_reader; row++)
            shmemi_gather_slices(exposure, rest.dest + row * bytes_of(reduction),
                                 cut.count * rest.size, cut.slice * rest.size, row);
        done += cut.count;
    }
}
