#include "tools/trace_report.h"

#include <err.h>
#include <inttypes.h>
#include <stdlib.h>

#include "tools/source_line.h"

/* What a member's two traces show of the call. */
enum {
    ARGUMENTS_DIFFER = 1 << OTHER_ARGUMENTS,
    INPUT_DIFFERS = 1 << OTHER_INPUT,
    RESULT_DIFFERS = 1 << OTHER_RESULT,
    ABSENT = 1 << (AGREEMENT + 1),  /* shifted by the run's number, */
    CUT_OFF = 1 << (AGREEMENT + 3), /* as is this: absent from a trace without an end mark */
};

struct findings {
    int npes;
    unsigned *of_pe;
    unsigned of_any;
};

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static unsigned examine(const struct comparison *comparison, const struct call *call,
                        const int pes[2], struct sighting seen[2])
{
    unsigned found = 0;
    for (int run = 0; run < 2; run++) {
        run_find(&comparison->runs[run], pes[run], call, &seen[run]);
        if (!seen[run].found)
            found |= (seen[run].finished ? ABSENT : CUT_OFF) << run;
    }
    if (found)
        return found;
    found = 1u << compare_records(comparison, &seen[0].call, &seen[1].call);
    return seen[0].call.result == seen[1].call.result ? found : found | RESULT_DIFFERS;
}

/* Prints "PE 2" or "PEs 0-3, 7". */
static void print_pes(const struct findings *findings, unsigned finding)
{
    int count = 0;
    for (int pe = 0; pe < findings->npes; pe++)
        count += (findings->of_pe[pe] & finding) != 0;
    printf("PE%s", plural(count));

    const char *separator = " ";
    for (int pe = 0; pe < findings->npes; pe++) {
        if (!(findings->of_pe[pe] & finding))
            continue;
        int first = pe;
        while (pe + 1 < findings->npes && (findings->of_pe[pe + 1] & finding))
            pe++;
        printf(first == pe ? "%s%d" : "%s%d-%d", separator, first, pe);
        separator = ", ";
    }
}

static void print_sightings(const struct sighting seen[2])
{
    char sites[2][2 * PATH_MAX] = {"", ""};
    for (int run = 0; run < 2; run++) {
        const struct call *call = &seen[run].call;
        if (!seen[run].found)
            continue;
        printf("  %s:%" PRIu64 ": %s, count %" PRIu64 ", %d PE%s, %s mode\n", seen[run].path,
               call->line, call->routine, call->count, call->team_size, plural(call->team_size),
               mode_name(call->mode));
        if (call->object >= 0)
            describe_site(&seen[run].object, call->address, sites[run], sizeof sites[run]);
    }
    if (sites[0][0])
        printf("  called at %s\n", sites[0]);
    if (sites[1][0] && strcmp(sites[0], sites[1]) != 0)
        printf("  %s at %s\n", sites[0][0] ? "and in the second run" : "called", sites[1]);
}

static void explain_same_inputs(const struct call *a, const struct call *b)
{
    puts("The same inputs gave another result.");
    if (a->mode != b->mode)
        puts("The modes differ: run both in ordered mode, or both in exact mode.");
    else if (a->mode == MODE_FAST)
        puts("Fast mode adds in any order: set SHMEM_REDUCE_MODE to ordered or exact.");
    else
        puts("This mode rules that out, unless a buffer was written during the call or the machines"
             " differ in\nlong double. Otherwise it is a fault of the hardware or the library.");
}

static void explain_results(const struct call *a, const struct call *b)
{
    puts("The results differ.");
    if (strncmp(a->routine, "shmemx_", 7) != 0)
        puts("This routine sees one value from each PE. If those are partial sums, they depend on "
             "the\ndecomposition: pass the terms themselves to a shmemx global routine.");
    else if (a->mode != b->mode)
        puts("The modes differ: run both in ordered mode, or both in exact mode.");
    else if (a->mode == MODE_FAST)
        puts("Fast mode adds in any order: set SHMEM_REDUCE_MODE to ordered or exact.");
    else if (a->mode == MODE_ORDERED && strstr(a->routine, "sum_by_"))
        puts("In ordered mode this routine depends on the decomposition: use exact mode.");
    else if (a->mode == MODE_ORDERED)
        puts("The values differed (look before this call), or their order did (use exact mode).");
    else
        puts("In exact mode this means that the values differed: look before this call.");
}

