#include "job/report_mark.h"

#include <pmix.h>
#include <stdio.h>

#include "base/thread.h"

/* Open MPI 4 does not answer while it kills a job, but then it kills this PE too. This is less than
 * shmemi_await_end gives the PE's other threads. */
enum { ANSWER_SECONDS = 4 };

/* With the default range, the mark could go to a name server that outlives the job. */
#define WITHIN_JOB                                                                                 \
    {                                                                                              \
        .key = PMIX_RANGE, .value = {.type = PMIX_DATA_RANGE, .data.range = PMIX_RANGE_NAMESPACE } \
    }

/* Each is written before the thread that uses it starts, and read once that has been joined. */
static pmix_info_t published[] = {{.value = {.type = PMIX_BOOL, .data.flag = true}}, WITHIN_JOB};
static pmix_pdata_t found;

/* One launcher may serve many jobs. */
static void name_mark(pmix_key_t key, const char *job)
{
    (void)snprintf(key, sizeof(pmix_key_t), "reproshmem.reported.%s", job);
}

static void *publish(void *unused)
{
    (void)PMIx_Publish(published, sizeof published / sizeof *published);
    return unused;
}

void shmemi_report_mark_set(const char *job)
{
    name_mark(published[0].key, job);
    (void)finishes_within(ANSWER_SECONDS, publish);
}

static void *look_up(void *unused)
{
    (void)PMIx_Lookup(&found, 1, &(pmix_info_t)WITHIN_JOB, 1);
    return unused;
}

/* The value decides, since Open MPI 5 passes some errors on as success. */
bool shmemi_report_mark_is_set(const char *job)
{
    name_mark(found.key, job);
    return finishes_within(ANSWER_SECONDS, look_up) && found.value.type == PMIX_BOOL;
}
