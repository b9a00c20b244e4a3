/* What all PEs must know of each other before any memory is shared, found by one reduction. */
#ifndef JOB_CENSUS_H
#define JOB_CENSUS_H

#include "base/message.h"

enum { NO_PE = INT32_MAX };

/* Consecutive PEs that run one program on one machine. The limits are the least of theirs. */
struct cohort {
    uint64_t pes;
    uint64_t machine, program;
    uint64_t memory, address_space;
};

struct census {
    int32_t first_failed, first_deterministic; /* or NO_PE */
    uint64_t file_size, descriptors;           /* the least limits */
    uint64_t cohort_count;
    struct cohort cohorts[]; /* in the order of the PEs; the job-wide settings follow */
};

/* Collective. Unless a PE has failed, it also merges the job-wide settings. A contradiction between
 * them becomes the problem of the PE that finds it. The caller frees the result. */
struct census *shmemi_take_census(int pe, int npes, uint64_t program, bool is_deterministic,
                                  struct problem *problem);

#endif