static bool explain_absence(const struct comparison *comparison, const struct findings *findings)
{
    bool explained = false;
    for (int run = 0; run < 2; run++) {
        const char *directory = comparison->runs[run].directory;
        if (findings->of_any & CUT_OFF << run) {
            printf("The trace in %s stops before this call on ", directory);
            print_pes(findings, CUT_OFF << run);
            puts(": that run crashed, or is still going.");
            explained = true;
        }
        if (findings->of_any & ABSENT << run) {
            printf("The run in %s did not make this call on ", directory);
            print_pes(findings, ABSENT << run);
            puts(": the program took another path.");
            explained = true;
        }
    }
    return explained;
}

static void explain(const struct comparison *comparison, const struct findings *findings,
                    const struct sighting seen[2])
{
    if (findings->of_any & ARGUMENTS_DIFFER) {
        puts("The runs made different calls here: the routine, the count or the members differ.");
    } else if (findings->of_any & INPUT_DIFFERS) {
        printf("The inputs already differed, on ");
        print_pes(findings, INPUT_DIFFERS);
        puts(": look before this call.");
        if (!(findings->of_any & RESULT_DIFFERS))
            puts("The result was the same. To compare results only, use --results.");
    } else if (explain_absence(comparison, findings)) {
        return;
    } else if (!(findings->of_any & RESULT_DIFFERS)) {
        puts("Both runs made this call, but too far apart among the calls of other teams to pair "
             "them.");
    } else if (comparison->results_only) {
        explain_results(&seen[0].call, &seen[1].call);
    } else {
        explain_same_inputs(&seen[0].call, &seen[1].call);
    }
}

static void print_scope(const struct comparison *comparison)
{
    if (comparison->runs[0].npes != comparison->runs[1].npes)
        printf("The runs have %d and %d PEs, so only results are compared.\n",
               comparison->runs[0].npes, comparison->runs[1].npes);
}

void report_difference(const struct comparison *comparison, const struct outcome *outcome)
{
    const struct call *call = &outcome->call;
    struct findings findings = {.npes = comparison->runs[0].npes};
    findings.of_pe = calloc(findings.npes, sizeof *findings.of_pe);
    if (!findings.of_pe)
        err(STATUS_TROUBLE, NULL);

    struct sighting shown[2], seen[2];
    findings.of_any = examine(comparison, call, outcome->pes, shown);
    findings.of_pe[outcome->pes[0]] = findings.of_any;
    for (int i = 0; i < call->team_size && !comparison->results_only; i++) {
        int pe = call_member(call, i);
        if (pe == outcome->pes[0])
            continue;
        findings.of_pe[pe] = examine(comparison, call, (int[]){pe, pe}, seen);
        /* Show the records of the first PE whose input differs: its call site is the one to see. */
        if (findings.of_pe[pe] & ~findings.of_any & INPUT_DIFFERS)
            memcpy(shown, seen, sizeof shown);
        findings.of_any |= findings.of_pe[pe];
    }

    print_scope(comparison);
    printf("First difference: reduction %" PRIu64 " of team %s", call->sequence, call->team);
    if (call->epoch > 0)
        printf(", after initialization %" PRIu64, call->epoch + 1);
    putchar('\n');
    print_sightings(shown);
    explain(comparison, &findings, shown);
    free(findings.of_pe);
}

void report_agreement(const struct comparison *comparison, const struct outcome *outcome)
{
    print_scope(comparison);
    printf("No difference in %s%" PRIu64 " reduction%s.\n",
           comparison->results_only ? "the results of " : "", outcome->calls_compared,
           plural(outcome->calls_compared));
    if (outcome->calls_left_out > 0)
        printf("Left out: %" PRIu64 " record%s (%sexcluded routines).\n", outcome->calls_left_out,
               plural(outcome->calls_left_out),
               comparison->results_only ? "scans, other teams and " : "");
    for (int run = 0; run < 2; run++)
        if (outcome->unfinished[run] > 0)
            printf("The trace in %s has no end mark on %d PE%s: that run crashed, or is still "
                   "going.\n",
                   comparison->runs[run].directory, outcome->unfinished[run],
                   plural(outcome->unfinished[run]));
}
