#include "tools/trace_compare.h"

#include <err.h>
#include <fnmatch.h>
#include <search.h>
#include <stdlib.h>
#include <sys/queue.h>

/* Threads that reduce on different teams interleave their records differently in each run. So calls
 * are paired by team and sequence number, looking this far ahead in the second run. */
enum { LOOKAHEAD = 1 << 16 };

struct waiting_call {
    struct call call;
    TAILQ_ENTRY(waiting_call) link;
};

struct lookahead {
    TAILQ_HEAD(, waiting_call) oldest_first;
    void *index; /* a tsearch tree */
    size_t size;
};

/* Where one PE's two traces first disagree. */
struct pe_difference {
    bool exists;
    bool visited;
    int run; /* that call was read from */
    struct call call;
};

static void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory)
        err(STATUS_TROUBLE, NULL);
    return memory;
}

static int compare_keys(const void *a, const void *b)
{
    return call_compare(a, b);
}

static void lookahead_add(struct lookahead *ahead, const struct call *call)
{
    struct waiting_call *waiting = allocate(1, sizeof *waiting);
    waiting->call = *call;
    if (!tsearch(waiting, &ahead->index, compare_keys))
        err(STATUS_TROUBLE, NULL);
    TAILQ_INSERT_TAIL(&ahead->oldest_first, waiting, link);
    ahead->size++;
}

static bool lookahead_take(struct lookahead *ahead, const struct call *wanted, struct call *call)
{
    struct waiting_call **node = tfind(wanted, &ahead->index, compare_keys);
    if (!node)
        return false;
    struct waiting_call *waiting = *node;
    *call = waiting->call;
    tdelete(wanted, &ahead->index, compare_keys);
    TAILQ_REMOVE(&ahead->oldest_first, waiting, link);
    free(waiting);
    ahead->size--;
    return true;
}

static void keep_key(void *key)
{
    (void)key;
}

static void lookahead_free(struct lookahead *ahead)
{
    tdestroy(ahead->index, keep_key);
    for (struct waiting_call *waiting = TAILQ_FIRST(&ahead->oldest_first), *next; waiting;
         waiting = next) {
        next = TAILQ_NEXT(waiting, link);
        free(waiting);
    }
}

/* Whether the call's result should be the same however the data is spread over PEs. */
static bool has_comparable_result(const struct comparison *comparison, const struct call *call,
                                  int npes)
{
    if (strstr(call->routine, "scan"))
        return false;
    if (comparison->team)
        return strcmp(call->team, comparison->team) == 0;
    if (strcmp(call->team, "world") == 0)
        return true;
    /* Rows, columns and nodes hold all PEs only by chance, as does any team in a job of one. */
    return call->team_size == npes && strncmp(call->team, "world.", 6) == 0 &&
           !strpbrk(call->team, "xy") && comparison->runs[0].npes > 1 &&
           comparison->runs[1].npes > 1;
}

static bool is_selected(const struct comparison *comparison, const struct call *call, int npes)
{
    for (const char **pattern = comparison->excluded; *pattern; pattern++)
        if (fnmatch(*pattern, call->routine, 0) == 0)
            return false;
    return !comparison->results_only || has_comparable_result(comparison, call, npes);
}

enum disagreement compare_records(const struct comparison *comparison, const struct call *a,
                                  const struct call *b)
{
    bool same_members = a->team_start == b->team_start && a->team_size == b->team_size &&
                        (a->team_size == 1 || a->team_stride == b->team_stride);
    if (strcmp(a->routine, b->routine) != 0 || a->count != b->count ||
        (!comparison->results_only && !same_members))
        return OTHER_ARGUMENTS;
    if (!comparison->results_only && a->input != b->input)
        return OTHER_INPUT;
    return a->result != b->result ? OTHER_RESULT : AGREEMENT;
}

/* One PE's traces, side by side. */
struct pair {
    const struct comparison *comparison;
    struct pe_trace traces[2];
    struct lookahead ahead;
    uint64_t left_out;
};

static bool next_selected(struct pair *pair, int run, struct call *call)
{
    while (pe_trace_next(&pair->traces[run], call)) {
        if (is_selected(pair->comparison, call, pair->comparison->runs[run].npes))
            return true;
        pair->left_out += run == 0;
    }
    return false;
}

static bool find_partner(struct pair *pair, const struct call *call, struct call *partner)
{
    if (lookahead_take(&pair->ahead, call, partner))
        return true;
    while (pair->ahead.size < LOOKAHEAD && next_selected(pair, 1, partner)) {
        if (call_compare(call, partner) == 0)
            return true;
        lookahead_add(&pair->ahead, partner);
    }
    return false;
}

