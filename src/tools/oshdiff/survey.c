#include "tools/oshdiff/survey.h"

#include <stdlib.h>

#include "tools/oshdiff/text.h"

enum { MAX_HELD = 256 };

/* Two records of a call, for which the second run's were taken out of turn. Threads cause that. But
 * so does a loop that ends sooner in the second run, which shows only at a later call. */
struct held_call {
    struct call calls[2];
    struct site *site;
};

/* A call is measured in the traces of its lowest member, but whether its inputs were the same
 * depends on all. So the others go first, and leave marks. */
struct surveyor {
    const struct comparison *comparison;
    void (*observe)(const struct measurement *);
    struct marks *marks;
    struct survey survey;
    struct held_call *held; /* a ring */
    size_t oldest_held, nheld;
};

static bool is_measured_on(struct surveyor *surveyor, const struct call *call, int pe)
{
    return surveyor->comparison->results_only || is_scan(call) ||
           is_lowest_member(surveyor->marks, &call->id, pe);
}

static bool has_other_input(const struct call calls[2])
{
    return calls[0].input != calls[1].input;
}

/* Returns whether the PE has calls to be measured. */
static bool leave_marks(struct surveyor *surveyor, int pe)
{
    struct pairing pairing;
    bool has_own_calls = false;
    pairing_open(&pairing, surveyor->comparison, pe);
    for (enum made_by made_by; (made_by = pairing_next(&pairing)) != NEITHER_RUN;) {
        const struct call *call = &pairing.calls[made_by == SECOND_RUN];
        if (call->id.size > 1 && (made_by != BOTH_RUNS || has_other_input(pairing.calls)))
            mark_other_input(surveyor->marks, &call->id);
        has_own_calls |= is_measured_on(surveyor, call, pe);
    }
    pairing_close(&pairing, has_own_calls ? NULL : &surveyor->survey.coverage);
    return has_own_calls;
}

/* Whether the chains differ within one build. Across builds, addresses and lines say nothing. */
static bool has_other_address(const struct pairing *pairing)
{
    const struct call *a = &pairing->calls[0], *b = &pairing->calls[1];
    if (a->has_values != b->has_values)
        return false;
    for (int i = 0; i < min_int(a->ncallers, b->ncallers); i++) {
        const struct caller *x = &a->callers[i], *y = &b->callers[i];
        if (x->object < 0 || y->object < 0 ||
            pairing->traces[0].reader.objects[x->object].identity !=
                pairing->traces[1].reader.objects[y->object].identity)
            return false;
        if (x->address != y->address)
            return true;
    }
    return false;
}

/* Once a loop has ended sooner in one run, equal sequence numbers belong to unrelated calls. */
static bool is_unrelated(struct surveyor *surveyor, const struct pairing *pairing)
{
    const struct call *calls = pairing->calls;
    if (compare_records(surveyor->comparison, &calls[0], &calls[1]) == OTHER_ARGUMENTS)
        return true;
    if (!has_other_address(pairing))
        return false;
    struct sites *sites = &surveyor->survey.sites;
    const struct site *site = site_of(sites, &pairing->traces[0], &calls[0]);
    return site != site_of(sites, &pairing->traces[1], &calls[1]) || site == sites->overflow;
}

static void measure(struct surveyor *surveyor, const struct call calls[2], struct site *site,
                    int pe)
{
    struct survey *survey = &surveyor->survey;
    struct measurement measurement = {
        .model = surveyor->comparison->runs[0].model, .site = site, .pe = pe, .calls = calls};
    if (surveyor->comparison->results_only)
        measurement.inputs = UNKNOWN_INPUTS;
    else if (has_other_input(calls))
        measurement.inputs = OTHER_INPUTS;
    else
        measurement.inputs = marked_inputs(surveyor->marks, &calls[0].id);

    if (calls[0].result != calls[1].result) {
        measurement.distance = distance_between(&calls[0], &calls[1]);
        measurement.loss = loss_of(&measurement.distance);
        if (measurement.loss.digits >= site->worst.digits)
            site->format = measurement.distance.format;
        survey->differing++;
    }
    measurement.number = site_add_call(site, pe, measurement.inputs, measurement.loss);
    survey->coverage.compared++;
    survey->other_inputs += measurement.inputs == OTHER_INPUTS;
    survey->modes[calls[0].mode][calls[1].mode]++;
    if (surveyor->observe)
        surveyor->observe(&measurement);
}

/* Keeps the newest held calls. Measures the others, if the second run made them before this line.
 */
static void release(struct surveyor *surveyor, int pe, size_t kept, uint64_t end_line)
{
    for (; surveyor->nheld > kept; surveyor->nheld--) {
        const struct held_call *held = &surveyor->held[surveyor->oldest_held++ % MAX_HELD];
        if (held->calls[1].id.line < end_line)
            measure(surveyor, held->calls, held->site, pe);
    }
}

static void measure_or_hold(struct surveyor *surveyor, const struct pairing *pairing, int pe)
{
    const struct call *calls = pairing->calls;
    /* The other members of a scan are yet to be measured. */
    if (is_scan(&calls[0]) && has_other_input(calls))
        mark_other_input(surveyor->marks, &calls[0].id);

    struct site *site = site_of(&surveyor->survey.sites, &pairing->traces[0], &calls[0]);
    const bool is_in_turn = calls_waiting(pairing) == 0;
    release(surveyor, pe, is_in_turn ? 0 : MAX_HELD - 1, UINT64_MAX);
    if (is_in_turn)
        measure(surveyor, calls, site, pe);
    else
        surveyor->held[(surveyor->oldest_held + surveyor->nheld++) % MAX_HELD] =
            (struct held_call){{calls[0], calls[1]}, site};
}

static void survey_pe(struct surveyor *surveyor, int pe)
{
    struct survey *survey = &surveyor->survey;
    struct pairing pairing;
    uint64_t parting_line = UINT64_MAX; /* in the second run */
    pairing_open(&pairing, surveyor->comparison, pe);
    for (enum made_by made_by; (made_by = pairing_next(&pairing)) != NEITHER_RUN;) {
        const struct call *call = &pairing.calls[made_by == SECOND_RUN];
        if (parting_line != UINT64_MAX)
            continue;
        if (made_by != BOTH_RUNS) {
            survey->unpaired[made_by] += is_measured_on(surveyor, call, pe);
        } else if (is_unrelated(surveyor, &pairing)) {
            parting_line = pairing.calls[1].id.line;
            if (!survey->has_parted)
                survey->parting = call->id;
            survey->has_parted = true;
        } else if (is_measured_on(surveyor, call, pe)) {
            measure_or_hold(surveyor, &pairing, pe);
        }
    }
    release(surveyor, pe, 0, parting_line);
    pairing_close(&pairing, &survey->coverage);
}

struct survey survey_runs(const struct comparison *comparison,
                          void (*observe)(const struct measurement *))
{
    struct surveyor surveyor = {comparison, observe, marks_create(),
                                .held = allocated(calloc(MAX_HELD, sizeof *surveyor.held))};
    int npes = comparison->runs[0].npes;
    bool *has_own_calls = allocated(calloc(npes, sizeof *has_own_calls));
    for (int pe = 0; pe < npes; pe++)
        has_own_calls[pe] = comparison->results_only || pe == 0 ? is_compared(comparison, pe)
                                                                : leave_marks(&surveyor, pe);
    for (int pe = 0; pe < npes; pe++)
        if (has_own_calls[pe])
            survey_pe(&surveyor, pe);
    free(has_own_calls);
    free(surveyor.marks);
    free(surveyor.held);
    return surveyor.survey;
}
