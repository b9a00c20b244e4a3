/* A reduction through the launcher, for the time before PEs can reach each other. Whatever the
 * job's size, it costs a PE at most 8 look-ups, and one exchange for each factor of 7 in that size.
 */
#ifndef JOB_REDUCTION_H
#define JOB_REDUCTION_H

#include "base/common.h"

/* Memory from malloc. */
struct blob {
    void *data;
    size_t bytes;
};

/* Extends what is known of some consecutive PEs by what is known of those that follow them. */
typedef void blob_merger(struct blob *known, struct blob following);

/* Collective. Replaces this PE's value by the job's. It returns on no PE if one had died before. */
void shmemi_launcher_reduce(int pe, int npes, struct blob *value, blob_merger *merge);

#endif
