#include "tools/oshdiff/report.h"

#include <inttypes.h>
#include <stdlib.h>

#include "tools/oshdiff/report_values.h"
#include "tools/oshdiff/text.h"

/* What a member's two traces show of the call. */
enum {
    ARGUMENTS_DIFFER = 1 << OTHER_ARGUMENTS,
    INPUT_DIFFERS = 1 << OTHER_INPUT,
    RESULT_DIFFERS = 1 << OTHER_RESULT,
    ABSENT = 1 << (AGREEMENT + 1),  /* shifted by the run's number, */
    CUT_OFF = 1 << (AGREEMENT + 3), /* as is this: absent from a trace without an end mark */
};

struct findings {
    const struct comparison *comparison;
    unsigned *of_pe;
    unsigned of_any;
};

static unsigned examine(const struct comparison *comparison, const struct call_id *id, int pe,
                        struct sighting seen[2])
{
    unsigned found = 0;
    for (int run = 0; run < 2; run++) {
        run_find(&comparison->runs[run], counterpart(comparison, run, pe), id, &seen[run]);
        if (!seen[run].found)
            found |= (seen[run].finished ? ABSENT : CUT_OFF) << run;
    }
    if (!seen[0].found && !seen[1].found && !has_known_members(id))
        return 0;
    if (found)
        return found;
    found = 1u << compare_records(comparison, &seen[0].call, &seen[1].call);
    if (found == ARGUMENTS_DIFFER || seen[0].call.result == seen[1].call.result)
        return found;
    return found | RESULT_DIFFERS;
}

/* Prints "PE 2" or "PEs 0-3, 7". */
static void print_pes(const struct findings *findings, unsigned finding)
{
    const struct run *run = &findings->comparison->runs[0];
    int count = 0;
    for (int pe = 0; pe < run->npes; pe++)
        count += (findings->of_pe[pe] & finding) != 0;
    printf("%s%s", run->model->member, plural(count));

    const char *separator = " ";
    for (int pe = 0; pe < run->npes; pe++) {
        if (!(findings->of_pe[pe] & finding))
            continue;
        int first = pe;
        while (pe + 1 < run->npes && (findings->of_pe[pe + 1] & finding))
            pe++;
        printf(first == pe ? "%s%d" : "%s%d-%d", separator, first, pe);
        separator = ", ";
    }
}

static bool starts_chain(const char *start, const char *chain)
{
    size_t length = strlen(start);
    return strncmp(start, chain, length) == 0 && (chain[length] == '\0' || chain[length] == '\n');
}

