/* oshdiff: the command line, and which traces are compared with which. */
#include "config.h"

#include <err.h>
#include <getopt.h>
#include <stdlib.h>

#include "tools/oshdiff/report.h"
#include "tools/oshdiff/report_survey.h"
#include "tools/oshdiff/text.h"

static const char usage[] =
    "usage: oshdiff [-g | -c | -d] [-r] [-t TEAM] [-x PATTERN]... DIR1 DIR2\n"
    "Show where and how far two runs differ that were traced by SHMEM_REDUCE_TRACE.\n"
    "Without -g, -c or -d, show the first reduction that differs.\n"
    "\n"
    "  -g, --growth           show how the difference grows at each call site\n"
    "  -c, --csv              print the distance of each reduction's results as CSV\n"
    "  -d, --digits           show which sums lose digits, from runs in fast and exact mode\n"
    "  -r, --results          compare results only, as for runs with different PE counts\n"
    "  -t, --team=TEAM        compare the results on this team or communicator\n"
    "  -x, --exclude=PATTERN  leave out the routines that match, such as '*_max_*'\n"
    "  -h, --help             print this text\n"
    "  -V, --version          print the version\n"
    "\n"
    "The exit status is 0 for no difference, 1 for a difference and 2 for trouble.\n";

struct options {
    bool growth, csv, digits, results_only;
    const char *team;
    const char **excluded;
};

static int flushed(enum status status)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        err(STATUS_TROUBLE, "standard output");
    return status;
}

/* getopt's own message would print the word as it is. */
static _Noreturn void refuse_option(int kind, const char *word)
{
    if (kind == ':')
        trouble("%s needs an argument; see oshdiff --help", word);
    if (optopt && strncmp(word, "--", 2) != 0)
        trouble("invalid option -%c; see oshdiff --help", optopt);
    trouble("invalid option %s; see oshdiff --help", word);
}

static void parse_options(int argc, char **argv, struct options *chosen)
{
    static const struct option options[] = {
        {"growth", no_argument, NULL, 'g'},
        {"csv", no_argument, NULL, 'c'},
        {"digits", no_argument, NULL, 'd'},
        {"results", no_argument, NULL, 'r'},
        {"team", required_argument, NULL, 't'},
        {"exclude", required_argument, NULL, 'x'},
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},
        {NULL, 0, NULL, 0},
    };
    const char **pattern = chosen->excluded = allocated(calloc(argc, sizeof *chosen->excluded));
    for (int option; (option = getopt_long(argc, argv, ":gcdrt:x:hV", options, NULL)) != -1;) {
        switch (option) {
        case 'g':
            chosen->growth = true;
            break;
        case 'c':
            chosen->csv = true;
            break;
        case 'd':
            chosen->digits = true;
            break;
        case 'r':
            chosen->results_only = true;
            break;
        case 't':
            chosen->results_only = true;
            chosen->team = optarg;
            break;
        case 'x':
            *pattern++ = optarg;
            break;
        case 'h':
            fputs(usage, stdout);
            exit(flushed(STATUS_SAME));
        case 'V':
            puts("oshdiff (" PACKAGE_NAME ") " PACKAGE_VERSION);
            exit(flushed(STATUS_SAME));
        default:
            refuse_option(option, argv[optind - 1]);
        }
    }
    if (chosen->growth && chosen->digits)
        trouble("choose one of --growth and --digits");
    if (argc - optind != 2)
        trouble("name two trace directories; see oshdiff --help");
}

/* CSV has standard output to itself. */
static FILE *notes(const struct options *options)
{
    if (!options->csv)
        return stdout;
    fflush(stdout);
    return stderr;
}

/* What the comparisons of both models found */
struct tally {
    bool differs;
    uint64_t compared, left_out;
};

static void add_to(struct tally *tally, bool differs, const struct coverage *coverage)
{
    tally->differs |= differs;
    tally->compared += coverage->compared;
    tally->left_out += coverage->left_out;
}

static void show_first_difference(struct comparison *comparison, struct tally *tally)
{
    struct outcome outcome = compare_runs(comparison);
    if (outcome.first.exists) {
        report_difference(comparison, &outcome);
    } else {
        if (outcome.coverage.compared > 0 || outcome.coverage.left_out == 0)
            report_agreement(comparison, &outcome.coverage);
        report_omissions(stdout, comparison, &outcome.coverage);
    }
    add_to(tally, outcome.first.exists, &outcome.coverage);
    free(outcome.differs_on);
}

