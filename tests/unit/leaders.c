#include "leaders.h"

#include <errno.h>
#include <stdlib.h>

#include "coll/merge.h"

/* A message that its receiver has not taken yet. */
struct posted {
    int from, to;
    const void *data;
    size_t bytes;
    struct net_op *op;
    struct posted *next;
};

struct leader {
    pthread_t thread;
    pthread_cond_t has_news;
    struct team team;
    struct posted *inbox;
    struct {
        void *data;
        size_t bytes;
    } receives[MOST_MESSAGES];
    struct outcome outcome;
};

static const struct trial *current;
static symbol *inputs;          /* of each element in turn, a symbol for each rank */
static struct leader **by_rank; /* NULL for a rank that leads no node */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards inboxes and ops */
static _Thread_local struct leader *self;

static void fold_symbols(enum elem_type type, enum reduce_op op, void *dest,
                         const void *const *sources, size_t nsources, size_t count)
{
    (void)type, (void)op;
    symbol *terms = shmemi_allocate(nsources, sizeof *terms);
    for (size_t i = 0; i < count; i++) {
        for (size_t source = 0; source < nsources; source++)
            terms[source] = ((const symbol *)sources[source])[i];
        ((symbol *)dest)[i] = tree(terms, (int)nsources);
    }
    free(terms);
}

static struct message *add_message(struct messages *messages, int pe)
{
    if (messages->count == MOST_MESSAGES || !by_rank[pe] || by_rank[pe] == self)
        shmemi_fail("too many messages, or one for a PE that leads no other node");
    struct message *message = &messages->pending[messages->count];
    *message = (struct message){{1}, pe};
    self->receives[messages->count++].data = NULL;
    return message;
}

void shmemi_p2p_send(struct messages *messages, int pe, const void *data, size_t bytes)
{
    struct outcome *outcome = &self->outcome;
    double vectors = (double)bytes / sizeof(symbol) / current->count;
    outcome->messages++;
    outcome->sent += vectors;
    outcome->longest_message =
        vectors > outcome->longest_message ? vectors : outcome->longest_message;

    struct posted *posted = shmemi_allocate(1, sizeof *posted);
    *posted = (struct posted){self->team.me, pe, data, bytes, &add_message(messages, pe)->op, NULL};
    pthread_mutex_lock(&lock);
    struct posted **end = &by_rank[pe]->inbox;
    while (*end)
        end = &(*end)->next;
    *end = posted;
    pthread_cond_signal(&by_rank[pe]->has_news);
    pthread_mutex_unlock(&lock);
}

void shmemi_p2p_receive(struct messages *messages, int pe, void *data, size_t bytes)
{
    add_message(messages, pe);
    self->receives[messages->count - 1].data = data;
    self->receives[messages->count - 1].bytes = bytes;
}

/* With the lock held. Data moves as late as it can, which shows a buffer that is reused early. */
static void try_to_receive(struct message *message, void *data, size_t bytes)
{
    struct posted **place = &self->inbox;
    while (*place && (*place)->from != message->pe)
        place = &(*place)->next;
    struct posted *posted = *place;
    if (!posted)
        return;
    if (posted->bytes != bytes)
        shmemi_fail("%zu bytes were sent, but %zu expected", posted->bytes, bytes);
    memcpy(data, posted->data, bytes);
    message->op.unfinished = posted->op->unfinished = 0;
    pthread_cond_signal(&by_rank[posted->from]->has_news);
    *place = posted->next;
    free(posted);
}

void shmemi_p2p_wait(struct messages *messages)
{
    struct timespec deadline = {.tv_sec = time(NULL) + 120};
    pthread_mutex_lock(&lock);
    for (;;) {
        int unfinished = 0;
        for (int i = 0; i < messages->count; i++) {
            struct message *message = &messages->pending[i];
            if (message->op.unfinished && self->receives[i].data)
                try_to_receive(message, self->receives[i].data, self->receives[i].bytes);
            unfinished += message->op.unfinished;
        }
        if (!unfinished)
            break;
        if (pthread_cond_timedwait(&self->has_news, &lock, &deadline) == ETIMEDOUT)
            shmemi_fail("a leader waits for ever");
    }
    pthread_mutex_unlock(&lock);
    messages->count = 0;
}

static const symbol *inputs_of(int element)
{
    return inputs + (size_t)element * (size_t)current->size;
}

static int my_rank(int member)
{
    return rank_on(&self->team.placement, self->team.placement.my_node, member);
}

/* What the node's members fold for their leader. */
static symbol *form_rows(const struct merge_plan *plan)
{
    const size_t count = (size_t)current->count;
    symbol *rows = shmemi_scratch(SCRATCH_SUMS, (size_t)node_rows(plan) * count * sizeof *rows);
    for (size_t row = 0; row < (size_t)node_rows(plan); row++) {
        struct member_range members = plan->row_members[row];
        for (size_t i = 0; i < count; i++)
            rows[row * count + i] =
                tree(inputs_of((int)i) + my_rank(members.first), members.end - members.first);
    }
    return rows;
}

