#include "tools/oshdiff/pairing.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "tools/oshdiff/text.h"

/* Threads that reduce on different teams interleave their records differently in each run. So calls
 * are paired by team and sequence number, looking this far ahead in the second run. */
enum { LOOKAHEAD = 1 << 16 };

/* A call waits as its place in the file, which is a small part of its size. */
struct waiting_call {
    uint64_t key;
    struct place place;
    uint32_t next; /* in its bucket, or among the free slots */
    bool is_waiting;
};

/* A hash table. Slots count from 1, so that 0 ends a list. */
struct lookahead {
    uint32_t size, used, free;
    uint32_t buckets[LOOKAHEAD];
    struct waiting_call slots[1 + LOOKAHEAD];
};

static uint64_t key_of(const struct call_id *id)
{
    return hash_word(team_hash(id), id->sequence);
}

/* Sets the second run's current call aside. */
static void put_off(struct pairing *pairing)
{
    if (!pairing->ahead)
        pairing->ahead = allocated(calloc(1, sizeof *pairing->ahead));
    struct lookahead *ahead = pairing->ahead;
    uint32_t slot = ahead->free ? ahead->free : ++ahead->used;
    ahead->free = ahead->slots[slot].next;

    uint64_t key = key_of(&pairing->calls[1].id);
    uint32_t *bucket = &ahead->buckets[key % LOOKAHEAD];
    ahead->slots[slot] = (struct waiting_call){key, pairing->traces[1].reader.place, *bucket, true};
    *bucket = slot;
    ahead->size++;
}

/* Makes the waiting call with this key the second run's current one. */
static bool take_up(struct pairing *pairing, uint64_t key)
{
    struct lookahead *ahead = pairing->ahead;
    uint32_t *link = &ahead->buckets[key % LOOKAHEAD];
    while (*link && ahead->slots[*link].key != key)
        link = &ahead->slots[*link].next;
    uint32_t slot = *link;
    if (!slot)
        return false;

    struct waiting_call *waiting = &ahead->slots[slot];
    pe_trace_reread(&pairing->traces[1], &waiting->place, &pairing->calls[1]);
    *link = waiting->next;
    *waiting = (struct waiting_call){.next = ahead->free};
    ahead->free = slot;
    ahead->size--;
    return true;
}

uint32_t calls_waiting(const struct pairing *pairing)
{
    return pairing->ahead ? pairing->ahead->size : 0;
}

static const struct waiting_call *oldest(const struct lookahead *ahead)
{
    const struct waiting_call *found = NULL;
    for (const struct waiting_call *at = ahead->slots + ahead->used; at > ahead->slots; at--)
        if (at->is_waiting && (!found || at->place.line < found->place.line))
            found = at;
    return found;
}

/* Returns any waiting call, and forgets the slots above it. */
static const struct waiting_call *topmost(struct lookahead *ahead)
{
    while (!ahead->slots[ahead->used].is_waiting)
        ahead->used--;
    return &ahead->slots[ahead->used];
}

/* Whether the call's result should be the same however the data is spread over PEs. */
static bool has_comparable_result(const struct comparison *comparison, const struct call *call,
                                  const struct run *run)
{
    const char *team = call->id.team;
    if (is_scan(call))
        return false;
    if (comparison->team)
        return strcmp(team, comparison->team) == 0;
    if (strcmp(team, "world") == 0)
        return true;
    /* Rows, columns and nodes hold all PEs only by chance, as does any split in a job of one. */
    return call->id.size == run->npes && strncmp(team, "world.", 6) == 0 && !strpbrk(team, "xy") &&
           (run->model == &mpi_model ||
            (comparison->runs[0].npes > 1 && comparison->runs[1].npes > 1));
}

static bool is_selected(const struct comparison *comparison, const struct call *call,
                        const struct run *run)
{
    for (const char **pattern = comparison->excluded; *pattern; pattern++)
        if (fnmatch(*pattern, call->routine, 0) == 0)
            return false;
    return !comparison->results_only || has_comparable_result(comparison, call, run);
}

