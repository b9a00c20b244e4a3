#include "coll/run.h"

#include "coll/thresholds.h"

enum { FLOWS = 2 };

struct run {
    const struct network *network;
    const struct schedule *schedule;
    const struct reduction *reduction;
    size_t piece_count, pieces;
};

/* Works through every FLOWS-th piece. */
struct flow {
    size_t piece, count;
    int next_step;
    char *buffers[BUFFER_COUNT];
    struct messages messages;
};

static char *flow_scratch(enum scratch which, int flow)
{
    return (char *)shmemi_scratch(which, FLOWS * NETWORK_PIECE_BYTES) +
           (size_t)flow * NETWORK_PIECE_BYTES;
}

static void start_piece(const struct run *run, struct flow *flow)
{
    struct reduction part =
        part_of(run->reduction, flow->piece * run->piece_count, run->piece_count);
    flow->count = part.count;
    flow->next_step = 0;
    flow->buffers[SOURCE] = (char *)part.source;
    flow->buffers[RESULT] = part.dest;
}

static void perform(const struct run *run, struct flow *flow, const struct step *step)
{
    const struct reduction *reduction = run->reduction;
    size_t count = slice_length(step->slice, flow->count), bytes = count * reduction->size;
    size_t offset = slice_start(step->slice, flow->count) * reduction->size;
    char *data = count ? flow->buffers[step->buffer] + offset : NULL;
    if (step->action == STEP_SEND) {
        shmemi_p2p_send(&flow->messages, leader_pe(run->network, step->peer), data, bytes);
    } else if (step->action == STEP_RECEIVE) {
        shmemi_p2p_receive(&flow->messages, leader_pe(run->network, step->peer), data, bytes);
    } else if (step->action == STEP_FOLD && count) {
        bool has_right = step->right != NO_BUFFER;
        const void *sources[] = {flow->buffers[step->left] + offset,
                                 has_right ? flow->buffers[step->right] + offset : NULL};
        fold_sources(&shmemi_host_engine, reduction, data, sources, 1 + has_right, count);
    }
}

/* Goes as far as it can without waiting. Returns whether the flow has finished. */
static bool advance(const struct run *run, struct flow *flow)
{
    while (flow->piece < run->pieces) {
        for (; flow->next_step < run->schedule->length; flow->next_step++) {
            const struct step *step = &run->schedule->steps[flow->next_step];
            if (!is_transfer(step) && !shmemi_p2p_test(&flow->messages))
                return false;
            perform(run, flow, step);
        }
        flow->piece += FLOWS;
        if (flow->piece < run->pieces)
            start_piece(run, flow);
    }
    return true;
}

void shmemi_run(const struct network *network, const struct schedule *schedule,
                const struct reduction *reduction)
{
    struct run run = {network, schedule, reduction, NETWORK_PIECE_BYTES / reduction->size, 1};
    if (reduction->count > run.piece_count)
        run.pieces = (reduction->count - 1) / run.piece_count + 1;
    struct flow flows[FLOWS];
    int used = (int)min_size(run.pieces, FLOWS);
    for (int i = 0; i < used; i++) {
        start_messages(&flows[i].messages, network, i);
        flows[i].piece = (size_t)i;
        flows[i].buffers[INCOMING] = flow_scratch(SCRATCH_INCOMING, i);
        flows[i].buffers[TOTAL] = flow_scratch(SCRATCH_SUMS, i);
        start_piece(&run, &flows[i]);
    }
    struct p2p_waiter waiter = {0};
    for (;;) {
        const struct flow *blocked = NULL;
        for (int i = 0; i < used; i++)
            if (!advance(&run, &flows[i]) && !blocked)
                blocked = &flows[i];
        if (!blocked)
            break;
        shmemi_p2p_pause(&blocked->messages, &waiter);
    }
    shmemi_p2p_end_wait(&waiter);
}