/* Of the last element. */
static int count_wrong_prefixes(const struct merge_plan *plan, const symbol *prefixes)
{
    const symbol *values = inputs_of(current->count - 1);
    int wrong = 0;
    for (const struct member_range *row = plan->row_members;
         row < plan->row_members + node_rows(plan); row++)
        for (int member = row->first; member < row->end; member++) {
            symbol sum = tree(values + my_rank(row->first), member + 1 - row->first);
            for (int i = 0; i < plan->prefixes; i++)
                if (member >= plan->prefix_members[i].first && member < plan->prefix_members[i].end)
                    sum = symbol_of_sum(prefixes[(i + 1) * current->count - 1], sum);
            wrong += sum != tree(values, my_rank(member) + 1);
        }
    return wrong;
}

static void *lead(void *leader)
{
    self = leader;
    const struct placement *placement = &self->team.placement;
    const size_t count = (size_t)current->count;
    const bool scans =
        current->rows == SUBTREE_ROWS && current->between_nodes == RECURSIVE_DOUBLING;
    struct merge_plan *plan = shmemi_merge_plan_make(placement, current->rows);
    symbol *total = shmemi_allocate(count * (size_t)(1 + plan->prefixes), sizeof *total);
    struct reduction piece = reduction_on(&self->team, NULL, NULL, count, TYPE_UINT64, OP_SUM);
    struct network network = {&self->team, placement->my_node, placement->shape.nodes, true, -1,
                              -1};
    struct schedule schedule;
    schedule_allreduce(&schedule, current->between_nodes, &network);
    shmemi_merge_rows(&network, &schedule, plan, &piece, (char *)form_rows(plan),
                      (struct merge_outputs){.total = (char *)total,
                                             .prefixes = scans ? (char *)(total + count) : NULL});
    for (int i = 0; i < current->count; i++)
        self->outcome.wrong_totals += total[i] != tree(inputs_of(i), current->size);
    if (scans)
        self->outcome.wrong_prefixes = count_wrong_prefixes(plan, total + count);
    free(total);
    shmemi_merge_plan_free(plan);
    return NULL;
}

static struct leader *make_leader(int rank)
{
    const size_t bytes = (size_t)current->size * sizeof(int);
    int *nodes = memcpy(shmemi_allocate(bytes, 1), current->node_of_rank, bytes);
    struct leader *leader = shmemi_allocate(1, sizeof *leader);
    pthread_cond_init(&leader->has_news, NULL);
    leader->team.members = (struct membership){NULL, 0, 1, current->size};
    leader->team.me = rank;
    leader->team.placement = shmemi_placement_make(nodes, current->size, rank, current->size);
    free(nodes);
    return leader;
}

static void add_outcome(struct outcome *worst, const struct leader *leader)
{
    const struct outcome *its = &leader->outcome;
    worst->shape = leader->team.placement.shape;
    worst->wrong_totals += its->wrong_totals;
    worst->wrong_prefixes += its->wrong_prefixes;
    worst->messages = max_int(worst->messages, its->messages);
    if (its->longest_message > worst->longest_message)
        worst->longest_message = its->longest_message;
    if (its->sent > worst->sent)
        worst->sent = its->sent;
}

struct outcome run_leaders(const struct trial *trial)
{
    const size_t size = (size_t)trial->size;
    current = trial;
    shmemi_host_engine.fold = fold_symbols;
    inputs = shmemi_allocate(size * (size_t)trial->count, sizeof *inputs);
    for (int i = 0; i < trial->size * trial->count; i++)
        inputs[i] = symbol_of_pe(i);
    by_rank = shmemi_allocate(size, sizeof(struct leader *));
    bool *is_led = shmemi_allocate(size, sizeof *is_led);
    for (int rank = 0; rank < trial->size; rank++) {
        if (!is_led[trial->node_of_rank[rank]])
            by_rank[rank] = make_leader(rank);
        is_led[trial->node_of_rank[rank]] = true;
    }

    struct outcome worst = {0};
    for (size_t rank = 0; rank < size; rank++)
        if (by_rank[rank] && pthread_create(&by_rank[rank]->thread, NULL, lead, by_rank[rank]) != 0)
            shmemi_fail("cannot start a leader's thread");
    for (size_t rank = 0; rank < size; rank++)
        if (by_rank[rank])
            pthread_join(by_rank[rank]->thread, NULL);
    for (size_t rank = 0; rank < size; rank++)
        if (by_rank[rank]) {
            add_outcome(&worst, by_rank[rank]);
            shmemi_placement_free(&by_rank[rank]->team.placement);
            free(by_rank[rank]);
        }
    free(is_led);
    free(by_rank);
    free(inputs);
    return worst;
}
