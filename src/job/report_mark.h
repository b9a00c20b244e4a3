/* A mark, kept by the launcher, which says that a PE of the job has reported a failure. Slurm keeps
 * none. A job is named by its PMIx namespace, and a PE may call each function once. */
#ifndef JOB_REPORT_MARK_H
#define JOB_REPORT_MARK_H

#include "base/common.h"

void shmemi_report_mark_set(const char *job);
/* False also if the launcher does not say. */
bool shmemi_report_mark_is_set(const char *job);

#endif
