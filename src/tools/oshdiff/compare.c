#include "tools/oshdiff/compare.h"

#include <math.h>
#include <stdlib.h>

#include "tools/oshdiff/text.h"

/* Where each PE's two traces first disagree, in anything and in a result. */
struct search {
    struct comparison *comparison;
    struct difference *firsts, *first_results;
    double shares; /* of calls with unknown members, of which each member counts its part */
    struct outcome outcome;
};

static struct difference difference_at(int pe, int run, const struct call *call)
{
    return (struct difference){.exists = true, .pe = pe, .run = run, .id = call->id};
}

static void count_agreement(struct search *search, const struct call_id *id, int pe)
{
    if (search->comparison->results_only || id->start == pe)
        search->outcome.coverage.compared++;
    else if (!has_known_members(id))
        search->shares += 1.0 / id->size;
}

static void walk(struct search *search, struct pairing *pairing, int pe)
{
    struct comparison *comparison = search->comparison;
    struct difference *first = &search->firsts[pe];
    const struct call *calls = pairing->calls;
    for (enum made_by made_by; (made_by = pairing_next(pairing)) != NEITHER_RUN;) {
        if (made_by != BOTH_RUNS) {
            run_remember(&comparison->runs[made_by], &pairing->traces[made_by], &calls[made_by]);
            if (!first->exists)
                *first = difference_at(pe, made_by, &calls[made_by]);
            search->outcome.took_other_paths = true;
            return;
        }
        enum disagreement disagreement = compare_records(comparison, &calls[0], &calls[1]);
        if (disagreement == AGREEMENT)
            count_agreement(search, &calls[0].id, pe);
        bool is_last = disagreement == OTHER_ARGUMENTS || calls[0].result != calls[1].result;
        if (disagreement == AGREEMENT || (first->exists && !is_last))
            continue;

        for (int run = 0; run < 2; run++)
            run_remember(&comparison->runs[run], &pairing->traces[run], &calls[run]);
        struct call passed;
        if (!first->exists)
            *first = pairing_passed_a_call(pairing, &passed) ? difference_at(pe, 1, &passed)
                                                             : difference_at(pe, 0, &calls[0]);
        if (disagreement == OTHER_ARGUMENTS)
            search->outcome.took_other_paths = true;
        else if (is_last)
            search->first_results[pe] = difference_at(pe, 0, &calls[0]);
        if (is_last)
            return;
    }
}

static void compare_pe(struct search *search, int pe)
{
    struct pairing pairing;
    pairing_open(&pairing, search->comparison, pe);
    walk(search, &pairing, pe);
    pairing_close(&pairing, &search->outcome.coverage);
    search->outcome.differs_on[pe] = search->firsts[pe].exists;
}

/* Returns a member of the call that had met another difference before it, or -1. */
static int member_that_differed_earlier(const struct comparison *comparison,
                                        const struct difference *differences,
                                        const struct call_id *id)
{
    for (int pe = 0; pe < comparison->runs[0].npes; pe++) {
        const struct difference *own = &differences[pe];
        if (!own->exists || own->visited || !may_be_member(id, pe) || is_same_call(&own->id, id))
            continue;
        struct sighting sighting;
        run_find(&comparison->runs[own->run], pe, id, &sighting);
        if (sighting.found ? own->id.line < sighting.call.id.line : has_known_members(id))
            return pe;
    }
    return -1;
}

/* PEs share no clock, so "first" means that no member of the call had differed before it. */
static struct difference earliest(const struct comparison *comparison,
                                  struct difference *differences)
{
    int first = -1;
    for (int pe = 0; pe < comparison->runs[0].npes; pe++)
        if (differences[pe].exists &&
            (first < 0 || differences[pe].id.line < differences[first].id.line))
            first = pe;
    if (first < 0)
        return (struct difference){.exists = false};

    for (int earlier = first; earlier >= 0;) {
        first = earlier;
        differences[first].visited = true;
        earlier = member_that_differed_earlier(comparison, differences, &differences[first].id);
    }
    return differences[first];
}

struct outcome compare_runs(struct comparison *comparison)
{
    int npes = comparison->runs[0].npes;
    struct search search = {
        .comparison = comparison,
        .firsts = allocated(calloc(npes, sizeof *search.firsts)),
        .first_results = allocated(calloc(npes, sizeof *search.first_results)),
        .outcome.differs_on = allocated(calloc(npes, sizeof *search.outcome.differs_on)),
    };
    for (int pe = 0; pe < npes; pe++)
        if (is_compared(comparison, pe))
            compare_pe(&search, pe);

    search.outcome.coverage.compared += llround(search.shares);
    search.outcome.first = earliest(comparison, search.firsts);
    if (search.outcome.first.exists)
        search.outcome.first_result = earliest(comparison, search.first_results);
    free(search.firsts);
    free(search.first_results);
    return search.outcome;
}
