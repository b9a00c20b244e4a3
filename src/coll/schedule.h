/* What each of n participants sends, receives and folds, as pure functions of its number and n.
 * All evaluate the tree over the participants' values, so one set serves every mode. */
#ifndef COLL_SCHEDULE_H
#define COLL_SCHEDULE_H

#include "base/common.h"

/* Each has the vector's length. SOURCE is never written, but may be RESULT. */
enum buffer { SOURCE, RESULT, INCOMING, TOTAL, BUFFER_COUNT, NO_BUFFER = BUFFER_COUNT };

/* Sends and receives only start. A wait or a fold first completes all that were started. */
enum action { STEP_SEND, STEP_RECEIVE, STEP_WAIT, STEP_FOLD };

/* Part number index of 2^depth nearly equal parts of the vector. */
struct slice {
    uint32_t depth, index;
};

struct step {
    uint8_t action;
    uint8_t buffer;      /* what is sent, received into or folded into */
    uint8_t left, right; /* what is folded; right may be NO_BUFFER */
    int32_t peer;
    struct slice slice;
};

/* Enough for 2^19 participants. */
enum { MOST_STEPS = 160 };

struct schedule {
    int length;
    struct step steps[MOST_STEPS];
};

static inline size_t slice_start(struct slice slice, size_t count)
{
    return count * slice.index >> slice.depth;
}

static inline size_t slice_length(struct slice slice, size_t count)
{
    return slice_start((struct slice){slice.depth, slice.index + 1}, count) -
           slice_start(slice, count);
}

/* Reductions to all, for n >= 2. Doubling takes fewest rounds; halving sends fewest bytes. */
void shmemi_schedule_doubling(struct schedule *schedule, int me, int n);
void shmemi_schedule_halving(struct schedule *schedule, int me, int n);

/* The first participant's exclusive result is left unwritten. */
void shmemi_schedule_scan(struct schedule *schedule, int me, int n, bool inclusive);

/* RESULT goes from the root to all, down a tree in which each has up to radix <= 8 children. */
void shmemi_schedule_broadcast(struct schedule *schedule, int me, int n, int root, int radix);

#endif
