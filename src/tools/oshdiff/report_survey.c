#include "tools/oshdiff/report_survey.h"

#include <inttypes.h>
#include <math.h>

#include "tools/oshdiff/report.h"
#include "tools/oshdiff/text.h"

enum { MAX_SITES_SHOWN = 10, PLOT_WIDTH = 32 };

void report_paths(FILE *out, const struct comparison *comparison, const struct survey *survey)
{
    if (survey->has_parted) {
        fputs("The runs take different paths at ", out);
        print_call_id(out, comparison->runs[0].model, &survey->parting);
        fputs(": later calls are not compared.\n", out);
    }
    for (int run = 0; run < 2; run++)
        if (survey->unpaired[run] > 0)
            fprintf(out, "Not compared: %" PRIu64 " reduction%s of %s that the other run lacks.\n",
                    survey->unpaired[run], plural(survey->unpaired[run]),
                    comparison->runs[run].name);
}

/* Prints the sites that differ, the worst first. */
static void print_sites(struct survey *survey, void (*print_details)(const struct site *))
{
    int differing = sites_sort(&survey->sites), called = 0;
    for (int i = 0; i < survey->sites.count; i++)
        called += survey->sites.all[i]->calls > 0;
    printf("Results differ in %" PRIu64 " of %" PRIu64 " reduction%s, at %d of %d call site%s.\n",
           survey->differing, survey->coverage.compared, plural(survey->coverage.compared),
           differing, called, plural(called));
    if (survey->sites.overflow)
        puts("There are too many sites to keep apart, so the later ones count as one, site 0.");

    bool has_bounds = false;
    for (int i = 0; i < min_int(differing, MAX_SITES_SHOWN); i++) {
        putchar('\n');
        print_site(survey->sites.all[i]);
        print_details(survey->sites.all[i]);
        has_bounds |= survey->sites.all[i]->worst.is_lower_bound;
    }
    if (differing > 0)
        putchar('\n');
    if (differing > MAX_SITES_SHOWN)
        printf("These are the %d sites that lose most digits; --csv gives all.\n", MAX_SITES_SHOWN);
    if (has_bounds)
        printf("A figure after >= is a lower bound: a trace has only samples of a result with more "
               "than %d\nvalues, and in version 1 no values.\n",
               TRACE_MAX_VALUES);
}

static const char *bound_sign(struct loss loss)
{
    return loss.is_lower_bound && !loss.is_not_finite ? ">=" : "";
}

/* Growth */

static void print_stretch(uint64_t first, uint64_t last, struct loss loss, enum real_format format)
{
    char calls[NUMBER_SIZE], ulps[NUMBER_SIZE] = "not finite", error[NUMBER_SIZE] = "-";
    char digits[NUMBER_SIZE];
    snprintf(calls, sizeof calls, first == last ? "%" PRIu64 : "%" PRIu64 "-%" PRIu64, first, last);
    if (!loss.is_not_finite)
        snprintf(ulps, sizeof ulps, loss.ulps < 1e6 ? "%s%.0f" : "%s%.1e", bound_sign(loss),
                 loss.ulps);
    if (loss.relative_error > 0)
        snprintf(error, sizeof error, "%s%.1e", bound_sign(loss), loss.relative_error);
    snprintf(digits, sizeof digits, "%s%.1f", bound_sign(loss), loss.digits);
    printf("  %15s %10s %10s %6s  |", calls, ulps, error, digits);

    int length = (int)lround(PLOT_WIDTH * loss.digits / format_digits(format));
    for (int column = 0; column < PLOT_WIDTH; column++)
        putchar(column < max_int(length, loss.differs) ? '#' : ' ');
    puts("|");
}

static void print_growth(const struct site *site)
{
    printf("  %15s %10s %10s digits lost, of %.0f\n", "calls", "ulps", "rel. error",
           format_digits(site->format));
    uint64_t first = site->first_differing;
    for (int i = 0; first < site->most_calls; i++) {
        uint64_t end = min_size(site->origin + (i + 1) * site->stretch_length, site->most_calls);
        print_stretch(first + 1, end, site->stretches[i], site->format);
        first = end;
    }
}

void report_growth(struct survey *survey)
{
    print_sites(survey, print_growth);
    if (survey->differing == 0 && survey->other_inputs > 0)
        printf("The inputs differ in %" PRIu64 " of them.\n", survey->other_inputs);
}

