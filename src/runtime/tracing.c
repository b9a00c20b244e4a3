#include "runtime/tracing.h"

#include "base/settings.h"
#include "job/job.h"
#include "trace/trace.h"

bool shmemi_is_tracing;

bool shmemi_tracing_start(struct problem *problem)
{
    const char *directory = shmemi_settings[VAR_REDUCE_TRACE].text;
    if (directory && shmemi_trace_open(directory, shmemi_job.pe, shmemi_job.npes) != 0)
        return shmemi_problem(problem, "%s", shmemi_trace_error());
    shmemi_is_tracing = directory != NULL;
    return true;
}

void shmemi_tracing_stop(void)
{
    if (shmemi_is_tracing && shmemi_trace_close() != 0)
        shmemi_fail("%s", shmemi_trace_error());
    shmemi_is_tracing = false;
}

uint64_t shmemi_digest(const struct call *call, uint64_t digest, enum elem_type type,
                       const void *data, size_t count)
{
    const size_t size = elem_size(type);
    const size_t most = SCRATCH_BYTES / size / TRACE_DIGEST_BLOCK * TRACE_DIGEST_BLOCK;
    for (size_t done = 0; done < count; done += most) {
        size_t length = min_size(most, count - done);
        const char *piece =
            stage_to_host(call->space, (const char *)data + done * size, length * size);
        digest = shmemi_trace_digest(digest, type, piece, length);
    }
    return digest;
}

void shmemi_record_in_mode(struct team *team, enum reduce_mode mode, size_t count,
                           const void *call_site, uint64_t input, uint64_t result)
{
    const struct membership *members = &team->members;
    int start = pe_at(members, 0);
    struct trace_record record = {
        .team = team->log.team_name,
        .team_start = start,
        .team_stride = members->size > 1 ? pe_at(members, 1) - start : 1,
        .team_size = members->size,
        .sequence = team->traced_calls++,
        .routine = shmemi_routine,
        .count = count,
        .mode = mode,
        .call_site = call_site,
        .input_digest = input,
        .result_digest = result,
    };
    if (shmemi_trace_write(&record) != 0)
        shmemi_fail("%s", shmemi_trace_error());
}
