/* The network's and the GPU's modules, loaded as a job would load them. */
#include <dlfcn.h>
#include <string.h>

#include "base/module.h"
#include "build_options.h"
#include "memory/gpu.h"
#include "tools/oshinfo/child.h"
#include "tools/oshinfo/installation.h"
#include "tools/oshinfo/report.h"
#include "tools/oshinfo/sections.h"
#include "transport/ucx/survey.h"

/* Returns whether to load it. For one that was built but is missing, that gives the remedy. */
static bool report_module(const char *name, bool was_built)
{
    char path[PATH_MAX];
    use_installed_modules();
    const bool exists = shmemi_module_find(path, name);
    report_fact("module", "%s", exists ? path : was_built ? "missing" : "not built");
    return exists || was_built;
}

static void report_transport(const char *transport)
{
    report_fact("transport/device", "%s", transport);
}

void report_network(void)
{
    if (!report_module("ucx", strcmp(BUILT_WITH_UCX, "yes") == 0))
        return;
    struct problem problem = {0};
    const struct net_survey *survey =
        shmemi_module_load("ucx", "shmemi_net_survey", NET_SURVEY_VERSION, &problem);
    if (!survey) {
        report_warning("%s", problem.text);
        return;
    }
    report_fact("UCX", "%s", survey->ucx_version());
    const char *refusal = survey->list_transports(report_transport, child_fail);
    if (refusal)
        report_warning("%s", refusal);
}

/* From the CUDA driver's stable interface. Each returns 0 or an error's number. */
struct driver {
    int (*get_version)(int *version);
    int (*start)(unsigned flags);
    int (*count_devices)(int *count);
    int (*get_device)(int *device, int ordinal);
    int (*get_name)(char *name, int capacity, int device);
};

static bool look_up(void *library, const char *name, void *function)
{
    void *address = dlsym(library, name);
    memcpy(function, &address, sizeof address);
    return address;
}

/* The driver is asked directly, so that a build without the module shows the GPUs too. Returns
 * whether there is one. */
static bool report_driver(void)
{
    struct driver driver;
    void *library = dlopen("libcuda.so.1", RTLD_LAZY);
    if (!library || !look_up(library, "cuDriverGetVersion", &driver.get_version) ||
        !look_up(library, "cuInit", &driver.start) ||
        !look_up(library, "cuDeviceGetCount", &driver.count_devices) ||
        !look_up(library, "cuDeviceGet", &driver.get_device) ||
        !look_up(library, "cuDeviceGetName", &driver.get_name)) {
        report_fact("NVIDIA driver", "none (%s)", dlerror());
        return library;
    }
    int version = 0, count = 0;
    driver.get_version(&version);
    report_fact("NVIDIA driver", "for CUDA %d.%d", version / 1000, version % 1000 / 10);
    int error = driver.start(0);
    if (error || (error = driver.count_devices(&count)))
        report_fact("GPUs", "none (CUDA error %d)", error);
    for (int ordinal = 0, device; ordinal < count; ordinal++) {
        char name[256] = "";
        if (driver.get_device(&device, ordinal) == 0)
            driver.get_name(name, sizeof name - 1, device);
        report_fact("GPU", "%d: %s", ordinal, name);
    }
    return true;
}

void report_gpu(void)
{
    const bool has_module = report_module("cuda", strlen(BUILT_WITH_GPU_CODE) > 0);
    const bool has_driver = report_driver();
    struct problem problem = {0};
    if (!has_module)
        report_fact("GPU memory can be used", "no");
    else if (shmemi_gpu_load(&problem))
        report_fact("GPU memory can be used", "yes");
    else if (has_driver)
        report_warning("%s", problem.text);
    else
        report_fact("GPU memory can be used", "no (%s)", problem.text);
}
