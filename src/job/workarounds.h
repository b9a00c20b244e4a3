/* What particular launchers need beyond PMIx's standard. */
#ifndef JOB_WORKAROUNDS_H
#define JOB_WORKAROUNDS_H

#include "base/common.h"

/* Like getenv, for a variable that a launcher sets. NULL if it is left over from another job. */
const char *shmemi_launcher_variable(const char *name);

void shmemi_before_pmix_init(void);
/* Whether a fence waits for all PEs only if it collects their data. */
bool shmemi_fence_must_collect(void);
/* Whether the launcher may hang if the job fails while a PE reads the data of another host. */
bool shmemi_look_ups_endanger_launcher(void);
/* If so, for a PE that is about to make a job of several hosts fail. */
void shmemi_let_look_ups_end(void);
void shmemi_before_pmix_abort(bool has_other_hosts);
/* Whether a PE that exits with a failure must abort, for that to become the job's status. */
bool shmemi_failed_exit_must_abort(void);
/* For a PE that is about to exit with the status that all PEs have agreed on. */
void shmemi_protect_exit_status(void);

#endif
