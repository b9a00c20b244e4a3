/* oshinfo: the command line, and the order of the report. */
#include "config.h"

#include <err.h>
#include <getopt.h>
#include <stdlib.h>

#include "base/parse.h"
#include "tools/oshinfo/child.h"
#include "tools/oshinfo/installation.h"
#include "tools/oshinfo/report.h"
#include "tools/oshinfo/sections.h"
#include "tools/oshinfo/variables.h"

enum { STATUS_TROUBLE = 2 };

static const char usage[] =
    "usage: oshinfo [-t SECONDS]\n"
    "Describe this installation of ReproSHMEM, this node and the settings, for a bug report.\n"
    "\n"
    "  -t, --timeout=SECONDS  give up on a launcher or a device after this long (default: 10)\n"
    "  -h, --help             print this text\n"
    "  -V, --version          print the version\n";

static const struct section {
    const char *heading;
    void (*report)(void);
    /* How many time limits it may take. One with none touches no device, command or file system
     * that could hang, and needs no process of its own. */
    unsigned time_limits;
} sections[] = {
    {"Build", report_build, 0},       {"Node", report_node, 0},
    {"Commands", report_commands, 1}, {"Launchers", report_launchers, 4},
    {"Network", report_network, 1},   {"Kernels", report_kernels, 0},
    {"GPU", report_gpu, 1},           {"Huge pages", report_huge_pages, 0},
    {"Limits", report_limits, 0},     {"Variables", report_variables, 0},
};

static const struct section *current;

static void report_from_child(void)
{
    report_to(stdout);
    current->report();
}

static void report_section(const struct section *section)
{
    static struct outcome outcome;
    report_heading(section->heading);
    if (!section->time_limits) {
        section->report();
        return;
    }
    current = section;
    const uint64_t limit = section->time_limits * min_size(time_limit, UINT64_MAX / 4);
    const bool has_ended_well = run_function(report_from_child, limit, &outcome);
    report_relay(outcome.output);
    if (!has_ended_well)
        report_warning("this part of the report %s", outcome.failure.text);
}

static _Noreturn void print_and_exit(const char *text)
{
    if (fputs(text, stdout) < 0 || fflush(stdout) != 0)
        err(STATUS_TROUBLE, "standard output");
    exit(EXIT_SUCCESS);
}

/* Arguments are not quoted back, since they could hold control characters. */
static void parse_options(int argc, char **argv)
{
    static const struct option options[] = {
        {"timeout", required_argument, NULL, 't'},
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'},
        {NULL, 0, NULL, 0},
    };
    for (int option; (option = getopt_long(argc, argv, ":t:hV", options, NULL)) != -1;) {
        if (option == 'h')
            print_and_exit(usage);
        if (option == 'V')
            print_and_exit("oshinfo (" PACKAGE_NAME ") " PACKAGE_VERSION "\n");
        if (option == '?')
            errx(STATUS_TROUBLE, "unknown option; see oshinfo --help");
        if (option == ':' || !shmemi_parse_seconds(optarg, &time_limit))
            errx(STATUS_TROUBLE, "--timeout takes a number of seconds above 0, such as 30 or 0.5");
    }
    if (optind < argc)
        errx(STATUS_TROUBLE, "it takes no arguments; see oshinfo --help");
}

/* The report is printed in one go, so that those of several nodes mix as little as they can. */
int main(int argc, char **argv)
{
    static char *text;
    size_t length;
    parse_options(argc, argv);
    FILE *report = open_memstream(&text, &length);
    if (!report)
        err(STATUS_TROUBLE, NULL);
    report_to(report);
    for (size_t i = 0; i < sizeof sections / sizeof *sections; i++)
        report_section(&sections[i]);
    if (fclose(report) != 0)
        err(STATUS_TROUBLE, NULL);
    print_and_exit(text + 1); /* without the empty line before the first heading */
}
