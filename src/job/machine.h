/* What the operating system says about where this process runs, and what it may use. */
#ifndef JOB_MACHINE_H
#define JOB_MACHINE_H

#include <stdint.h>

/* Equal for processes that can reach each other's abstract sockets, and so share memory. */
uint64_t shmemi_machine_identity(void);
/* Equal for processes that agree on process numbers. */
uint64_t shmemi_machine_pid_space(void);

/* Physical memory, or less if a control group limits it. */
uint64_t shmemi_machine_memory(void);
/* What ulimit -v still allows, and what ulimit -f allows; UINT64_MAX without a limit. */
uint64_t shmemi_machine_address_space(void);
uint64_t shmemi_machine_file_size(void);

#endif
