/* Hierarchical scan by subtrees.
 *
 * For a scan across nodes with several members on a node. The tree of a prefix is a few subtrees,
 * added from the right: ranks 0 to 6 are (0 1 2 3) + ((4 5) + 6). So members first scan within the
 * subtrees of their node. The leaders merge those subtrees' sums by recursive doubling, and
 * keep each one that some member of theirs follows. The members then put those in front.
 *
 * Cost: an allreduce by subtrees, a butterfly scan, and for each member up to log2 n more folds. */
#include "coll/merge.h"
#include "coll/scan_algorithms.h"

static bool includes(struct member_range range, int member)
{
    return member >= range.first && member < range.end;
}

static struct member_range my_subtree(const struct merge_plan *plan, int me)
{
    int row = 0;
    while (!includes(plan->row_members[row], me))
        row++;
    return plan->row_members[row];
}

/* The leader exposes as many whole prefixes at a time as are sure to be readable. */
static void add_prefixes(const struct merge_plan *plan, struct exposure *exposure,
                         const struct reduction *piece, const char *prefixes, bool has_result)
{
    const size_t bytes = bytes_of(piece);
    const int at_once = (int)(HOST_STAGE_BYTES / bytes);
    for (int first = 0; first < plan->prefixes; first += at_once) {
        const int count = min_int(at_once, plan->prefixes - first);
        struct offer offer = {.bytes = 0};
        if (exposure->me == 0)
            offer = (struct offer){.data = prefixes + (size_t)first * bytes,
                                   .bytes = (size_t)count * bytes};
        shmemi_expose_and_sync(exposure, &offer);
        for (int i = 0; i < count; i++) {
            if (!includes(plan->prefix_members[first + i], exposure->me))
                continue;
            const void *sources[] = {exposed_data(exposure, 0) + (size_t)i * bytes, piece->dest};
            fold_sources(exposure->space.engine, piece, piece->dest, sources, 1 + has_result,
                         piece->count);
            has_result = true;
        }
    }
}

static void scan_piece(const struct call *call, struct choice choice, const struct merge_plan *plan,
                       struct exposure *exposure, const struct reduction *piece, bool inclusive)
{
    const struct member_range subtree = my_subtree(plan, exposure->me);
    char *rows = shmemi_form_rows(plan, choice.on_node, exposure, piece), *prefixes = NULL;
    shmemi_scan_by_butterfly(exposure, piece, subtree, inclusive);
    struct network network = shmemi_join_network(call->team);
    if (network.is_leader) {
        struct schedule schedule;
        schedule_allreduce(&schedule, RECURSIVE_DOUBLING, &network);
        prefixes = shmemi_scratch(SCRATCH_PREFIXES, (size_t)plan->prefixes * bytes_of(piece));
        shmemi_merge_rows(&network, &schedule, plan, piece, rows,
                          (struct merge_outputs){.prefixes = prefixes});
    }
    add_prefixes(plan, exposure, piece, prefixes, inclusive || exposure->me > subtree.first);
}

void shmemi_scan_by_subtrees(const struct call *call, struct choice choice,
                             const struct reduction *reduction, bool inclusive)
{
    const struct merge_plan *plan = shmemi_team_merge_plan(call->team, SUBTREE_ROWS);
    const size_t count =
        min_size(shmemi_merge_piece_count(plan, RECURSIVE_DOUBLING, reduction->size),
                 HOST_STAGE_BYTES / reduction->size);
    struct exposure exposure = exposure_begin(call->team->channel, call->space);
    for (size_t done = 0; done < reduction->count; done += count) {
        struct reduction piece = part_of(reduction, done, count);
        scan_piece(call, choice, plan, &exposure, &piece, inclusive);
    }
    exposure_end(&exposure);
}