static bool has_same_members(const struct call_id *a, const struct call_id *b)
{
    return a->start == b->start && a->size == b->size && (a->size == 1 || a->stride == b->stride);
}

enum disagreement compare_records(const struct comparison *comparison, const struct call *a,
                                  const struct call *b)
{
    if (strcmp(a->routine, b->routine) != 0 || a->count != b->count ||
        (a->has_values && b->has_values && a->values.reals != b->values.reals) ||
        (!comparison->results_only && !has_same_members(&a->id, &b->id)))
        return OTHER_ARGUMENTS;
    if (!comparison->results_only && a->input != b->input)
        return OTHER_INPUT;
    return a->result != b->result ? OTHER_RESULT : AGREEMENT;
}

static bool next_selected(struct pairing *pairing, int run)
{
    const struct comparison *comparison = pairing->comparison;
    struct call *call = &pairing->calls[run];
    while (pe_trace_find(&pairing->traces[run], NULL, call)) {
        if (!comparison->results_only && !has_same_members(&call->id, &pairing->checked[run])) {
            run_require_members(&comparison->runs[run], &call->id);
            pairing->checked[run] = call->id;
        }
        if (is_selected(comparison, call, &comparison->runs[run]))
            return true;
        pairing->left_out += run == 0;
    }
    return false;
}

static bool find_partner(struct pairing *pairing)
{
    const struct call_id *wanted = &pairing->calls[0].id;
    if (calls_waiting(pairing) > 0 && take_up(pairing, key_of(wanted)))
        return true;
    while (calls_waiting(pairing) < LOOKAHEAD && next_selected(pairing, 1)) {
        if (is_same_call(wanted, &pairing->calls[1].id))
            return true;
        put_off(pairing);
    }
    return false;
}

void pairing_open(struct pairing *pairing, const struct comparison *comparison, int pe)
{
    pairing->comparison = comparison;
    pairing->ahead = NULL;
    pairing->first_run_is_over = false;
    pairing->left_out = 0;
    for (int run = 0; run < 2; run++) {
        pairing->checked[run] = (struct call_id){0};
        pe_trace_open(&pairing->traces[run], &comparison->runs[run],
                      counterpart(comparison, run, pe));
    }
}

enum made_by pairing_next(struct pairing *pairing)
{
    bool was_over = pairing->first_run_is_over;
    if (!was_over && next_selected(pairing, 0))
        return find_partner(pairing) ? BOTH_RUNS : FIRST_RUN;

    /* Finding the oldest is slow, and only the first must come in its turn. */
    pairing->first_run_is_over = true;
    if (calls_waiting(pairing) > 0)
        take_up(pairing, (was_over ? topmost(pairing->ahead) : oldest(pairing->ahead))->key);
    else if (!next_selected(pairing, 1))
        return NEITHER_RUN;
    return SECOND_RUN;
}

bool pairing_passed_a_call(struct pairing *pairing, struct call *call)
{
    const struct waiting_call *passed = pairing->ahead ? oldest(pairing->ahead) : NULL;
    if (!passed || passed->place.line > pairing->calls[1].id.line)
        return false;
    pe_trace_reread(&pairing->traces[1], &passed->place, call);

    const struct pe_trace *first = &pairing->traces[0];
    struct sighting later;
    run_find(first->run, first->pe, &call->id, &later);
    return !later.found || !is_selected(pairing->comparison, &later.call, first->run);
}

void pairing_close(struct pairing *pairing, struct coverage *coverage)
{
    if (coverage)
        coverage->left_out += pairing->left_out;
    for (int run = 0; run < 2; run++) {
        if (coverage)
            coverage->unfinished[run] += !pairing->traces[run].reader.finished;
        pe_trace_close(&pairing->traces[run]);
    }
    free(pairing->ahead);
}
