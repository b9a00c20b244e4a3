#include "job/machine.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/mempolicy.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/common.h"

/* Leaves the text empty if the file cannot be read. */
static size_t read_text(const char *path, char *text, size_t capacity)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? 0 : read(fd, text, capacity - 1);
    if (fd >= 0)
        close(fd);
    length = length < 0 ? 0 : length;
    text[length] = '\0';
    return (size_t)length;
}

static uint64_t read_number(const char *path, uint64_t fallback)
{
    char text[64], *end;
    read_text(path, text, sizeof text);
    uint64_t number = strtoull(text, &end, 10);
    return end == text ? fallback : number;
}

static uint64_t inode_of(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status.st_ino : 0;
}

uint64_t shmemi_machine_identity(void)
{
    char name[HOST_NAME_MAX + 1] = "", boot[64];
    gethostname(name, sizeof name - 1);
    size_t length = read_text("/proc/sys/kernel/random/boot_id", boot, sizeof boot);
    uint64_t identity = hash_bytes(inode_of("/proc/self/ns/net"), boot, length);
    return hash_bytes(identity, name, strlen(name));
}

uint64_t shmemi_machine_pid_space(void)
{
    return inode_of("/proc/self/ns/pid");
}

/* The least limit of a control group and its ancestors. Shortens group as it goes. */
static uint64_t group_limit(const char *root, char *group, const char *file)
{
    uint64_t least = UINT64_MAX;
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        char path[2 * PATH_MAX];
        *end = '\0';
        (void)snprintf(path, sizeof path, "%s%s/%s", root, group, file);
        least = min_size(least, read_number(path, UINT64_MAX));
    }
    return least;
}

uint64_t shmemi_machine_memory(void)
{
    uint64_t memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    char groups[PATH_MAX], *rest = groups;
    read_text("/proc/self/cgroup", groups, sizeof groups);
    for (char *line; (line = strsep(&rest, "\n"));) {
        char *version_1 = strstr(line, ":memory:");
        if (version_1)
            memory = min_size(memory,
                              group_limit("/sys/fs/cgroup/memory", version_1 + strlen(":memory:"),
                                          "memory.limit_in_bytes"));
        else if (strncmp(line, "0::", 3) == 0)
            memory = min_size(memory, group_limit("/sys/fs/cgroup", line + 3, "memory.max"));
    }
    return memory;
}

static uint64_t limit_on(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY ? limit.rlim_cur
                                                                               : UINT64_MAX;
}

uint64_t shmemi_machine_address_space(void)
{
    uint64_t limit = limit_on(RLIMIT_AS);
    if (limit == UINT64_MAX)
        return limit;
    uint64_t used = read_number("/proc/self/statm", 0) * (uint64_t)sysconf(_SC_PAGESIZE);
    return limit > used ? limit - used : 0;
}

uint64_t shmemi_machine_file_size(void)
{
    return limit_on(RLIMIT_FSIZE);
}

const char *shmemi_machine_remedy(int error)
{
    switch (error) {
    case EMFILE:
    case ETOOMANYREFS:
        return ": raise ulimit -n";
    case EFBIG:
        return ": raise ulimit -f";
    case ENOMEM:
        return ": free some memory, or raise ulimit -v";
    default:
        return "";
    }
}

bool shmemi_machine_has_pinned_memory(void)
{
    char status[8192];
    read_text("/proc/self/status", status, sizeof status);
    const char *line = strstr(status, "\nVmPin:");
    return line && strtoull(line + strlen("\nVmPin:"), NULL, 10) > 0;
}

bool shmemi_machine_interleaves_memory(void)
{
    enum { WEIGHTED_INTERLEAVE = 6 }; /* of Linux 6.9 */
    int mode = MPOL_DEFAULT;
    syscall(SYS_get_mempolicy, &mode, NULL, 0UL, NULL, 0UL);
    mode &= ~MPOL_MODE_FLAGS;
    return mode == MPOL_INTERLEAVE || mode == WEIGHTED_INTERLEAVE;
}

/* Such a file reads "always [madvise] never". */
static void read_bracketed_word(const char *path, char *word, size_t capacity)
{
    char text[128];
    read_text(path, text, sizeof text);
    const char *start = strchr(text, '[');
    start = start ? start + 1 : "";
    (void)snprintf(word, capacity, "%.*s", (int)strcspn(start, "]"), start);
}

#define TRANSPARENT "/sys/kernel/mm/transparent_hugepage/"

struct transparent_huge_pages shmemi_machine_transparent_huge_pages(void)
{
    struct transparent_huge_pages pages = {
        .bytes = read_number(TRANSPARENT "hpage_pmd_size", 0),
        /* Any other value leaves them to those who ask. */
        .are_off_for_this_process = prctl(PR_GET_THP_DISABLE, 0UL, 0UL, 0UL, 0UL) == 1,
        /* The kernel checks the advice before it sees that the range is empty. */
        .can_collapse = madvise(NULL, 0, MADV_COLLAPSE) == 0,
    };
    read_bracketed_word(TRANSPARENT "enabled", pages.for_private_memory,
                        sizeof pages.for_private_memory);
    read_bracketed_word(TRANSPARENT "shmem_enabled", pages.for_shared_memory,
                        sizeof pages.for_shared_memory);
    return pages;
}

static uint64_t count_in_pool(uint64_t page_bytes, const char *kind)
{
    char path[128];
    (void)snprintf(path, sizeof path,
                   "/sys/kernel/mm/hugepages/hugepages-%" PRIu64 "kB/%s_hugepages",
                   page_bytes / KIB, kind);
    return read_number(path, 0);
}

struct huge_page_pool shmemi_machine_huge_page_pool(uint64_t page_bytes)
{
    uint64_t unused = count_in_pool(page_bytes, "free");
    uint64_t reserved = min_size(count_in_pool(page_bytes, "resv"), unused);
    return (struct huge_page_pool){count_in_pool(page_bytes, "nr"), unused - reserved};
}
