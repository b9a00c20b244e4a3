/* Reductions, scans and barriers over a whole team: within nodes, then between them. */
#include "coll/exact.h"
#include "coll/node.h"
#include "coll/run.h"

/* From here on, bandwidth matters more than the number of rounds. */
#define HALVING_BYTES (32 * KIB)
/* Two leaders send as much either way, and halving only saves them folding. */
#define PAIR_HALVING_BYTES MIB
/* Nodes reduce, trade and hand out this much at a time, so that it stays in their caches. */
#define HIERARCHY_BYTES (4 * MIB)

static void reduce_among_leaders(const struct call *call, const struct grouping *grouping,
                                 const struct reduction *reduction)
{
    struct schedule schedule;
    if (reduction->count * reduction->size >=
        (grouping->count > 2 ? HALVING_BYTES : PAIR_HALVING_BYTES))
        shmemi_schedule_halving(&schedule, grouping->mine, grouping->count);
    else
        shmemi_schedule_doubling(&schedule, grouping->mine, grouping->count);
    shmemi_run(call, &schedule, leaders_of(grouping), reduction);
}

OUT_OF_LINE static void reduce_across_nodes(const struct call *call,
                                            const struct reduction *reduction)
{
    const struct grouping *grouping =
        reduction->follows_tree ? shmemi_tree_grouping(call->team) : &call->team->by_node;
    size_t done = 0;
    do {
        struct reduction part = part_of(reduction, done, HIERARCHY_BYTES / reduction->size);
        if (grouping->channel) {
            shmemi_node_reduce(call, grouping->channel, &part, true);
            part.source = part.dest;
        }
        if (is_leader(grouping))
            reduce_among_leaders(call, grouping, &part);
        if (grouping->channel)
            shmemi_node_broadcast(call, grouping->channel, part.dest, part.count * part.size, 0);
        done += part.count;
    } while (done < reduction->count);
}

/* Even one value is folded, which makes its NaNs canonical. */
static void fold_alone(const struct call *call, const struct reduction *reduction)
{
    const void *source = reduction->source;
    if (reduction->count)
        call->engine->fold(reduction->type, reduction->op, reduction->dest, &source, 1,
                           reduction->count);
}

void shmemi_allreduce(const struct call *call, const struct reduction *reduction)
{
    struct team *team = call->team;
    if (UNLIKELY(team->members.size == 1))
        fold_alone(call, reduction);
    else if (UNLIKELY(reduction->op == OP_EXACT_SUM))
        shmemi_exact_allreduce(call, reduction);
    else if (LIKELY(!spans_nodes(team)))
        shmemi_node_reduce(call, team->by_node.channel, reduction, false);
    else
        reduce_across_nodes(call, reduction);
}

void shmemi_barrier(struct team *team)
{
    if (LIKELY(!spans_nodes(team))) {
        meet_on_node(team);
        return;
    }
    struct call call = host_call(team);
    reduce_across_nodes(&call, &(struct reduction){.size = 1, .type = TYPE_UINT8, .op = OP_OR});
}

void shmemi_pace_senders(struct team *team)
{
    enum { CALLS_AHEAD = 64 };
    if (team->calls % CALLS_AHEAD == 0)
        shmemi_barrier(team);
    else
        meet_on_node(team);
}

void shmemi_agree_on_max(struct team *team, int64_t *values, size_t count)
{
    struct call call = host_call(team);
    char *data = (char *)values;
    shmemi_allreduce(
        &call, &(struct reduction){data, data, count, sizeof *values, TYPE_INT64, OP_MAX, false});
}

bool shmemi_agree_on_problem(struct team *team, struct problem *problem, size_t *size)
{
    int64_t negated[] = {has_problem(problem) ? -team->me : INT64_MIN, -(int64_t)*size};
    shmemi_agree_on_max(team, negated, 2);
    if (negated[0] != -team->me)
        problem->text[0] = '\0';
    *size = (size_t)-negated[1];
    return negated[0] == INT64_MIN;
}

static void clear(const struct call *call, char *dest, size_t bytes)
{
    static char zeros[256 * KIB]; /* not const, which would put them in the library's file */
    for (size_t done = 0; done < bytes; done += sizeof zeros)
        call->engine->copy(dest + done, zeros, min_size(bytes - done, sizeof zeros));
}

void shmemi_scan(const struct call *call, const struct reduction *reduction, bool inclusive)
{
    struct team *team = call->team;
    if (reduction->count == 0) {
        shmemi_barrier(team);
    } else if (team->members.size == 1) {
        fold_alone(call, reduction);
    } else if (reduction->op == OP_EXACT_SUM && (spans_nodes(team) || team->members.size > RADIX)) {
        shmemi_exact_scan(call, reduction, inclusive);
    } else if (!spans_nodes(team)) {
        shmemi_node_scan(call, team->by_node.channel, reduction, inclusive);
    } else {
        struct schedule schedule;
        shmemi_pace_senders(team);
        shmemi_schedule_scan(&schedule, team->me, team->members.size, inclusive);
        shmemi_run(call, &schedule, leaders_of(NULL), reduction);
    }
    if (team->me == 0 && !inclusive)
        clear(call, reduction->dest, reduction->count * reduction->size);
}
