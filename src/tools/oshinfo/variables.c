#include "tools/oshinfo/variables.h"

#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#include "tools/oshinfo/child.h"
#include "tools/oshinfo/report.h"

static const struct {
    const char *name, *old_name, *fallback;
} ours[VARIABLE_COUNT] = {
#define VARIABLE(name, kind, scope, has_old_name, choices, fallback, description) \
    {"SHMEM_" #name, (has_old_name) ? "SMA_" #name : NULL, fallback},
#include "base/variables.def"
#undef VARIABLE
};

/* A report is pasted in public, so this names only what bears on a job. The launchers' own
 * variables are left out, since they include keys. */
static const char *const others[] = {
    "SHMEM_*",        "SMA_*",           "REPROSHMEM_*", "UCX_*", "CUDA_VISIBLE_DEVICES",
    "SLURM_MPI_TYPE", "LD_LIBRARY_PATH", "LD_PRELOAD",
};

static bool is_named(const char *entry, const char *name)
{
    return name && strncmp(entry, name, strlen(name)) == 0 && entry[strlen(name)] == '=';
}

static char *entry_of(const char *name)
{
    for (char **entry = environ; entry && *entry; entry++)
        if (is_named(*entry, name))
            return *entry;
    return NULL;
}

/* The library stops at the first invalid variable, so it is shown one at a time. */
bool read_variable_alone(enum variable variable, struct problem *problem)
{
    char **const whole = environ;
    char *alone[] = {entry_of(ours[variable].name), entry_of(ours[variable].old_name), NULL};
    environ = alone[0] ? alone : alone + 1;
    const bool is_valid = shmemi_settings_read(0, problem);
    environ = whole;
    return is_valid;
}

static bool copy_name(const char *entry, char *name, size_t capacity)
{
    snprintf(name, capacity, "%.*s", (int)strcspn(entry, "="), entry);
    return strchr(entry, '=');
}

static void report_entry(const char *entry)
{
    char name[256];
    if (entry && copy_name(entry, name, sizeof name))
        report_fact(name, "\"%s\"", strchr(entry, '=') + 1);
}

static void report_ours(enum variable variable)
{
    const char *entry = entry_of(ours[variable].name);
    const char *old_entry = entry_of(ours[variable].old_name);
    if (!entry && !old_entry)
        report_fact(ours[variable].name, "unset (%s)", ours[variable].fallback);
    report_entry(entry);
    report_entry(old_entry);
    struct problem problem = {0};
    if (!read_variable_alone(variable, &problem))
        report_warning("%s", problem.text);
}

static bool is_other_of_interest(const char *entry)
{
    for (int variable = 0; variable < VARIABLE_COUNT; variable++)
        if (is_named(entry, ours[variable].name) || is_named(entry, ours[variable].old_name))
            return false;
    char name[256];
    copy_name(entry, name, sizeof name);
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        if (fnmatch(others[i], name, 0) == 0)
            return true;
    return false;
}

/* The library prints these itself, as a PE and without escapes. */
static void report_typos(void)
{
    static struct outcome outcome;
    if (!run_function(shmemi_settings_warn_of_typos, time_limit, &outcome))
        report_warning("the search for misspelt names %s", outcome.failure.text);
    for (char *rest = outcome.output, *line; (line = strsep(&rest, "\n"));) {
        const char *label = strstr(line, "warning: ");
        if (*line)
            report_warning("%s", label ? label + strlen("warning: ") : line);
    }
}

void report_variables(void)
{
    for (int variable = 0; variable < VARIABLE_COUNT; variable++)
        report_ours(variable);
    for (char **entry = environ; entry && *entry; entry++)
        if (is_other_of_interest(*entry))
            report_entry(*entry);
    report_typos();
}