static void show_survey(const struct options *options, const struct comparison *comparison,
                        struct tally *tally)
{
    struct survey survey = survey_runs(comparison, options->csv ? print_csv_row : NULL);
    bool has_table =
        !options->csv && (survey.coverage.compared > 0 || survey.coverage.left_out == 0);
    /* The MPI routines are always exact, so they can only inherit a loss. */
    bool has_verdict = has_table && options->digits && survey.coverage.compared > 0 &&
                       (comparison->runs[0].model == &shmem_model || tally->compared == 0);
    if (has_verdict) {
        report_digits(comparison, &survey);
    } else {
        if (has_table)
            report_growth(&survey);
        report_paths(notes(options), comparison, &survey);
    }
    report_omissions(notes(options), comparison, &survey.coverage);
    add_to(tally, survey.differing > 0 || survey.other_inputs > 0 || took_other_paths(&survey),
           &survey.coverage);
    sites_free(&survey.sites);
}

static void compare_model(const struct options *options, struct comparison *comparison,
                          struct tally *tally)
{
    const struct run *runs = comparison->runs;
    if (runs[0].npes != runs[1].npes)
        fprintf(notes(options), "The runs have %d and %d %ss, so only results are compared.\n",
                runs[0].npes, runs[1].npes, runs[0].model->member);
    if (options->growth || options->csv || options->digits)
        show_survey(options, comparison, tally);
    else
        show_first_difference(comparison, tally);
}

/* Returns the run that lacks the model's files or the chosen team, or -1. */
static int prepare(const struct options *options, struct comparison *comparison)
{
    const struct run *runs = comparison->runs;
    comparison->results_only = options->results_only || runs[0].npes != runs[1].npes;
    comparison->team = options->team;
    comparison->excluded = options->excluded;
    for (int run = 0; run < 2; run++) {
        comparison->speakers[run] =
            options->team ? run_first_member(&runs[run], options->team) : runs[run].first_pe;
        if (comparison->speakers[run] < 0)
            return run;
    }
    return -1;
}

/* A rank writes no file until it calls, so a run without any made no such calls. */
static void note_idle_ranks(const struct options *options, const struct run *idle,
                            const struct run *idle_pes, struct tally *tally)
{
    if (idle_pes->version == 1) {
        fprintf(notes(options),
                "Left out: the MPI routines, which %s does not hold in format version 1.\n",
                idle->name);
        return;
    }
    fprintf(notes(options),
            "Only one run called the MPI routines: %s has no " TRACE_RANK_STEM "-N.trace.\n",
            idle->name);
    tally->differs = true;
}

int main(int argc, char **argv)
{
    static struct options options;
    static struct comparison shmem, mpi;
    parse_options(argc, argv, &options);
    for (int run = 0; run < 2; run++) {
        const char *directory = argv[optind + run];
        shmem.runs[run] = run_open(directory, &shmem_model);
        mpi.runs[run] = run_open(directory, &mpi_model);
        if (shmem.runs[run].npes == 0 && mpi.runs[run].npes == 0)
            trouble("%s has no pe-N.trace or rank-N.trace: name a directory that "
                    "SHMEM_REDUCE_TRACE has filled",
                    directory);
    }
    for (int run = 0; run < 2; run++)
        if (shmem.runs[run].npes == 0 && shmem.runs[!run].npes > 0)
            trouble("%s has traces of OpenSHMEM and %s has none: compare two runs of one program",
                    shmem.runs[!run].directory, shmem.runs[run].directory);

    int without_shmem = prepare(&options, &shmem), without_mpi = prepare(&options, &mpi);
    if (without_shmem >= 0 && without_mpi >= 0)
        trouble("%s holds no reduction on a team named %s",
                argv[optind + max_int(without_shmem, without_mpi)], options.team);

    struct tally tally = {0};
    bool has_headings = without_shmem < 0 && without_mpi < 0 && !options.csv;
    if (options.csv)
        print_csv_heading();
    if (has_headings)
        puts("== OpenSHMEM routines");
    if (without_shmem < 0)
        compare_model(&options, &shmem, &tally);
    if (has_headings)
        puts("\n== MPI routines");
    if (without_mpi < 0)
        compare_model(&options, &mpi, &tally);
    else if (!options.team && mpi.runs[!without_mpi].npes > 0)
        note_idle_ranks(&options, &mpi.runs[without_mpi], &shmem.runs[without_mpi], &tally);

    if (!tally.differs && tally.compared == 0 && tally.left_out > 0)
        trouble("nothing to compare: every reduction was left out%s",
                (without_shmem < 0 ? shmem : mpi).results_only && !options.team
                    ? "; name a team with --team"
                    : "");
    return flushed(tally.differs ? STATUS_DIFFERENT : STATUS_SAME);
}
