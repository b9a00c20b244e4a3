/* Joining the members' blocks, in team order, on all of them. */
#include <stdlib.h>
#include <string.h>

#include "base/copy.h"
#include "base/message.h"
#include "coll/share.h"
#include "team/link.h"

/* Block r is bytes [starts[r], starts[r + 1]) of data, or without starts, has block_bytes. */
struct blocks {
    char *data;
    const size_t *starts;
    size_t block_bytes;
};

static size_t start_of(const struct blocks *blocks, int rank)
{
    return blocks->starts ? blocks->starts[rank] : (size_t)rank * blocks->block_bytes;
}

static size_t bytes_of(const struct blocks *blocks, int first, int end)
{
    return start_of(blocks, end) - start_of(blocks, first);
}

static void collect_on_node(struct team *team, const struct blocks *blocks, const char *source)
{
    struct call call = host_call(team);
    struct sharing sharing = start_sharing(team->by_node.channel, &call);
    size_t longest = 0, mine = bytes_of(blocks, team->me, team->me + 1), done = 0;
    for (int rank = 0; rank < team->members.size; rank++)
        longest = max_size(longest, bytes_of(blocks, rank, rank + 1));
    do {
        size_t readable = done < mine ? shmemi_share(&sharing, source + done, mine - done, true)
                                      : shmemi_share(&sharing, NULL, 0, true);
        for (int rank = 0; rank < team->members.size; rank++) {
            size_t bytes = bytes_of(blocks, rank, rank + 1);
            if (rank != team->me && done < bytes)
                memcpy(blocks->data + start_of(blocks, rank) + done, shmemi_shared(&sharing, rank),
                       min_size(readable, bytes - done));
        }
        done += min_size(readable, longest - done);
    } while (done < longest);
    finish_sharing(&sharing);
}

/* Moves count blocks from first on, which wrap round after the last. */
static void transfer_blocks(struct batch *batch, const struct blocks *blocks, int first, int count,
                            int peer, bool sends)
{
    int size = batch->team->members.size, end = min_int(first + count, size);
    int ranges[2][2] = {{first, end}, {0, first + count - end}};
    for (int i = 0; i < 2 && ranges[i][0] < ranges[i][1]; i++) {
        size_t bytes = bytes_of(blocks, ranges[i][0], ranges[i][1]);
        char *data = bytes ? blocks->data + start_of(blocks, ranges[i][0]) : NULL;
        if (sends)
            shmemi_link_send(batch, peer, data, bytes);
        else
            shmemi_link_receive(batch, peer, data, bytes);
    }
}

/* Each round doubles the run of blocks, starting at its own, that a member holds. */
static void collect_across_nodes(struct team *team, const struct blocks *blocks)
{
    const int size = team->members.size, me = team->me;
    struct batch batch;
    batch_start(&batch, team, 0);
    meet_on_node(team);
    for (int held = 1; held < size; held *= 2) {
        int count = min_int(held, size - held), from = (me + held) % size;
        transfer_blocks(&batch, blocks, from, count, from, false);
        transfer_blocks(&batch, blocks, me, count, (me - held + size) % size, true);
        shmemi_link_wait(&batch);
    }
}

static void collect_blocks(struct team *team, const struct blocks *blocks, const char *source)
{
    size_t mine = bytes_of(blocks, team->me, team->me + 1);
    if (mine) {
        /* Nothing writes a member's own block again, so there its source is safe. */
        char *home = blocks->data + start_of(blocks, team->me);
        if (home != source)
            copy_bytes(home, source, mine);
        if (overlap(source, mine, blocks->data, bytes_of(blocks, 0, team->members.size)))
            source = home;
    }
    if (spans_nodes(team))
        collect_across_nodes(team, blocks);
    else if (team->members.size > 1)
        collect_on_node(team, blocks, source);
}

void shmemi_collect(struct team *team, void *dest, const void *source, size_t bytes,
                    bool sizes_are_equal)
{
    if (sizes_are_equal) {
        collect_blocks(team, &(struct blocks){dest, NULL, bytes}, source);
        return;
    }
    size_t *starts = shmemi_allocate((size_t)team->members.size + 1, sizeof *starts);
    collect_blocks(team, &(struct blocks){(char *)(starts + 1), NULL, sizeof bytes},
                   (const char *)&bytes);
    for (int rank = 0; rank < team->members.size; rank++)
        starts[rank + 1] += starts[rank];
    if (!dest && starts[team->members.size])
        shmemi_fail("dest is NULL: pass room for %zu bytes", starts[team->members.size]);
    collect_blocks(team, &(struct blocks){dest, starts, 0}, source);
    free(starts);
}
