/* What each of n nodes' leaders sends, receives and folds, as pure functions of its number and n.
 * All evaluate the tree over the leaders' values, so one set serves every mode. Tests run them on
 * symbols; coll/run.h and coll/merge.h run them on data. */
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

#define WHOLE_VECTOR ((struct slice){0, 0})

struct step {
    uint8_t action;
    uint8_t buffer;      /* what is sent, received into or folded into */
    uint8_t left, right; /* what is folded; right may be NO_BUFFER */
    /* In a reduction, a fold joins two groups of 2^level leaders, and INCOMING is the other's sum.
     */
    uint8_t level;
    int32_t peer;
    struct slice slice;
};

/* Enough for 2^19 leaders. */
enum { MOST_STEPS = 160 };

struct schedule {
    int length;
    int level; /* of the steps being planned */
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

static inline bool is_transfer(const struct step *step)
{
    return step->action == STEP_SEND || step->action == STEP_RECEIVE;
}

static inline void plan_step(struct schedule *schedule, struct step step)
{
    step.level = (uint8_t)schedule->level;
    schedule->steps[schedule->length++] = step;
}

static inline void plan_send(struct schedule *schedule, int peer, enum buffer buffer,
                             struct slice slice)
{
    plan_step(schedule, (struct step){STEP_SEND, buffer, .peer = peer, .slice = slice});
}

static inline void plan_receive(struct schedule *schedule, int peer, enum buffer buffer,
                                struct slice slice)
{
    plan_step(schedule, (struct step){STEP_RECEIVE, buffer, .peer = peer, .slice = slice});
}

static inline void plan_wait(struct schedule *schedule)
{
    plan_step(schedule, (struct step){.action = STEP_WAIT});
}

static inline void plan_fold(struct schedule *schedule, enum buffer into, enum buffer left,
                             enum buffer right, struct slice slice)
{
    plan_step(schedule, (struct step){STEP_FOLD, into, left, right, .slice = slice});
}

/* Reductions to all, for n >= 2. Doubling takes fewest rounds; halving sends fewest bytes. */
void shmemi_schedule_doubling(struct schedule *schedule, int me, int n);
void shmemi_schedule_halving(struct schedule *schedule, int me, int n);

/* The first leader's exclusive result is left unwritten. */
void shmemi_schedule_scan(struct schedule *schedule, int me, int n, bool inclusive);

/* RESULT goes from the root to all, down a tree in which each has up to radix <= 8 children. */
void shmemi_schedule_broadcast(struct schedule *schedule, int me, int n, int root, int radix);

#endif