/* CSV */

void print_csv_heading(void)
{
    puts("model,site,pe,call,team,reduction,routine,inputs,results,index,first,second,ulps,"
         "relative_error,digits_lost,lower_bound,callers");
}

static void print_csv_real(struct real real)
{
    char text[NUMBER_SIZE];
    real_text(real, text);
    /* To a spreadsheet, -inf is a formula. */
    if (is_finite_real(real))
        fputs(text, stdout);
    else
        print_csv_text(text);
    putchar(',');
}

static void print_csv_integer(uint128 value)
{
    char text[NUMBER_SIZE];
    fputs(integer_text(value, text), stdout);
    putchar(',');
}

static void print_csv_distance(const struct distance *distance, struct loss loss)
{
    if (distance->witness == SAMPLE)
        print_csv_integer(distance->index);
    else
        fputs(distance->witness == LEAST      ? "least,"
              : distance->witness == GREATEST ? "greatest,"
                                              : ",",
              stdout);
    if (distance->witness == NO_WITNESS)
        fputs(",,", stdout);
    for (int run = 0; run < 2 && distance->witness != NO_WITNESS; run++)
        print_csv_real(distance->pair[run]);
    if (loss.is_not_finite)
        fputs("inf,", stdout);
    else
        print_csv_integer(distance->gap.ulps);
    if (loss.relative_error > 0)
        printf("%.3g", loss.relative_error);
    printf(",%.2f,%s,", loss.digits, loss.is_lower_bound ? "yes" : "no");
}

void print_csv_row(const struct measurement *measurement)
{
    static const char *const inputs[] = {
        [SAME_INPUTS] = ",same,", [OTHER_INPUTS] = ",differ,", [UNKNOWN_INPUTS] = ",unknown,"};
    const struct call *call = &measurement->calls[0];
    fputs(measurement->model->name, stdout);
    putchar(',');
    print_csv_integer(measurement->site->number);
    print_csv_integer(measurement->pe);
    print_csv_integer(measurement->number);
    print_csv_text(call->id.team);
    putchar(',');
    print_csv_integer(call->id.sequence);
    print_csv_text(call->routine);
    fputs(inputs[measurement->inputs], stdout);
    fputs(measurement->loss.differs ? "differ," : "same,,,,0,0,0,no,", stdout);
    if (measurement->loss.differs)
        print_csv_distance(&measurement->distance, measurement->loss);
    print_csv_text(measurement->site->callers);
    putchar('\n');
}

/* Digits */

static void print_digits(const char *label, struct loss loss, enum real_format format)
{
    printf("  %s: %s%.1f of %.0f digits", label, loss.is_lower_bound ? ">=" : "", loss.digits,
           format_digits(format));
    if (loss.is_not_finite)
        printf(" (a result is NaN or infinite)");
}

static void print_losses(const struct site *site)
{
    if (site->with_same_inputs > 0) {
        print_digits("lost in the sum itself", site->worst_from_same_inputs, site->format);
        printf(", in %" PRIu64 " call%s with the same inputs\n", site->with_same_inputs,
               plural(site->with_same_inputs));
    } else {
        puts("  lost in the sum itself: unknown, as no call is known to have had the same inputs");
    }
    if (site->with_same_inputs < site->calls) {
        print_digits("lost in all, with what its inputs inherited", site->worst, site->format);
        putchar('\n');
    }
}

/* A team may have set a mode of its own, which SHMEM_REDUCE_MODE does not change. */
static uint64_t calls_without_reference(const struct survey *survey)
{
    uint64_t count = 0;
    for (enum reduce_mode first = MODE_FAST; first < MODE_EXACT; first++)
        count += survey->modes[first][MODE_FAST] + survey->modes[first][MODE_ORDERED];
    return count;
}

static void print_agreement(const struct comparison *comparison, const struct survey *survey)
{
    if (took_other_paths(survey))
        puts("Verdict: unknown. No result differs, yet the runs did not make the same calls.");
    else
        printf("Verdict: the order of summation did not matter in this run. Every %sresult has the "
               "bits of\nexact mode. Other data or another number of %ss may show a difference.\n",
               calls_without_reference(survey) ? "tested " : "", comparison->runs[0].model->member);
}

