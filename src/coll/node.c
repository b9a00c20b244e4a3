#include "coll/node.h"

#include "coll/share.h"

/* Up to this, reading every member's whole vector is quicker than a second round. */
#define WHOLE_VECTOR_BYTES (16 * KIB)
/* A slice is worth a reader's visit, and stays in its owner's cache until the others fetch it. */
#define LEAST_SLICE_BYTES (2 * KIB)
#define LONGEST_SLICE_BYTES (256 * KIB)

/* own is this member's data, which is closer at hand than any copy of it. */
static void fold_shared(const struct sharing *sharing, const struct reduction *reduction,
                        const char *own, size_t first, size_t count, void *dest)
{
    struct channel *channel = sharing->channel;
    for (int member = 0; member < channel->size; member++)
        channel->sources[member] = (member == channel->me ? own : shmemi_shared(sharing, member)) +
                                   first * reduction->size;
    sharing->call->engine->fold(reduction->type, reduction->op, dest, channel->sources,
                                (size_t)channel->size, count);
}

/* Every member folds everything. For two members that moves no more than slices would. */
static void reduce_whole(struct sharing *sharing, const struct reduction *reduction, bool needs_it)
{
    for (size_t done = 0, count; done < reduction->count; done += count) {
        struct reduction rest = part_of(reduction, done, SIZE_MAX);
        size_t readable =
            shmemi_share(sharing, rest.source, rest.count * rest.size, rest.source != rest.dest);
        count = readable == SIZE_MAX ? rest.count : min_size(rest.count, readable / rest.size);
        if (needs_it)
            fold_shared(sharing, reduction, rest.source, 0, count, rest.dest);
    }
}

/* Each member folds one slice, and then fetches the others'. Nobody else reads the slice that a
 * member folds, so this works in place. Returns how many elements it has done. */
static size_t reduce_slices(struct sharing *sharing, const struct reduction *rest, bool needs_all)
{
    const struct channel *channel = sharing->channel;
    const size_t size = rest->size, members = (size_t)channel->size;
    size_t readable = shmemi_share(sharing, rest->source, rest->count * size, true);
    size_t longest = sharing->route == ROUTE_DEVICE ? DEVICE_STAGE_BYTES : LONGEST_SLICE_BYTES;
    size_t count = min_size(rest->count, min_size(readable / size, longest / size * members));
    size_t slice = max_size((count + members - 1) / members, LEAST_SLICE_BYTES / size);
    slice = min_size(round_up(slice, max_size(CACHE_LINE / size, 1)), longest / size);

    size_t first = min_size((size_t)channel->me * slice, count);
    size_t bytes = min_size(slice, count - first) * size;
    char *home = rest->dest + first * size, *result = home;
    if (bytes) {
        if (!shmemi_can_lend(sharing, home, bytes))
            result = shmemi_stage(sharing);
        fold_shared(sharing, rest, rest->source, first, bytes / size, result);
    }
    shmemi_share(sharing, result, bytes, true);
    if (!needs_all)
        return count;
    if (result != home)
        sharing->call->engine->copy(home, result, bytes);
    /* Starting at different owners spreads the reads. */
    for (size_t turn = 1; turn < members; turn++) {
        size_t owner = ((size_t)channel->me + turn) % members, start = owner * slice;
        if (start < count)
            sharing->call->engine->copy(rest->dest + start * size,
                                        shmemi_shared(sharing, (int)owner),
                                        min_size(slice, count - start) * size);
    }
    return count;
}

OUT_OF_LINE static void reduce_by_sharing(struct sharing sharing, const struct reduction *reduction,
                                          bool first_only)
{
    const struct channel *channel = sharing.channel;
    bool needs_all = !first_only || channel->me == 0;
    size_t foreign_bytes = reduction->count * reduction->size * (size_t)(channel->size - 1);
    if (channel->size == 2 || (channel->size <= RADIX && foreign_bytes <= WHOLE_VECTOR_BYTES)) {
        reduce_whole(&sharing, reduction, needs_all);
    } else {
        for (size_t done = 0; done < reduction->count;) {
            struct reduction rest = part_of(reduction, done, SIZE_MAX);
            done += reduce_slices(&sharing, &rest, needs_all);
        }
    }
    finish_sharing(&sharing);
}

void shmemi_node_reduce(const struct call *call, struct channel *channel,
                        const struct reduction *reduction, bool first_only)
{
    enum route route = ROUTE_UNKNOWN;
    size_t bytes = reduction->count * reduction->size;
    if (bytes <= MAILBOX_BYTES) {
        struct small_fold fold = {reduction->dest, reduction->type, reduction->op,
                                  reduction->count};
        unsigned notices =
            LIKELY(call->device == NO_DEVICE)
                ? shmemi_channel_fold(channel, HAS_HOST, reduction->source, bytes, &fold)
                : shmemi_channel_round(channel, shmemi_memory_notices(call), NULL, 0);
        if (LIKELY(!(notices & HAS_DEVICE)))
            return;
        route = route_for(notices);
    }
    reduce_by_sharing((struct sharing){channel, call, route, 0}, reduction, first_only);
}

/* As in a round's butterfly, each level puts whole groups in front of the prefix so far. Returns
 * how many elements it has done. */
static size_t scan_piece(struct sharing *sharing, const struct reduction *rest, bool inclusive)
{
    const struct engine *engine = sharing->call->engine;
    const int me = sharing->channel->me, size = sharing->channel->size;
    const void *total = rest->source, *prefix = inclusive ? rest->source : NULL;
    size_t count = rest->count;
    for (int shift = 0; size > 1 << shift; shift += RADIX_BITS) {
        struct level level = level_of(me, size, shift);
        const void *groups[RADIX];
        shmemi_share(sharing, total, count * rest->size, rest->source != rest->dest);
        count = min_size(count, stage_bytes(sharing) / rest->size);
        for (int group = 0; group < level.groups; group++)
            groups[group] = shmemi_shared(sharing, spokesman(&level, me, size, group));
        if (size > RADIX << shift) {
            void *stage = shmemi_stage(sharing);
            engine->fold(rest->type, rest->op, stage, groups, (size_t)level.groups, count);
            total = stage;
        }
        if (level.my_group > 0) {
            groups[level.my_group] = prefix;
            engine->fold(rest->type, rest->op, rest->dest, groups,
                         (size_t)level.my_group + (prefix != NULL), count);
            prefix = rest->dest;
        }
    }
    if (me == 0 && inclusive)
        engine->fold(rest->type, rest->op, rest->dest, &prefix, 1, count);
    return count;
}

void shmemi_node_scan(const struct call *call, struct channel *channel,
                      const struct reduction *reduction, bool inclusive)
{
    struct sharing sharing = start_sharing(channel, call);
    for (size_t done = 0; done < reduction->count;) {
        struct reduction rest = part_of(reduction, done, SIZE_MAX);
        done += scan_piece(&sharing, &rest, inclusive);
    }
    finish_sharing(&sharing);
}

void shmemi_node_broadcast(const struct call *call, struct channel *channel, void *data,
                           size_t bytes, int root)
{
    struct sharing sharing = start_sharing(channel, call);
    bool is_root = channel->me == root;
    char *next = data;
    for (;;) {
        size_t length = min_size(bytes, shmemi_share(&sharing, next, is_root ? bytes : 0, true));
        if (!is_root && length)
            call->engine->copy(next, shmemi_shared(&sharing, root), length);
        if (length == bytes)
            break;
        next += length;
        bytes -= length;
    }
    finish_sharing(&sharing);
}
