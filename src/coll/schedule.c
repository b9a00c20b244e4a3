#include "coll/schedule.h"

static const struct slice whole = {0, 0};

static void add(struct schedule *schedule, struct step step)
{
    schedule->steps[schedule->length++] = step;
}

static void send(struct schedule *schedule, int peer, enum buffer buffer, struct slice slice)
{
    add(schedule, (struct step){STEP_SEND, buffer, .peer = peer, .slice = slice});
}

static void receive(struct schedule *schedule, int peer, enum buffer buffer, struct slice slice)
{
    add(schedule, (struct step){STEP_RECEIVE, buffer, .peer = peer, .slice = slice});
}

static void wait(struct schedule *schedule)
{
    add(schedule, (struct step){.action = STEP_WAIT});
}

static void fold(struct schedule *schedule, enum buffer into, enum buffer left, enum buffer right,
                 struct slice slice)
{
    add(schedule, (struct step){STEP_FOLD, into, left, right, .slice = slice});
}

/* Joins a full left subtree of half participants with a right one of right <= half. Each on the
 * right serves at most two on the left, and those pass the result on by doubling. */
static void join_subtrees(struct schedule *schedule, int me, int first, int half, int right,
                          enum buffer value)
{
    int position = me - first, served = min_int(2 * right, half);
    if (position >= half) {
        receive(schedule, me - half, INCOMING, whole);
        for (int left = position - half; left < served; left += right)
            send(schedule, first + left, value, whole);
        fold(schedule, RESULT, INCOMING, value, whole);
        return;
    }
    if (position < served) {
        receive(schedule, first + half + position % right, INCOMING, whole);
        if (position < right)
            send(schedule, me + half, value, whole);
        fold(schedule, RESULT, value, INCOMING, whole);
    }
    if (served == half)
        return;
    for (; served < half; served *= 2) {
        if (position < served && position + served < half) {
            send(schedule, me + served, RESULT, whole);
        } else if (position >= served && position < 2 * served) {
            receive(schedule, me - served, RESULT, whole);
            wait(schedule);
        }
    }
    wait(schedule);
}

void shmemi_schedule_doubling(struct schedule *schedule, int me, int n)
{
    enum buffer value = SOURCE;
    schedule->length = 0;
    for (int half = 1; half < n; half *= 2) {
        int first = me & -(2 * half), right = min_int(half, n - first - half);
        if (right > 0) {
            join_subtrees(schedule, me, first, half, right, value);
            value = RESULT;
        }
    }
}

/* The binary digits of n cut the participants into blocks, largest first, and the tree is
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
        receive(schedule, peer, INCOMING, slice_of(me, depth));
        send(schedule, peer, value, slice_of(peer, depth));
        fold(schedule, RESULT, me < peer ? value : INCOMING, me < peer ? INCOMING : value,
             slice_of(me, depth));
    }
}

static void add_smaller_block(struct schedule *schedule, int me, struct block block,
                              struct block smaller)
{
    int position = me - block.first, depth = meeting_depth(block, smaller);
    if (position < 1 << depth) {
        receive(schedule, smaller.first + position % (1 << smaller.depth), INCOMING,
                slice_of(me, depth));
        wait(schedule);
    }
    for (; depth < block.depth; depth++) {
        int peer = me ^ 1 << depth;
        if (position < 1 << depth) {
            send(schedule, peer, INCOMING, slice_of(peer, depth + 1));
        } else if (position < 2 << depth) {
            receive(schedule, peer, INCOMING, slice_of(me, depth + 1));
            wait(schedule);
        }
    }
    fold(schedule, RESULT, RESULT, INCOMING, slice_of(me, block.depth));
}

static void trade_with_larger_block(struct schedule *schedule, int me, struct block block,
                                    struct block larger)
{
    int depth = meeting_depth(larger, block), size = 1 << block.depth;
    for (int peer = me - block.first; peer < 1 << depth; peer += size)
        send(schedule, larger.first + peer, size == 1 ? SOURCE : RESULT, slice_of(peer, depth));
    wait(schedule);
    for (int peer = me - block.first; peer < 1 << depth; peer += size)
        receive(schedule, larger.first + peer, RESULT, slice_of(peer, depth));
    wait(schedule);
}

static void gather_results(struct schedule *schedule, int me, struct block block,
                           struct block smaller)
{
    int position = me - block.first;
    for (int depth = block.depth; depth > 0; depth--) {
        if (smaller.depth >= 0 && depth == meeting_depth(block, smaller) && position < 1 << depth)
            send(schedule, smaller.first + position % (1 << smaller.depth), RESULT,
                 slice_of(me, depth));
        int peer = me ^ 1 << (depth - 1);
        receive(schedule, peer, RESULT, slice_of(peer, depth));
        send(schedule, peer, RESULT, slice_of(me, depth));
        wait(schedule);
    }
}

void shmemi_schedule_halving(struct schedule *schedule, int me, int n)
{
    int depth = top_bit((uint64_t)(me ^ n));
    struct block block = {me >> depth << depth, depth}, smaller = {0, -1};
    int end = block.first + (1 << depth);
    if (end < n)
        smaller = (struct block){end, top_bit((uint64_t)(n - end))};

    schedule->length = 0;
    scatter_sums(schedule, me, block);
    if (smaller.depth >= 0)
        add_smaller_block(schedule, me, block, smaller);
    if (block.first > 0) {
        struct block larger = {block.first & (block.first - 1),
                               __builtin_ctz((unsigned)block.first)};
        trade_with_larger_block(schedule, me, block, larger);
    }
    gather_results(schedule, me, block, smaller);
}

/* The tree of a prefix is its largest whole subtree plus the tree of the rest, so a prefix grows
 * leftwards by ever larger subtrees. A subtree's total is needed only if somebody follows it. */
void shmemi_schedule_scan(struct schedule *schedule, int me, int n, bool inclusive)
{
    enum buffer total = SOURCE, prefix = inclusive ? SOURCE : NO_BUFFER;
    schedule->length = 0;
    for (int half = 1; half < n; half *= 2) {
        int peer = me ^ half;
        bool is_right = me & half, needs_total = (me | (2 * half - 1)) + 1 < n;
        if (peer >= n)
            continue;
        if (is_right || needs_total)
            receive(schedule, peer, INCOMING, whole);
        if (!is_right || needs_total)
            send(schedule, peer, total, whole);
        if (needs_total) {
            fold(schedule, TOTAL, is_right ? INCOMING : total, is_right ? total : INCOMING, whole);
            total = TOTAL;
        }
        if (is_right) {
            fold(schedule, RESULT, INCOMING, prefix, whole);
            prefix = RESULT;
        } else if (!needs_total) {
            wait(schedule);
        }
    }
    if (prefix == SOURCE)
        fold(schedule, RESULT, SOURCE, NO_BUFFER, whole);
}

void shmemi_schedule_broadcast(struct schedule *schedule, int me, int n, int root, int radix)
{
    int position = (me - root + n) % n;
    schedule->length = 0;
    if (position > 0) {
        receive(schedule, ((position - 1) / radix + root) % n, RESULT, whole);
        wait(schedule);
    }
    for (int child = position * radix + 1; child < min_int((position + 1) * radix + 1, n); child++)
        send(schedule, (child + root) % n, RESULT, whole);
    wait(schedule);
}