/* Whether the true loss may be greater than the worst site's. */
static bool may_hide_a_loss(const struct survey *survey)
{
    for (int i = 0; i < survey->sites.count; i++)
        if (survey->sites.all[i]->worst.is_lower_bound)
            return true;
    return took_other_paths(survey);
}

static void print_total(const struct survey *survey, const struct site *worst)
{
    if (worst->worst.digits == 0 && may_hide_a_loss(survey))
        puts("The traces do not show how many digits are lost.");
    else
        printf("Results lose %s %.1f of %.0f digits.\n",
               may_hide_a_loss(survey) ? "at least" : "up to", worst->worst.digits,
               format_digits(worst->format));
}

/* The worst of all sites, and the one whose own sums lose most. */
static void print_causes(const struct survey *survey, const struct site *worst,
                         const struct site *own)
{
    /* Two digits is what a long sum of terms of one sign may lose. */
    const float few = 2;
    struct loss total = worst->worst, itself = own->worst_from_same_inputs;
    printf("Verdict: the order of summation matters%s. ",
           total.digits < few && !may_hide_a_loss(survey) ? " only to the last digits" : "");
    print_total(survey, worst);
    if (itself.is_not_finite)
        printf("The sum at site %d is infinite or NaN in one run: it or a part of it overflows.\n",
               own->number);
    else if (itself.digits >= few)
        printf("The sum at site %d loses %s%.1f digits by itself, so its terms cancel or are very "
               "many.\n",
               own->number, itself.is_lower_bound ? "at least " : "", itself.digits);
    if (total.digits - itself.digits >= 1)
        printf(
            "With the same inputs, no sum was seen to lose more than %.1f. The rest, at site %d, "
            "came after\nthe inputs had begun to differ. That is harmless in a value that tends "
            "to zero, like a residual.\n",
            itself.digits, worst->number);
}

static void print_verdict(const struct comparison *comparison, const struct survey *survey)
{
    const struct site *worst = survey->sites.all[0], *own = NULL;
    bool has_standard = false;
    for (int i = 0; i < survey->sites.count; i++) {
        const struct site *site = survey->sites.all[i];
        struct loss loss = site->worst_from_same_inputs;
        if (loss.differs && (!own || loss.digits > own->worst_from_same_inputs.digits))
            own = site;
        has_standard |= site != survey->sites.overflow && is_standard(site->routine);
    }

    if (survey->differing == 0) {
        print_agreement(comparison, survey);
    } else if (own) {
        print_causes(survey, worst, own);
    } else if (comparison->results_only) {
        fputs("Verdict: the runs differ. ", stdout);
        print_total(survey, worst);
        puts("Inputs were not compared, so the cause may be the order of summation or the "
             "decomposition.");
    } else {
        puts("Verdict: unknown. Results differ only where the inputs did, so the cause is not the "
             "order of\nthese sums. Compare two runs in exact mode to find it.");
    }
    const uint64_t untested = calls_without_reference(survey);
    if (untested > 0)
        printf("Not tested: %" PRIu64 " reduction%s exact in neither run. Look for "
               "shmemx_team_set_reduce_mode.\n",
               untested, untested == 1 ? " was" : "s were");
    if (has_standard)
        puts("The standard routines see one value from each PE, so sums in the program's own loops "
             "were not\ntested. To test those, pass their terms to a shmemx global routine.");
}

static bool has_exact_reference(const struct survey *survey)
{
    for (enum reduce_mode mode = MODE_FAST; mode < MODE_EXACT; mode++)
        if (survey->modes[mode][MODE_EXACT] > 0 || survey->modes[MODE_EXACT][mode] > 0)
            return true;
    return false;
}

void report_digits(const struct comparison *comparison, struct survey *survey)
{
    if (comparison->runs[0].model == &mpi_model)
        trouble("--digits needs a run in fast mode, and the MPI routines are always exact; "
                "--growth compares any two runs");
    if (!has_exact_reference(survey))
        trouble("--digits needs one run with SHMEM_REDUCE_MODE=exact and one with fast or ordered, "
                "and no call has such a pair of modes; --growth compares any two runs");
    print_sites(survey, print_losses);
    report_paths(stdout, comparison, survey);
    print_verdict(comparison, survey);
}
