/* How long a PE may take to join the job, or to answer. */
#ifndef JOB_TIMEOUT_H
#define JOB_TIMEOUT_H

#include "base/settings.h"
#include "base/wait.h"

static inline uint64_t connect_timeout(void)
{
    return setting_or(VAR_CONNECT_TIMEOUT, 60 * SECOND);
}

#endif
