/* The machine that this runs on, and what a PE in our place could use of it. */
#include <gnu/libc-version.h>
#include <inttypes.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "kernel/kernel.h"
#include "memory/huge_method.h"
#include "runtime/isa.h"
#include "tools/oshinfo/report.h"
#include "tools/oshinfo/sections.h"
#include "tools/oshinfo/variables.h"

static int usable_processors(void)
{
    cpu_set_t allowed[16];
    return sched_getaffinity(0, sizeof allowed, allowed) == 0 ? CPU_COUNT_S(sizeof allowed, allowed)
                                                              : 0;
}

void report_node(void)
{
    struct utsname system = {0};
    uname(&system);
    report_fact("host", "%s", system.nodename);
    report_fact("system", "%s %s on %s, glibc %s", system.sysname, system.release, system.machine,
                gnu_get_libc_version());
    report_fact("processors", "%d usable, of %ld", usable_processors(),
                sysconf(_SC_NPROCESSORS_ONLN));
    report_fact("memory for jobs", "%" PRIu64 " MiB", shmemi_machine_memory() / MIB);
    report_fact("user", geteuid() == 0 ? "root" : "ordinary");
}

void report_kernels(void)
{
    struct problem problem = {0};
    report_fact("this processor allows", "%s", shmemi_kernel_select(""));
    if (read_variable_alone(VAR_ISA, &problem))
        shmemi_choose_isa(&problem);
    if (has_problem(&problem))
        report_warning("%s", problem.text);
    else
        report_fact("chosen", "%s", shmemi_kernel_name());
}

static const char *or_unknown(const char *word)
{
    return *word ? word : "unknown";
}

void report_huge_pages(void)
{
    const struct transparent_huge_pages system = shmemi_machine_transparent_huge_pages();
    const struct huge_page_pool pool = shmemi_machine_huge_page_pool(HUGE_PAGE);
    report_fact("transparent", "%" PRIu64 " KiB; enabled is %s; shmem_enabled is %s",
                system.bytes / KIB, or_unknown(system.for_private_memory),
                or_unknown(system.for_shared_memory));
    report_fact("MADV_COLLAPSE", system.can_collapse ? "yes" : "no");
    report_fact("pool of 2 MiB pages", "%" PRIu64 " MiB available, of %" PRIu64,
                pool.available * HUGE_PAGE / MIB, pool.pages * HUGE_PAGE / MIB);

    uint64_t choice = HUGE_PAGES_AUTO;
    if (!shmemi_setting_peek(VAR_HUGE_PAGES, &choice))
        return;
    const struct huge_verdict verdict = shmemi_huge_method_choose(&(struct huge_circumstances){
        .choice = (enum huge_page_choice)choice,
        .system = system,
        .is_interleaved = shmemi_machine_interleaves_memory(),
    });
    const bool may_use_pool = choice == HUGE_PAGES_POOL && pool.available;
    report_fact("a heap on one node gets", "%s%s",
                may_use_pool ? "huge pages from the pool if it fits, or else " : "",
                verdict.description);
}

static const char *amount(char text[32], rlim_t limit, bool is_in_bytes)
{
    if (limit == RLIM_INFINITY)
        return "unlimited";
    snprintf(text, 32, is_in_bytes ? "%zu KiB" : "%zu", is_in_bytes ? limit / KIB : limit);
    return text;
}

static void report_limit(const char *label, int resource, bool is_in_bytes)
{
    struct rlimit limit = {0};
    char soft[32], hard[32];
    getrlimit(resource, &limit);
    report_fact(label, "soft %s, hard %s", amount(soft, limit.rlim_cur, is_in_bytes),
                amount(hard, limit.rlim_max, is_in_bytes));
}

void report_limits(void)
{
    report_limit("locked memory (ulimit -l)", RLIMIT_MEMLOCK, true);
    report_limit("descriptors (ulimit -n)", RLIMIT_NOFILE, false);
    report_limit("address space (ulimit -v)", RLIMIT_AS, true);
    report_limit("file size (ulimit -f)", RLIMIT_FSIZE, true);
    report_limit("stack (ulimit -s)", RLIMIT_STACK, true);
    report_limit("processes (ulimit -u)", RLIMIT_NPROC, false);
}
