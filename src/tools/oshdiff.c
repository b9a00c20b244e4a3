/* oshdiff: the command line. */
#include "config.h"

#include <err.h>
#include <getopt.h>
#include <stdlib.h>

#include "tools/trace_report.h"

static const char usage[] =
    "usage: oshdiff [-r] [-t TEAM] [-x PATTERN]... DIR1 DIR2\n"
    "Name the first reduction that differs between two runs traced by SHMEM_REDUCE_TRACE.\n"
    "\n"
    "  -r, --results          compare results only, as for runs with different PE counts\n"
    "  -t, --team=TEAM        compare the results on this team\n"
    "  -x, --exclude=PATTERN  leave out the routines that match, such as '*_max_*'\n"
    "  -h, --help             print this text\n"
    "  -V, --version          print the version\n"
    "\n"
    "The exit status is 0 for no difference, 1 for a difference and 2 for trouble.\n";

static int flushed(int status)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        err(STATUS_TROUBLE, "standard output");
    return status;
}

static void parse_options(int argc, char **argv, struct comparison *comparison)
{
    static const struct option options[] = {
        {"results", no_argument, NULL, 'r'},       {"team", required_argument, NULL, 't'},
        {"exclude", required_argument, NULL, 'x'}, {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},       {NULL, 0, NULL, 0},
    };
    const char **pattern = comparison->excluded;
    for (int option; (option = getopt_long(argc, argv, "rt:x:hV", options, NULL)) != -1;) {
        switch (option) {
        case 'r':
            comparison->results_only = true;
            break;
        case 't':
            comparison->results_only = true;
            comparison->team = optarg;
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
            errx(STATUS_TROUBLE, "see oshdiff --help");
        }
    }
    if (argc - optind != 2)
        errx(STATUS_TROUBLE, "name two trace directories; see oshdiff --help");
}

int main(int argc, char **argv)
{
    static struct comparison comparison;
    comparison.excluded = calloc(argc, sizeof *comparison.excluded);
    if (!comparison.excluded)
        err(STATUS_TROUBLE, NULL);
    parse_options(argc, argv, &comparison);

    for (int run = 0; run < 2; run++)
        comparison.runs[run] = run_open(argv[optind + run]);
    if (comparison.runs[0].npes != comparison.runs[1].npes)
        comparison.results_only = true;

    struct outcome outcome = compare_runs(&comparison);
    if (outcome.differs) {
        report_difference(&comparison, &outcome);
        return flushed(STATUS_DIFFERENT);
    }
    if (outcome.calls_compared == 0 && outcome.calls_left_out > 0)
        errx(STATUS_TROUBLE, "nothing to compare: every reduction was left out%s",
             comparison.results_only && !comparison.team ? "; name a team with --team" : "");
    report_agreement(&comparison, &outcome);
    return flushed(STATUS_SAME);
}
