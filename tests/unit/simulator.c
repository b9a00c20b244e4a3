#include "simulator.h"

#include <stdlib.h>
#include <string.h>

#include "base/message.h"
#include "exchange/p2p.h"

struct transfer_state {
    bool is_matched;
    int round; /* in which it was started, and then in which it completed */
};

struct participant {
    struct step *steps;
    struct transfer_state *transfers;
    int length, next, first_pending, round;
    symbol *buffers[BUFFER_COUNT];
};

struct world {
    const struct experiment *experiment;
    struct participant *participants;
    const char *fault;
};

/* Cell c stands a third of the way into part c of the vector, which no halving hits exactly. */
static bool covers(const struct world *world, struct slice slice, int cell)
{
    uint64_t thirds = 3 * (uint64_t)world->experiment->cells;
    return ((3 * (uint64_t)cell + 1) << slice.depth) / thirds == slice.index;
}

static bool slices_overlap(struct slice a, struct slice b)
{
    return a.depth < b.depth ? b.index >> (b.depth - a.depth) == a.index
                             : a.index >> (a.depth - b.depth) == b.index;
}

/* Nothing may be received where another unfinished transfer reads or writes. */
static void check_hazards(struct world *world, const struct participant *self)
{
    const struct step *step = &self->steps[self->next];
    if (self->next - self->first_pending >= MOST_MESSAGES)
        world->fault = "too many transfers at once";
    if (step->action == STEP_RECEIVE && step->buffer == SOURCE)
        world->fault = "the source is written";
    for (const struct step *other = self->steps + self->first_pending; other < step; other++)
        if ((step->action == STEP_RECEIVE || other->action == STEP_RECEIVE) &&
            self->buffers[step->buffer] == self->buffers[other->buffer] &&
            slices_overlap(step->slice, other->slice))
            world->fault = "a buffer is written while in use";
}

static void deliver(struct world *world, struct participant *sender, int send_step,
                    struct participant *receiver, int receive_step)
{
    const struct step *send = &sender->steps[send_step], *receive = &receiver->steps[receive_step];
    if (send->slice.depth != receive->slice.depth || send->slice.index != receive->slice.index)
        world->fault = "a send and its receive differ in their slices";
    for (int cell = 0; cell < world->experiment->cells; cell++)
        if (covers(world, send->slice, cell))
            receiver->buffers[receive->buffer][cell] = sender->buffers[send->buffer][cell];
    sender->transfers[send_step].is_matched = true;
    receiver->transfers[receive_step] =
        (struct transfer_state){true, sender->transfers[send_step].round + 1};
}

static void start_transfer(struct world *world, int me)
{
    struct participant *self = &world->participants[me];
    const struct step *step = &self->steps[self->next];
    if (step->peer < 0 || step->peer >= world->experiment->participants || step->peer == me) {
        world->fault = "a peer is out of range";
        return;
    }
    check_hazards(world, self);
    self->transfers[self->next].round = self->round;
    struct participant *peer = &world->participants[step->peer];
    for (int i = peer->first_pending; i < peer->next; i++) {
        if (peer->transfers[i].is_matched || peer->steps[i].peer != me ||
            peer->steps[i].action == step->action)
            continue;
        if (step->action == STEP_SEND)
            deliver(world, self, self->next, peer, i);
        else
            deliver(world, peer, i, self, self->next);
        return;
    }
}

static bool complete_transfers(struct participant *self)
{
    for (int i = self->first_pending; i < self->next; i++) {
        if (!self->transfers[i].is_matched)
            return false;
        if (self->transfers[i].round > self->round)
            self->round = self->transfers[i].round;
    }
    self->first_pending = self->next + 1;
    return true;
}

static void fold(const struct world *world, struct participant *self, const struct step *step)
{
    for (int cell = 0; cell < world->experiment->cells; cell++) {
        if (!covers(world, step->slice, cell))
            continue;
        symbol left = self->buffers[step->left][cell];
        self->buffers[step->buffer][cell] =
            step->right == NO_BUFFER ? left : symbol_of_sum(left, self->buffers[step->right][cell]);
    }
}

