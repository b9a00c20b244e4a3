/* Every member sends a block to every member. */
#include <stdlib.h>

#include "base/copy.h"
#include "base/message.h"
#include "coll/share.h"
#include "team/link.h"

/* Smaller blocks are worth forwarding, which takes a logarithmic number of messages. */
enum { FORWARDED_BYTES = 256 };

static size_t span_of(const struct transposition *t, ptrdiff_t stride, int members)
{
    return (t->count * (size_t)members - 1) * (size_t)stride + t->size;
}

/* A pass moves some elements of each block. It packs them before anything is written, so it works
 * in place. Returns how many it has moved. */
static size_t pass_on_node(struct sharing *sharing, const struct transposition *t, size_t done,
                           ptrdiff_t lent_stride, bool lends)
{
    const size_t members = (size_t)sharing->channel->size, me = (size_t)sharing->channel->me;
    const ptrdiff_t size = (ptrdiff_t)t->size;
    size_t count = min_size(t->count - done, HOST_STAGE_BYTES / t->size / members), readable;
    if (lends) {
        readable =
            shmemi_share(sharing, t->source, span_of(t, t->source_stride, (int)members), true);
    } else {
        char *stage = shmemi_stage(sharing);
        for (size_t rank = 0; rank < members; rank++)
            copy_strided(stage + rank * count * t->size, size,
                         t->source + (ptrdiff_t)(rank * t->count + done) * t->source_stride,
                         t->source_stride, t->size, count);
        readable = shmemi_share(sharing, stage, members * count * t->size, false);
    }
    if (readable == SIZE_MAX)
        count = t->count - done;
    for (size_t turn = 0; turn < members; turn++) {
        size_t rank = (me + turn) % members;
        bool is_lent = notices_of(last_post(sharing->channel, (int)rank)) & IS_LENT;
        ptrdiff_t stride = is_lent ? lent_stride : size;
        size_t first = is_lent ? me * t->count + done : me * count;
        copy_strided(t->dest + (ptrdiff_t)(rank * t->count + done) * t->dest_stride, t->dest_stride,
                     shmemi_shared(sharing, (int)rank) + (ptrdiff_t)first * stride, stride, t->size,
                     count);
    }
    return count;
}

/* lent_stride is the source stride that all members were called with. */
static void alltoall_on_node(struct team *team, const struct transposition *t,
                             ptrdiff_t lent_stride, bool may_lend)
{
    struct call call = host_call(team);
    struct sharing sharing = start_sharing(team->by_node.channel, &call);
    size_t span = span_of(t, t->source_stride, team->members.size);
    bool lends = may_lend && span > MAILBOX_BYTES && shmemi_can_lend(&sharing, t->source, span);
    for (size_t done = 0; done < t->count;)
        done += pass_on_node(&sharing, t, done, lent_stride, lends);
    finish_sharing(&sharing);
}

static void send_directly(struct team *team, char *dest, const char *source, size_t block)
{
    const int size = team->members.size, me = team->me;
    struct batch batch;
    batch_start(&batch, team, 0);
    memcpy(dest + (size_t)me * block, source + (size_t)me * block, block);
    for (int turn = 1; turn < size; turn++) {
        int to = (me + turn) % size, from = (me - turn + size) % size;
        shmemi_link_receive(&batch, from, dest + (size_t)from * block, block);
        shmemi_link_send(&batch, to, source + (size_t)to * block, block);
        if (batch.count == BATCH_CAPACITY || turn == size - 1)
            shmemi_link_wait(&batch);
    }
}

/* Bruck's method: a block that must go d ranks onward makes one hop for each bit of d. */
static void send_by_forwarding(struct team *team, char *dest, const char *source, size_t block)
{
    const size_t size = (size_t)team->members.size, me = (size_t)team->me;
    char *by_distance = shmemi_allocate(2 * size, block);
    char *outgoing = by_distance + size * block, *incoming = outgoing + size / 2 * block;
    struct batch batch;
    batch_start(&batch, team, 0);
    for (size_t distance = 0; distance < size; distance++)
        memcpy(by_distance + distance * block, source + (me + distance) % size * block, block);
    for (size_t hop = 1; hop < size; hop *= 2) {
        size_t bytes = 0;
        for (size_t distance = hop; distance < size;
             distance = (distance + 1) | hop, bytes += block)
            memcpy(outgoing + bytes, by_distance + distance * block, block);
        shmemi_link_receive(&batch, (int)((me + size - hop) % size), incoming, bytes);
        shmemi_link_send(&batch, (int)((me + hop) % size), outgoing, bytes);
        shmemi_link_wait(&batch);
        bytes = 0;
        for (size_t distance = hop; distance < size;
             distance = (distance + 1) | hop, bytes += block)
            memcpy(by_distance + distance * block, incoming + bytes, block);
    }
    for (size_t distance = 0; distance < size; distance++)
        memcpy(dest + (me + size - distance) % size * block, by_distance + distance * block, block);
    free(by_distance);
}

/* The source is contiguous, and apart from dest. */
static void alltoall_across_nodes(struct team *team, const struct transposition *t)
{
    size_t members = (size_t)team->members.size, block = t->count * t->size;
    char *packed = t->dest_stride == (ptrdiff_t)t->size ? NULL : shmemi_allocate(members, block);
    meet_on_node(team);
    if (block <= FORWARDED_BYTES && members > 4)
        send_by_forwarding(team, packed ? packed : t->dest, t->source, block);
    else
        send_directly(team, packed ? packed : t->dest, t->source, block);
    if (packed)
        copy_strided(t->dest, t->dest_stride, packed, (ptrdiff_t)t->size, t->size,
                     members * t->count);
    free(packed);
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
    if (spans_nodes(team))
        alltoall_across_nodes(team, &t);
    else if (members > 1)
        alltoall_on_node(team, &t, transposition->source_stride, !overlaps);
    else
        copy_strided(t.dest, t.dest_stride, t.source, t.source_stride, t.size, t.count);
    free(copy);
}
