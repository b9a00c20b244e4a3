#include "runtime/tracing.h"

#include "base/settings.h"
#include "job/job.h"
#include "trace/trace.h"

bool shmemi_is_tracing;
THREAD_LOCAL binding_t shmemi_fortran_binding;

static struct trace trace;

bool shmemi_tracing_start(struct problem *problem)
{
    const char *directory = shmemi_settings[VAR_REDUCE_TRACE].text;
    if (directory &&
        shmemi_trace_open(&trace, directory, TRACE_PE_STEM, shmemi_job.pe, shmemi_job.npes) != 0)
        return shmemi_problem(problem, "%s", trace.error);
    shmemi_is_tracing = directory != NULL;
    return true;
}

void shmemi_tracing_stop(void)
{
    if (shmemi_is_tracing && shmemi_trace_close(&trace) != 0)
        shmemi_fail("%s", trace.error);
    shmemi_is_tracing = false;
}

void shmemi_record(struct team *team, enum reduce_mode mode, const void *call_site,
                   const struct trace_data *data)
{
    const struct membership *members = &team->members;
    const int start = pe_at(members, 0);
    const struct trace_record record = {
        .team = team->log.team_name,
        .members = {.start = start,
                    .stride = members->size > 1 ? pe_at(members, 1) - start : 1,
                    .size = members->size},
        .sequence = team->traced_calls++,
        .routine = shmemi_routine,
        .mode = mode,
        .call_site = call_site,
        .binding = shmemi_fortran_binding,
        .data = data,
    };
    if (shmemi_trace_write(&trace, &record) != 0)
        shmemi_fail("%s", trace.error);
}