/* Returns whether it got any further. */
static bool advance(struct world *world, int me)
{
    struct participant *self = &world->participants[me];
    int before = self->next;
    for (; self->next < self->length && !world->fault; self->next++) {
        const struct step *step = &self->steps[self->next];
        if (is_transfer(step))
            start_transfer(world, me);
        else if (!complete_transfers(self))
            break;
        if (step->action == STEP_FOLD)
            fold(world, self, step);
    }
    return self->next > before;
}

static void prepare(struct participant *self, const struct experiment *experiment, int me)
{
    struct schedule schedule;
    size_t cells = (size_t)experiment->cells;
    experiment->plan(&schedule, me, experiment->participants);
    self->length = schedule.length;
    self->steps = shmemi_allocate((size_t)self->length, sizeof *self->steps);
    memcpy(self->steps, schedule.steps, (size_t)self->length * sizeof *self->steps);
    self->transfers = shmemi_allocate((size_t)self->length, sizeof *self->transfers);
    symbol *memory = shmemi_allocate(BUFFER_COUNT * cells, sizeof(symbol));
    for (size_t buffer = 0; buffer < BUFFER_COUNT; buffer++)
        self->buffers[buffer] = memory + buffer * cells;
    if (experiment->in_place)
        self->buffers[RESULT] = self->buffers[SOURCE];
    for (size_t cell = 0; cell < cells; cell++)
        self->buffers[SOURCE][cell] = experiment->inputs[me];
}

static void raise_to(int *worst, int value)
{
    *worst = value > *worst ? value : *worst;
}

static void add_costs(struct costs *costs, const struct participant *self)
{
    int messages = 0, peers = 0;
    double sent = 0;
    for (const struct step *step = self->steps; step < self->steps + self->length; step++) {
        bool is_new_peer = is_transfer(step);
        for (const struct step *earlier = self->steps; earlier < step && is_new_peer; earlier++)
            is_new_peer = !is_transfer(earlier) || earlier->peer != step->peer;
        peers += is_new_peer;
        messages += step->action == STEP_SEND;
        sent += step->action == STEP_SEND ? 1.0 / (1 << step->slice.depth) : 0;
    }
    raise_to(&costs->rounds, self->round);
    raise_to(&costs->messages, messages);
    raise_to(&costs->peers, peers);
    raise_to(&costs->steps, self->length);
    costs->vectors_sent = sent > costs->vectors_sent ? sent : costs->vectors_sent;
}

static const char *judge(const struct experiment *experiment, const struct participant *self,
                         symbol expected)
{
    if (self->next < self->length)
        return "a participant waits for ever";
    if (self->first_pending < self->length)
        return "a participant returns before its transfers are complete";
    for (int cell = 0; cell < experiment->cells && expected; cell++)
        if (self->buffers[RESULT][cell] != expected)
            return "a result is not the tree";
    return NULL;
}

const char *simulate(const struct experiment *experiment, struct costs *costs)
{
    const int n = experiment->participants;
    struct world world = {experiment, shmemi_allocate((size_t)n, sizeof(struct participant)), NULL};
    for (int me = 0; me < n; me++)
        prepare(&world.participants[me], experiment, me);
    for (bool is_moving = true; is_moving;) {
        is_moving = false;
        for (int me = 0; me < n; me++)
            is_moving |= advance(&world, me);
    }
    *costs = (struct costs){0};
    for (int me = 0; me < n; me++) {
        struct participant *self = &world.participants[me];
        if (!world.fault)
            world.fault = judge(experiment, self, experiment->expected[me]);
        add_costs(costs, self);
        free(self->steps);
        free(self->transfers);
        free(self->buffers[SOURCE]);
    }
    free(world.participants);
    return world.fault;
}
