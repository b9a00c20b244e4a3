/* What the operating system says about where this process runs, and what it may use. */
#ifndef JOB_MACHINE_H
#define JOB_MACHINE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>

/* Of Linux 5.14 and 6.1, which may be newer than the headers. */
#ifndef MADV_POPULATE_READ
#define MADV_POPULATE_READ 22
#endif
#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25
#endif

/* Equal for processes that can reach each other's abstract sockets, and so share memory. */
uint64_t shmemi_machine_identity(void);
/* Equal for processes that agree on process numbers. */
uint64_t shmemi_machine_pid_space(void);

/* Physical memory, or less if a control group limits it. */
uint64_t shmemi_machine_memory(void);
/* What ulimit -v still allows, and what ulimit -f allows; UINT64_MAX without a limit. */
uint64_t shmemi_machine_address_space(void);
uint64_t shmemi_machine_file_size(void);
/* How a message about this error number ends: such as ": raise ulimit -n", or empty if no limit
 * can be its cause. */
const char *shmemi_machine_remedy(int error);

/* Whether a device, such as a network card, has pinned some of this process's memory. */
bool shmemi_machine_has_pinned_memory(void);
/* Whether the memory policy deals pages round the NUMA nodes, as under numactl --interleave. */
bool shmemi_machine_interleaves_memory(void);

/* The words are the kernel's, such as "never", and empty if it does not show them. */
struct transparent_huge_pages {
    uint64_t bytes;                /* of one page; 0 if there are none */
    char for_private_memory[16];   /* the file "enabled" */
    char for_shared_memory[16];    /* the file "shmem_enabled" */
    bool are_off_for_this_process; /* by PR_SET_THP_DISABLE */
    bool can_collapse;             /* the kernel has MADV_COLLAPSE */
};
struct transparent_huge_pages shmemi_machine_transparent_huge_pages(void);

/* The pages that the administrator has set aside. */
struct huge_page_pool {
    uint64_t pages, available;
};
struct huge_page_pool shmemi_machine_huge_page_pool(uint64_t page_bytes);

#endif
