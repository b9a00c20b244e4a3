#include "coll/exact.h"

#include "arith/sizes.h"
#include "coll/node.h"
#include "coll/scratch.h"
#include "memory/gpu.h"
#include "team/link.h"

/* Up to this, sending every limb of the format is quicker than agreeing on fewer. */
#define FULL_WINDOW_BYTES (2 * KIB)
/* Trading raw slices takes a connection to every member, and slices worth a message. */
enum { MOST_TRADERS = 64 };
#define LEAST_TRADED_BYTES KIB

struct window shmemi_common_window(const struct call *call, enum elem_type type, const void *values,
                                   size_t count)
{
    struct window window = count ? call->engine->window_of(type, values, count) : empty_window();
    int64_t bounds[] = {-window.low, window.high};
    shmemi_agree_on_max(call->team, bounds, 2);
    return (struct window){(int32_t)-bounds[0], (int32_t)bounds[1]};
}

struct wide_piece shmemi_wide_piece(const struct call *call, struct window window, size_t count)
{
    bool is_on_device = call->device != NO_DEVICE && !spans_nodes(call->team);
    char *words =
        is_on_device ? loaded_gpu()->scratch(SCRATCH_BYTES) : shmemi_scratch(SCRATCH_PARTIALS);
    count = min_size(count, SCRATCH_BYTES / sizeof(int64_t) / wide_words(window));
    return (struct wide_piece){
        (int64_t *)words,
        count,
        is_on_device ? *call : host_call(call->team),
        {words, words, count * wide_words(window), sizeof(int64_t), TYPE_INT64, OP_SUM, false}};
}

enum extent_of_sum { OVER_ALL, UP_TO_ME, BEFORE_ME };

static void sum_widened(const struct call *call, const struct reduction *reduction,
                        enum extent_of_sum extent)
{
    struct window window = full_window(reduction->type);
    if (reduction->count > FULL_WINDOW_BYTES / sizeof(int64_t) / wide_words(window))
        window = shmemi_common_window(call, reduction->type, reduction->source, reduction->count);
    for (size_t done = 0; done < reduction->count;) {
        struct wide_piece wide = shmemi_wide_piece(call, window, reduction->count - done);
        struct reduction part = part_of(reduction, done, wide.count);
        call->engine->widen(part.type, window, wide.words, part.source, part.count);
        if (extent == OVER_ALL)
            shmemi_allreduce(&wide.call, &wide.sum);
        else
            shmemi_scan(&wide.call, &wide.sum, extent == UP_TO_ME);
        call->engine->narrow(part.type, window, part.dest, wide.words, part.count);
        done += part.count;
    }
}

/* Where each member's slice of a piece starts, in elements. */
static size_t share_start(const struct reduction *piece, int rank, int members)
{
    return piece->count * (size_t)rank / (size_t)members;
}

/* Sends each other member its slice and gathers this one's from all; or, on the way back, sends
 * this one's to all and gathers theirs. */
static void trade(struct team *team, const struct reduction *piece, char *gathered, bool is_return)
{
    const int members = team->members.size, me = team->me;
    const size_t size = piece->size, mine = share_start(piece, me, members) * size;
    const size_t my_bytes = share_start(piece, me + 1, members) * size - mine;
    struct batch batch;
    batch_start(&batch, team, 0);
    for (int turn = 1; turn < members; turn++) {
        int to = (me + turn) % members, from = (me - turn + members) % members;
        int other = is_return ? from : to;
        size_t start = share_start(piece, other, members) * size;
        size_t bytes = share_start(piece, other + 1, members) * size - start;
        if (is_return) {
            shmemi_link_receive(&batch, from, piece->dest + start, bytes);
            shmemi_link_send(&batch, to, piece->dest + mine, my_bytes);
        } else {
            shmemi_link_receive(&batch, from, gathered + (size_t)from * my_bytes, my_bytes);
            shmemi_link_send(&batch, to, piece->source + start, bytes);
        }
        if (batch.count == BATCH_CAPACITY || turn == members - 1)
            shmemi_link_wait(&batch);
    }
}

static void sum_traded_piece(const struct call *call, const struct reduction *piece)
{
    const int members = call->team->members.size, me = call->team->me;
    size_t first = share_start(piece, me, members);
    struct reduction mine = part_of(piece, first, share_start(piece, me + 1, members) - first);
    char *gathered = shmemi_scratch(SCRATCH_INCOMING);
    const void *sources[MOST_TRADERS];
    for (int rank = 0; rank < members; rank++)
        sources[rank] = rank == me ? mine.source : gathered + (size_t)rank * mine.count * mine.size;
    trade(call->team, piece, gathered, false);
    if (mine.count)
        call->engine->fold(mine.type, mine.op, mine.dest, sources, (size_t)members, mine.count);
    trade(call->team, piece, gathered, true);
}

static void sum_traded(const struct call *call, const struct reduction *reduction)
{
    /* Half, since the gathered slices may each be one element longer than their share. */
    const size_t piece_count = SCRATCH_BYTES / 2 / reduction->size;
    meet_on_node(call->team);
    for (size_t done = 0; done < reduction->count; done += piece_count) {
        struct reduction piece = part_of(reduction, done, piece_count), on_host = piece;
        if (call->device != NO_DEVICE) {
            on_host.source = on_host.dest = shmemi_scratch(SCRATCH_FROM_DEVICE);
            call->engine->copy(on_host.dest, piece.source, piece.count * piece.size);
        }
        sum_traded_piece(call, &on_host);
        if (call->device != NO_DEVICE)
            call->engine->copy(piece.dest, on_host.dest, piece.count * piece.size);
    }
}

void shmemi_exact_allreduce(const struct call *call, const struct reduction *reduction)
{
    struct team *team = call->team;
    size_t bytes = reduction->count * reduction->size, members = (size_t)team->members.size;
    if (bytes == 0)
        shmemi_barrier(team);
    else if (!spans_nodes(team) &&
             (members <= RADIX || !shmemi_fits_one_round(team->by_node.channel, bytes)))
        shmemi_node_reduce(call, team->by_node.channel, reduction, false);
    else if (members <= MOST_TRADERS && bytes >= max_size(members, RADIX) * LEAST_TRADED_BYTES)
        sum_traded(call, reduction);
    else
        sum_widened(call, reduction, OVER_ALL);
}

void shmemi_exact_scan(const struct call *call, const struct reduction *reduction, bool inclusive)
{
    sum_widened(call, reduction, inclusive ? UP_TO_ME : BEFORE_ME);
}