static void print_call(const struct comparison *comparison, const char *title,
                       const struct call_id *id, const struct sighting seen[2])
{
    const struct model *model = comparison->runs[0].model;
    printf("%s: ", title);
    print_call_id(stdout, model, id);
    putchar('\n');

    char *callers[2] = {NULL, NULL};
    for (int run = 0; run < 2; run++) {
        const struct call *call = &seen[run].call;
        if (!seen[run].found)
            continue;
        printf("  %s/" FILE_NAME ":%" PRIu64 ": %s, count %" PRIu64 ", %d %s%s, %s mode\n",
               comparison->runs[run].name, model->stem, seen[run].pe, call->id.line, call->routine,
               call->count, call->id.size, model->member, plural(call->id.size),
               reduce_mode_name(call->mode));
        callers[run] = describe_chain(&seen[run].chain);
    }
    /* Version 1 has only the start of a chain. */
    bool is_one = !callers[0] || !callers[1] || starts_chain(callers[0], callers[1]);
    const char *shown = callers[1] && is_one ? callers[1] : callers[0];
    if (shown)
        print_chain("called", shown);
    if (!is_one && !starts_chain(callers[1], callers[0]))
        print_chain("and in the second run", callers[1]);
    free(callers[0]);
    free(callers[1]);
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
    if (is_standard(a->routine))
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
        const char *directory = comparison->runs[run].name;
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

void print_call_id(FILE *out, const struct model *model, const struct call_id *id)
{
    fprintf(out, "reduction %" PRIu64 " of %s %s", id->sequence, model->team, id->team);
    if (id->epoch > 0 && model == &mpi_model)
        fprintf(out, ", during MPI_Finalize");
    else if (id->epoch > 0)
        fprintf(out, ", after initialization %" PRIu64, id->epoch + 1);
}

/* Says how far the difference in the inputs carried. */
static void report_first_result(const struct comparison *comparison, const struct outcome *outcome)
{
    const struct difference *later = &outcome->first_result;
    puts("The result was the same. To compare results only, use --results.");
    if (!later->exists) {
        puts(outcome->took_other_paths
                 ? "No result differs for as long as both runs make the same calls."
                 : "No later result differs either.");
        return;
    }
    struct sighting seen[2];
    unsigned found = examine(comparison, &later->id, later->pe, seen);
    putchar('\n');
    print_call(comparison, "First result that differs", &later->id, seen);
    if (found & RESULT_DIFFERS)
        report_values(comparison->runs, &seen[0].call, &seen[1].call);
}

void report_difference(const struct comparison *comparison, const struct outcome *outcome)
{
    const struct difference *first = &outcome->first;
    int npes = comparison->runs[0].npes;
    struct findings findings = {comparison, allocated(calloc(npes, sizeof *findings.of_pe)), 0};

    struct sighting shown[2], results[2], seen[2];
    findings.of_any = findings.of_pe[first->pe] = examine(comparison, &first->id, first->pe, shown);
    memcpy(results, shown, sizeof shown);
    for (int pe = 0; pe < npes; pe++) {
        if (pe == first->pe || !outcome->differs_on[pe] || !may_be_member(&first->id, pe))
            continue;
        findings.of_pe[pe] = examine(comparison, &first->id, pe, seen);
        unsigned news = findings.of_pe[pe] & ~findings.of_any;
        /* Show the records of the first PE whose input differs: its call site is the one to see. */
        if (news & INPUT_DIFFERS)
            memcpy(shown, seen, sizeof seen);
        /* In a scan, each PE has a result of its own. */
        if (news & RESULT_DIFFERS || (news & INPUT_DIFFERS && findings.of_pe[pe] & RESULT_DIFFERS))
            memcpy(results, seen, sizeof seen);
        findings.of_any |= findings.of_pe[pe];
    }

    print_call(comparison, "First difference", &first->id, shown);
    if (findings.of_any & RESULT_DIFFERS) {
        if (results[0].pe != shown[0].pe)
            printf("  on %s %d:\n", comparison->runs[0].model->member, results[0].pe);
        report_values(comparison->runs, &results[0].call, &results[1].call);
    }
    explain(comparison, &findings, shown);
    if ((findings.of_any & (ARGUMENTS_DIFFER | INPUT_DIFFERS | RESULT_DIFFERS)) == INPUT_DIFFERS)
        report_first_result(comparison, outcome);
    free(findings.of_pe);
}

void report_agreement(const struct comparison *comparison, const struct coverage *coverage)
{
    printf("No difference in %s%" PRIu64 " reduction%s.\n",
           comparison->results_only ? "the results of " : "", coverage->compared,
           plural(coverage->compared));
}

void report_omissions(FILE *out, const struct comparison *comparison,
                      const struct coverage *coverage)
{
    const struct model *model = comparison->runs[0].model;
    if (coverage->left_out > 0) {
        fprintf(out, "Left out: %" PRIu64 " record%s (", coverage->left_out,
                plural(coverage->left_out));
        if (comparison->results_only)
            fprintf(out, "scans, other %ss and ", model->team);
        fputs("excluded routines).\n", out);
    }
    for (int run = 0; run < 2; run++)
        if (coverage->unfinished[run] > 0)
            fprintf(out,
                    "The trace in %s has no end mark on %d %s%s: that run crashed, or is still "
                    "going.\n",
                    comparison->runs[run].name, coverage->unfinished[run], model->member,
                    plural(coverage->unfinished[run]));
}
