#include "coll/node.h"

#include <string.h>

#include "coll/share.h"

/* A slice is worth a reader's visit, and stays in its owner's cache until the others fetch it. */
#define LEAST_SLICE_BYTES (2 * KIB)
#define LONGEST_SLICE_BYTES (256 * KIB)

/* This member's own source is closer at hand than any copy of it. */
static void fold_shared(const struct sharing *sharing, const struct reduction *reduction,
                        size_t first, size_t count, void *dest)
{
    struct channel *channel = sharing->channel;
    for (int member = 0; member < channel->size; member++)
        channel->sources[member] =
            (member == channel->me ? reduction->source : shmemi_shared(sharing, member)) +
            first * reduction->size;
    sharing->call->engine->fold(reduction->type, reduction->op, dest, channel->sources,
                                (size_t)channel->size, count);
}

/* The first elements of a vector, in one slice for each member. The last slices may be empty. */
struct cut {
    size_t count, slice;
};

static struct cut cut_for(const struct sharing *sharing, const struct reduction *rest,
                          size_t readable_bytes)
{
    const size_t size = rest->size, members = (size_t)sharing->channel->size;
    size_t longest =
        (sharing->route == ROUTE_DEVICE ? DEVICE_STAGE_BYTES : LONGEST_SLICE_BYTES) / size;
    size_t count = min_size(rest->count, min_size(readable_bytes / size, longest * members));
    size_t slice = max_size((count + members - 1) / members, LEAST_SLICE_BYTES / size);
    return (struct cut){count, min_size(round_up(slice, max_size(CACHE_LINE / size, 1)), longest)};
}

static size_t slice_begin(struct cut cut, int member)
{
    return min_size((size_t)member * cut.slice, cut.count);
}

/* Returns what to share. A host member that must stage its source leaves out its own slice. */
static const char *offer_source(const struct sharing *sharing, const struct reduction *rest)
{
    if (sharing->call->device != NO_DEVICE ||
        shmemi_can_lend(sharing, rest->source, rest->count * rest->size))
        return rest->source;
    struct cut cut = cut_for(sharing, rest, HOST_STAGE_BYTES);
    size_t begin = slice_begin(cut, sharing->channel->me) * rest->size;
    size_t end = slice_begin(cut, sharing->channel->me + 1) * rest->size;
    char *stage = shmemi_stage(sharing);
    memcpy(stage, rest->source, begin);
    memcpy(stage + end, rest->source + end, cut.count * rest->size - end);
    return stage;
}

/* Each member folds one slice, and then fetches the others'. Nobody else reads the slice that a
 * member folds, so this works in place. Returns how many elements it has done. */
static size_t reduce_slices(struct sharing *sharing, const struct reduction *rest, bool needs_all)
{
    const int me = sharing->channel->me, members = sharing->channel->size;
    const size_t size = rest->size;
    size_t readable = shmemi_share(sharing, offer_source(sharing, rest), rest->count * size, true);
    struct cut cut = cut_for(sharing, rest, readable);

    size_t first = slice_begin(cut, me), bytes = (slice_begin(cut, me + 1) - first) * size;
    char *home = rest->dest + first * size, *result = home;
    if (bytes) {
        if (!shmemi_can_lend(sharing, home, bytes))
            result = shmemi_stage(sharing);
        fold_shared(sharing, rest, first, bytes / size, result);
    }
    shmemi_share(sharing, result, bytes, true);
    /* Starting at different owners spreads the reads. */
    for (int turn = result == home; turn < members && needs_all; turn++) {
        int owner = (me + turn) % members;
        size_t begin = slice_begin(cut, owner), end = slice_begin(cut, owner + 1);
        if (begin < end)
            sharing->call->engine->copy(rest->dest + begin * size,
                                        turn ? shmemi_shared(sharing, owner) : result,
                                        (end - begin) * size);
    }
    return cut.count;
}

/* Up to this, reading the whole of other members' vectors is quicker than a second round. */
#define WHOLE_VECTOR_BYTES (32 * KIB)

static bool is_short(const struct channel *channel, size_t bytes)
{
    return bytes * (size_t)(min_int(channel->size, RADIX) - 1) <= WHOLE_VECTOR_BYTES;
}

bool shmemi_fits_one_round(const struct channel *channel, size_t bytes)
{
    return bytes <= MAILBOX_BYTES && is_short(channel, bytes);
}

OUT_OF_LINE static void reduce_by_sharing(const struct call *call, struct channel *channel,
                                          const struct reduction *reduction, bool first_only,
                                          enum route route)
{
    struct sharing sharing = {channel, call, route, 0};
    bool needs_all = !first_only || channel->me == 0;
    size_t bytes = reduction->count * reduction->size;
    if (channel->size <= RADIX && is_short(channel, bytes)) {
        shmemi_share(&sharing, reduction->source, bytes, reduction->source != reduction->dest);
        if (needs_all && bytes)
            fold_shared(&sharing, reduction, 0, reduction->count, reduction->dest);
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
    if (shmemi_fits_one_round(channel, bytes)) {
        struct small_fold fold = {reduction->dest, reduction->type, reduction->op,
                                  reduction->count};
        unsigned notices =
            LIKELY(call->device == NO_DEVICE)
                ? shmemi_channel_fold(channel, reduction->source, bytes, &fold)
                : shmemi_channel_round(channel, shmemi_memory_notices(call), NULL, 0);
        if (LIKELY(!(notices & HAS_DEVICE)))
            return;
        route = route_for(notices);
    }
    reduce_by_sharing(call, channel, reduction, first_only, route);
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