static bool comes_later_in_first_run(struct pair *pair, const struct call *wanted)
{
    struct call call;
    while (next_selected(pair, 0, &call))
        if (call_compare(&call, wanted) == 0)
            return true;
    return false;
}

static struct pe_difference difference_at(int run, const struct call *call)
{
    return (struct pe_difference){.exists = true, .run = run, .call = *call};
}

static struct pe_difference first_difference(struct pair *pair, struct outcome *outcome, int pe)
{
    struct call call, partner;
    while (next_selected(pair, 0, &call)) {
        if (!find_partner(pair, &call, &partner))
            return difference_at(0, &call);
        if (compare_records(pair->comparison, &call, &partner) == AGREEMENT) {
            outcome->calls_compared += pair->comparison->results_only || call.team_start == pe;
            continue;
        }
        /* A call that only the second run made, before this one, is the earlier difference. */
        const struct waiting_call *passed = TAILQ_FIRST(&pair->ahead.oldest_first);
        if (passed && passed->call.line < partner.line &&
            !comes_later_in_first_run(pair, &passed->call))
            return difference_at(1, &passed->call);
        return difference_at(0, &call);
    }
    if (!TAILQ_EMPTY(&pair->ahead.oldest_first))
        return difference_at(1, &TAILQ_FIRST(&pair->ahead.oldest_first)->call);
    if (next_selected(pair, 1, &partner))
        return difference_at(1, &partner);
    return (struct pe_difference){.exists = false};
}

static struct pe_difference compare_pe(const struct comparison *comparison, const int pes[2],
                                       struct outcome *outcome)
{
    struct pair pair = {.comparison = comparison};
    TAILQ_INIT(&pair.ahead.oldest_first);
    for (int run = 0; run < 2; run++)
        pe_trace_open(&pair.traces[run], &comparison->runs[run], pes[run]);

    struct pe_difference difference = first_difference(&pair, outcome, pes[0]);

    outcome->calls_left_out += pair.left_out;
    for (int run = 0; run < 2; run++) {
        outcome->unfinished[run] += !pair.traces[run].reader.finished;
        pe_trace_close(&pair.traces[run]);
    }
    lookahead_free(&pair.ahead);
    return difference;
}

/* Returns a member of the call that had met another difference before it, or -1. */
static int member_that_differed_earlier(const struct comparison *comparison,
                                        const struct pe_difference *differences,
                                        const struct call *call)
{
    for (int i = 0; i < call->team_size; i++) {
        int member = call_member(call, i);
        const struct pe_difference *own = &differences[member];
        if (!own->exists || own->visited || call_compare(&own->call, call) == 0)
            continue;
        struct sighting sighting;
        run_find(&comparison->runs[own->run], member, call, &sighting);
        if (!sighting.found || own->call.line < sighting.call.line)
            return member;
    }
    return -1;
}

/* PEs share no clock, so "first" means that no member of the call had differed before it. */
static int earliest(const struct comparison *comparison, struct pe_difference *differences)
{
    int first = -1;
    for (int pe = 0; pe < comparison->runs[0].npes; pe++)
        if (differences[pe].exists &&
            (first < 0 || differences[pe].call.line < differences[first].call.line))
            first = pe;

    for (int earlier = first; earlier >= 0;) {
        first = earlier;
        differences[first].visited = true;
        earlier = member_that_differed_earlier(comparison, differences, &differences[first].call);
    }
    return first;
}

static struct outcome compare_everything(const struct comparison *comparison)
{
    struct outcome outcome = {0};
    int npes = comparison->runs[0].npes;
    struct pe_difference *differences = allocate(npes, sizeof *differences);
    for (int pe = 0; pe < npes; pe++)
        differences[pe] = compare_pe(comparison, (int[]){pe, pe}, &outcome);

    int pe = earliest(comparison, differences);
    if (pe >= 0) {
        outcome.differs = true;
        outcome.call = differences[pe].call;
        outcome.pes[0] = outcome.pes[1] = pe;
    }
    free(differences);
    return outcome;
}

/* All members have the same result, so one member's trace speaks for its run. */
static struct outcome compare_results(const struct comparison *comparison)
{
    struct outcome outcome = {0};
    for (int run = 0; run < 2 && comparison->team; run++)
        outcome.pes[run] = run_first_member(&comparison->runs[run], comparison->team);

    struct pe_difference difference = compare_pe(comparison, outcome.pes, &outcome);
    outcome.differs = difference.exists;
    outcome.call = difference.call;
    return outcome;
}

struct outcome compare_runs(const struct comparison *comparison)
{
    return comparison->results_only ? compare_results(comparison) : compare_everything(comparison);
}
