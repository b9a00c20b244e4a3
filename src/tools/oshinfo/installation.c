#include "tools/oshinfo/installation.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "config.h"
#include "shmem_types.h"

#include "base/module.h"
#include "build_id.h"
#include "build_options.h"
#include "tools/oshinfo/report.h"

const char *command_directory(void)
{
    static char path[PATH_MAX];
    if (!path[0] && readlink("/proc/self/exe", path, sizeof path - 1) > 0)
        *strrchr(path, '/') = '\0';
    return path;
}

void use_installed_modules(void)
{
    static char directory[PATH_MAX];
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", command_directory(), BUILT_WITH_LIBDIR_FROM_BINDIR);
    if (*command_directory() && realpath(path, directory))
        shmemi_module_set_library_directory(directory);
}

static const char *or_else(const char *text, const char *fallback)
{
    return *text ? text : fallback;
}

void report_build(void)
{
    report_fact("version", PACKAGE_STRING " (OpenSHMEM %d.%d)", SHMEM_MAJOR_VERSION,
                SHMEM_MINOR_VERSION);
    report_fact("build", BUILD_ID);
    report_fact("commands in", "%s", or_else(command_directory(), "unknown, without /proc"));
    report_fact("options of configure", "%s", or_else(BUILT_WITH_OPTIONS, "none"));
    report_fact("C compiler", "%s (%s)", BUILT_WITH_C, __VERSION__);
    report_fact("Fortran compiler", "%s", or_else(BUILT_WITH_FORTRAN, "none"));
    report_fact("UCX module built", BUILT_WITH_UCX);
    report_fact("CUDA module built for", "%s", or_else(BUILT_WITH_GPU_CODE, "no GPU"));
    report_fact("default mode", DEFAULT_REDUCE_MODE);
}
