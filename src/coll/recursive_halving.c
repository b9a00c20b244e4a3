/* Recursive halving and doubling, or Rabenseifner's allreduce: a reduce-scatter in which partners
 * at distances 1, 2, 4... each keep half of what they hold, then an allgather that retraces it.
 * Other numbers than powers of two go by binary blocks, which keeps to the tree.
 *
 * For long vectors between leaders.
 *
 * Cost for n leaders, with L = log2 n rounded up: 2 L rounds, and each sends under 2 vectors.
 * Unless n is a power of two, up to 4 L rounds and 2.25 vectors. */
#include "coll/schedule.h"

/* The binary digits of n cut the leaders into blocks, largest first, and the tree is
 * block + (next block + ...). Each block halves the vector among its members; then sums pass from
 * block to larger block, results pass back, and each block gathers them. */
struct block {
    int first, depth; /* it has 2^depth members; depth is -1 if there is no such block */
};

/* A member deals with at most 2^this members of the next larger block. */
enum { FAN_OUT_DEPTH = 3 };

/* What a member holds after halving at distances 1, 2, 4... up to this depth. */
static struct slice slice_of(int member, int depth)
{
    struct slice slice = {(uint32_t)depth, 0};
    for (int bit = 0; bit < depth; bit++)
        slice.index = slice.index << 1 | (member >> bit & 1);
    return slice;
}

static int meeting_depth(struct block larger, struct block smaller)
{
    return min_int(larger.depth, smaller.depth + FAN_OUT_DEPTH);
}

static void scatter_sums(struct schedule *schedule, int me, struct block block)
{
    for (int depth = 1; depth <= block.depth; depth++) {
        int peer = me ^ 1 << (depth - 1);
        enum buffer value = depth == 1 ? SOURCE : RESULT;
        schedule->level = depth - 1;
        plan_receive(schedule, peer, INCOMING, slice_of(me, depth));
        plan_send(schedule, peer, value, slice_of(peer, depth));
        plan_fold(schedule, RESULT, me < peer ? value : INCOMING, me < peer ? INCOMING : value,
                  slice_of(me, depth));
    }
}

static void add_smaller_block(struct schedule *schedule, int me, struct block block,
                              struct block smaller)
{
    int position = me - block.first, depth = meeting_depth(block, smaller);
    schedule->level = block.depth;
    if (position < 1 << depth) {
        plan_receive(schedule, smaller.first + position % (1 << smaller.depth), INCOMING,
                     slice_of(me, depth));
        plan_wait(schedule);
    }
    for (; depth < block.depth; depth++) {
        int peer = me ^ 1 << depth;
        if (position < 1 << depth) {
            plan_send(schedule, peer, INCOMING, slice_of(peer, depth + 1));
        } else if (position < 2 << depth) {
            plan_receive(schedule, peer, INCOMING, slice_of(me, depth + 1));
            plan_wait(schedule);
        }
    }
    plan_fold(schedule, RESULT, RESULT, INCOMING, slice_of(me, block.depth));
}

static void exchange_with_larger_block(struct schedule *schedule, int me, struct block block,
                                       struct block larger)
{
    int depth = meeting_depth(larger, block), size = 1 << block.depth;
    for (int peer = me - block.first; peer < 1 << depth; peer += size)
        plan_send(schedule, larger.first + peer, size == 1 ? SOURCE : RESULT,
                  slice_of(peer, depth));
    plan_wait(schedule);
    for (int peer = me - block.first; peer < 1 << depth; peer += size)
        plan_receive(schedule, larger.first + peer, RESULT, slice_of(peer, depth));
    plan_wait(schedule);
}

static void gather_results(struct schedule *schedule, int me, struct block block,
                           struct block smaller)
{
    int position = me - block.first;
    for (int depth = block.depth; depth > 0; depth--) {
        if (smaller.depth >= 0 && depth == meeting_depth(block, smaller) && position < 1 << depth)
            plan_send(schedule, smaller.first + position % (1 << smaller.depth), RESULT,
                      slice_of(me, depth));
        int peer = me ^ 1 << (depth - 1);
        plan_receive(schedule, peer, RESULT, slice_of(peer, depth));
        plan_send(schedule, peer, RESULT, slice_of(me, depth));
        plan_wait(schedule);
    }
}

void shmemi_schedule_halving(struct schedule *schedule, int me, int n)
{
    int depth = top_bit((uint64_t)(me ^ n));
    struct block block = {me >> depth << depth, depth}, smaller = {0, -1};
    int end = block.first + (1 << depth);
    if (end < n)
        smaller = (struct block){end, top_bit((uint64_t)(n - end))};

    schedule->length = schedule->level = 0;
    scatter_sums(schedule, me, block);
    if (smaller.depth >= 0)
        add_smaller_block(schedule, me, block, smaller);
    if (block.first > 0) {
        struct block larger = {block.first & (block.first - 1),
                               __builtin_ctz((unsigned)block.first)};
        exchange_with_larger_block(schedule, me, block, larger);
    }
    gather_results(schedule, me, block, smaller);
}
