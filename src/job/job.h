/* Who the PEs are, where they run, and what they have agreed on. */
#ifndef JOB_JOB_H
#define JOB_JOB_H

#include <sys/types.h>

#include "base/message.h"

struct pe {
    int32_t node;       /* nodes are numbered in the order of their first PEs */
    int32_t local_rank; /* the PE's number on this PE's node, or -1 if it is elsewhere */
    uint64_t program;   /* equal for PEs whose static data corresponds */
};

/* A PE of this node, as its operating system knows it. */
struct process {
    uint64_t socket_name;
    pid_t pid; /* 0 if it is in another PID namespace */
};

/* Written during start-up and finalisation only. A node is the PEs that map each other's memory,
 * so with SHMEM_TRANSPORT=ucx each PE is one. */
struct job {
    int pe;
    int npes; /* 0 while the library is not running */
    struct pe *pes;
    int nodes;
    int *first_pes; /* of each node */
    int local_rank, local_size;
    int *local_pes;
    struct process previous_process, next_process; /* in a ring of the node's PEs */
    int machine_pes;         /* those on this machine, whatever the transport */
    size_t heap_bytes;       /* the same on all PEs */
    size_t own_bytes;        /* room for the library's own shared data; the same on all PEs */
    size_t descriptor_limit; /* the least ulimit -n of any PE */
    int deterministic_pe;    /* one built with SHMEM_REDUCTION_DETERMINISTIC, or -1 */
};

extern HIDDEN struct job shmemi_job;

struct introduction {
    uint64_t program, socket_name;
    bool is_deterministic;
};

/* Collective. Fills shmemi_job and merges the job-wide settings. Like shmemi_job_agree, it fails on
 * all PEs or on none. */
bool shmemi_job_join(int pe, int npes, const struct introduction *introduction,
                     struct problem *problem);
void shmemi_job_leave(void);

/* Collective. Returns whether no PE has a problem. The first PE that has one reports it, before any
 * PE returns. */
bool shmemi_job_agree(const struct problem *problem);

#endif
