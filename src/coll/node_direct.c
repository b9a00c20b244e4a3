/* Direct reduction, also called one-shot: whoever needs a sum reads all its terms.
 *
 * For vectors of middling length among few members, and for a leader that needs several short rows.
 * A fold sees every member's values, so it suits exact sums.
 *
 * Cost for n members: one round for each piece. A reader reads n - 1 vectors. */
#include "coll/node.h"

static void fold_row(const struct exposure *exposure, const struct reduction *piece,
                     struct member_range members, char *dest)
{
    char *result = folding_buffer_for(exposure, dest, bytes_of(piece));
    if (members.end - members.first == 1) /* the leaders will fold it */
        result = (char *)exposed_data(exposure, members.first);
    else
        fold_exposed(exposure, piece, members, 0, piece->count, result);
    deliver(exposure->space, dest, result, bytes_of(piece));
}

void shmemi_reduce_directly(struct exposure *exposure, const struct reduction *reduction,
                            struct node_sums sums)
{
    const bool is_reader = !sums.is_for_leader || exposure->me == 0;
    const bool overwrites = !sums.is_for_leader && reduction->dest == reduction->source;
    for (size_t done = 0; done < reduction->count;) {
        struct reduction rest = part_of(reduction, done, SIZE_MAX);
        size_t readable =
            shmemi_expose_and_sync(exposure, &(struct offer){.data = rest.source,
                                                             .bytes = bytes_of(&rest),
                                                             .changes_soon = overwrites});
        struct reduction piece = part_of(&rest, 0, readable / rest.size);
        for (int row = 0; row < sums.rows && is_reader; row++)
            fold_row(exposure, &piece, members_of_row(exposure, sums, row),
                     piece.dest + (size_t)row * bytes_of(reduction));
        done += piece.count;
    }
}
