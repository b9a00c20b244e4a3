/* Butterfly scan: the hypercube prefix sum, with radix 8.
 *
 * For a scan on one node, or within each subtree of a node. At each level a member exposes the
 * total of its group, and puts the groups before its own in front of its prefix. That is the tree
 * of the prefix. Every level rounds, so an exact sum can have at most 8 members.
 *
 * Cost for n members: for each factor of 8 in n, one round and up to 14 vectors read. */
#include "coll/node.h"

/* Returns how many elements it has done. */
static size_t scan_piece(struct exposure *exposure, const struct reduction *rest,
                         struct member_range range, bool inclusive)
{
    const int me = exposure->me - range.first, size = range.end - range.first;
    struct offer total = {.data = rest->source, .changes_soon = rest->source == rest->dest};
    size_t count = rest->count;
    char *prefix = NULL;
    /* Members of a short range go through the node's remaining rounds with nothing to expose. */
    for (int shift = 0; shift == 0 || exposure->size > 1 << shift; shift += RADIX_BITS) {
        const bool is_idle = shift > 0 && size <= 1 << shift;
        total.bytes = is_idle ? 0 : count * rest->size;
        shmemi_expose_and_sync(exposure, &total);
        if (count * rest->size > stage_bytes(exposure))
            count = stage_bytes(exposure) / rest->size;
        if (is_idle)
            continue;

        const struct engine *engine = folding_engine(exposure);
        struct level level = level_of(me, size, shift);
        const void *groups[RADIX];
        for (int group = 0; group < level.groups; group++)
            groups[group] =
                exposed_data(exposure, range.first + partner_in(&level, me, size, group));
        if (size > RADIX << shift) {
            char *stage = shmemi_next_stage(exposure);
            fold_sources(engine, rest, stage, groups, level.groups, count);
            total.data = stage;
        }
        if (prefix)
            groups[level.my_group] = prefix;
        const bool has_own_term = prefix || (inclusive && shift == 0);
        if (level.my_group > 0 || (has_own_term && !prefix)) {
            prefix = folding_buffer_for(exposure, rest->dest, count * rest->size);
            fold_sources(engine, rest, prefix, groups, level.my_group + has_own_term, count);
        }
    }
    if (prefix)
        deliver(exposure->space, rest->dest, prefix, count * rest->size);
    return count;
}

void shmemi_scan_by_butterfly(struct exposure *exposure, const struct reduction *reduction,
                              struct member_range range, bool inclusive)
{
    for (size_t done = 0; done < reduction->count;) {
        struct reduction rest = part_of(reduction, done, SIZE_MAX);
        done += scan_piece(exposure, &rest, range, inclusive);
    }
}
