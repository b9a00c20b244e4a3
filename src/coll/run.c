#include "coll/run.h"

#include "coll/scratch.h"
#include "team/link.h"

enum { LANES = 2 };
#define PIECE_BYTES (SCRATCH_BYTES / LANES)

struct run {
    const struct call *call;
    const struct schedule *schedule;
    struct participants participants;
    const struct reduction *reduction;
    size_t piece_count, pieces;
};

/* Works through every LANES-th piece. */
struct lane {
    size_t piece, count;
    int next_step;
    char *buffers[BUFFER_COUNT];
    struct batch batch;
};

static char *lane_scratch(enum scratch which, int lane)
{
    return (char *)shmemi_scratch(which) + (size_t)lane * PIECE_BYTES;
}

static int rank_of_participant(const struct participants *participants, int number)
{
    if (number == participants->group_with_stand_in)
        return participants->stand_in;
    return participants->grouping ? leader_of(participants->grouping, number) : number;
}

static void start_piece(const struct run *run, struct lane *lane)
{
    struct reduction part =
        part_of(run->reduction, lane->piece * run->piece_count, run->piece_count);
    lane->count = part.count;
    lane->next_step = 0;
    lane->buffers[SOURCE] = (char *)part.source;
    lane->buffers[RESULT] = part.dest;
    if (run->call->device != NO_DEVICE) {
        char *copy = lane_scratch(SCRATCH_FROM_DEVICE, lane->batch.lane);
        lane->buffers[SOURCE] = lane->buffers[RESULT] = copy;
        if (part.count)
            run->call->engine->copy(copy, part.source, part.count * part.size);
    }
}

static void finish_piece(const struct run *run, const struct lane *lane)
{
    if (run->call->device != NO_DEVICE && lane->count) {
        struct reduction part =
            part_of(run->reduction, lane->piece * run->piece_count, lane->count);
        run->call->engine->copy(part.dest, lane->buffers[RESULT], part.count * part.size);
    }
}

static void perform(const struct run *run, struct lane *lane, const struct step *step)
{
    const struct reduction *reduction = run->reduction;
    size_t count = slice_length(step->slice, lane->count), bytes = count * reduction->size;
    size_t offset = slice_start(step->slice, lane->count) * reduction->size;
    char *data = count ? lane->buffers[step->buffer] + offset : NULL;
    int peer = step->action < STEP_WAIT ? rank_of_participant(&run->participants, step->peer) : 0;
    if (step->action == STEP_SEND) {
        shmemi_link_send(&lane->batch, peer, data, bytes);
    } else if (step->action == STEP_RECEIVE) {
        shmemi_link_receive(&lane->batch, peer, data, bytes);
    } else if (step->action == STEP_FOLD && count) {
        bool has_right = step->right != NO_BUFFER;
        const void *sources[] = {lane->buffers[step->left] + offset,
                                 has_right ? lane->buffers[step->right] + offset : NULL};
        run->call->engine->fold(reduction->type, reduction->op, data, sources, 1 + has_right,
                                count);
    }
}

/* Goes as far as it can without waiting. Returns whether the lane has finished. */
static bool advance(const struct run *run, struct lane *lane)
{
    while (lane->piece < run->pieces) {
        for (; lane->next_step < run->schedule->length; lane->next_step++) {
            const struct step *step = &run->schedule->steps[lane->next_step];
            if (step->action >= STEP_WAIT && !shmemi_link_test(&lane->batch))
                return false;
            perform(run, lane, step);
        }
        finish_piece(run, lane);
        lane->piece += LANES;
        if (lane->piece < run->pieces)
            start_piece(run, lane);
    }
    return true;
}

void shmemi_run(const struct call *call, const struct schedule *schedule,
                struct participants participants, const struct reduction *reduction)
{
    struct run run = {call, schedule, participants, reduction, PIECE_BYTES / reduction->size, 1};
    if (reduction->count > run.piece_count)
        run.pieces = (reduction->count - 1) / run.piece_count + 1;
    struct lane lanes[LANES];
    int used = (int)min_size(run.pieces, LANES);
    for (int i = 0; i < used; i++) {
        batch_start(&lanes[i].batch, call->team, i);
        lanes[i].piece = (size_t)i;
        lanes[i].buffers[INCOMING] = lane_scratch(SCRATCH_INCOMING, i);
        lanes[i].buffers[TOTAL] = lane_scratch(SCRATCH_TOTAL, i);
        start_piece(&run, &lanes[i]);
    }
    struct link_waiter waiter = {0};
    for (;;) {
        const struct lane *blocked = NULL;
        for (int i = 0; i < used; i++)
            if (!advance(&run, &lanes[i]) && !blocked)
                blocked = &lanes[i];
        if (!blocked)
            break;
        shmemi_link_pause(&blocked->batch, &waiter);
    }
    shmemi_link_settle(&waiter);
}
