/* What could start a job: the mpirun that oshrun calls, srun, and the PMIx that PEs speak. */
#include <dlfcn.h>
#include <pmix.h>
#include <stdlib.h>
#include <string.h>

#include "build_options.h"
#include "tools/oshinfo/child.h"
#include "tools/oshinfo/report.h"
#include "tools/oshinfo/search_path.h"
#include "tools/oshinfo/sections.h"

static struct outcome answer;

static bool ask(const char *path, const char *option)
{
    enum { MOST_SHOWN = 1000 };
    if (run_command(path, option, &answer))
        return true;
    report_warning("%s %s %s", path, option, answer.failure.text);
    answer.output[MOST_SHOWN] = '\0';
    report_relay(answer.output);
    return false;
}

/* The loader's warnings may come before the version. */
static void report_version(const char *label, const char *mark)
{
    const char *line = strstr(answer.output, mark);
    line = line ? line : answer.output;
    while (line > answer.output && line[-1] != '\n')
        line--;
    report_fact(label, "%.*s", (int)strcspn(line, "\r\n"), line);
}

/* Chooses as oshrun does. */
static void report_mpirun(void)
{
    const char *name = getenv("REPROSHMEM_MPIRUN");
    name = name && *name ? name : BUILT_WITH_MPIRUN;
    char path[PATH_MAX];
    if (!find_command(name, path)) {
        report_warning("oshrun calls %s, which was not found: install Open MPI, or name its mpirun "
                       "in REPROSHMEM_MPIRUN",
                       name);
        return;
    }
    report_fact("oshrun calls", "%s", path);
    if (!ask(path, "--version"))
        return;
    report_version("its version", "(Open");
    if (!strstr(answer.output, "(Open MPI)") && !strstr(answer.output, "(OpenRTE)"))
        report_warning("that is not Open MPI's mpirun: name one in REPROSHMEM_MPIRUN");
}

/* The list has a line for each plug-in, which older versions start with "srun: ". An error about a
 * plug-in that cannot be loaded names pmix too. */
static bool lists_pmix(char *text)
{
    for (char *line; (line = strsep(&text, "\n"));) {
        if (strncmp(line, "srun:", strlen("srun:")) == 0)
            line += strlen("srun:");
        if (strncmp(line + strspn(line, " \t"), "pmix", strlen("pmix")) == 0)
            return true;
    }
    return false;
}

static void report_srun(void)
{
    char path[PATH_MAX];
    if (!find_command("srun", path)) {
        report_fact("srun", "not in PATH");
        return;
    }
    report_fact("srun", "%s", path);
    if (!ask(path, "--version"))
        return;
    report_version("its version", "slurm");
    if (!ask(path, "--mpi=list"))
        return;
    const bool offers_pmix = lists_pmix(answer.output);
    report_fact("srun offers pmix", offers_pmix ? "yes" : "no");
    if (!offers_pmix)
        report_warning("srun cannot start our programs: use oshrun inside the allocation");
}

void report_launchers(void)
{
    const char *version = PMIx_Get_version();
    Dl_info library;
    report_fact("PMIx", "%s", version);
    if (dladdr(dlsym(RTLD_DEFAULT, "PMIx_Get_version"), &library))
        report_fact("its library", "%s", library.dli_fname);
    report_mpirun();
    report_srun();
}
