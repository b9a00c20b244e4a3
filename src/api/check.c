#include "api/check.h"

#include "runtime/start.h"
#include "runtime/state.h"

void shmemi_fail_not_running(void)
{
    shmemi_reach_launcher();
    shmemi_fail(shmemi_last_job.npes
                    ? "called after shmem_finalize: call shmem_init again, or finalize later"
                    : "called before shmem_init: call shmem_init first");
}

struct team *shmemi_check_team(shmem_team_t handle, const char *argument)
{
    if (handle == SHMEM_TEAM_INVALID)
        shmemi_fail("%s is SHMEM_TEAM_INVALID: only a team's members may make this call", argument);
    struct team *team = shmemi_team_find((uintptr_t)handle);
    if (!team)
        shmemi_fail("%s has been destroyed, or was never a team: pass a live team", argument);
    return team;
}

struct team *shmemi_check_active_set(const struct members *members)
{
    const int start = members->start, log_stride = members->log_stride, size = members->size;
    if (start < 0 || size < 1 || log_stride < 0 || log_stride > 30 ||
        start + ((int64_t)(size - 1) << log_stride) >= shmemi_job.npes)
        shmemi_fail("the active set (PE_start %d, logPE_stride %d, PE_size %d) is not within the "
                    "job: choose among PEs 0 to %d",
                    start, log_stride, size, shmemi_job.npes - 1);
    if (shmemi_rank_of(&(struct membership){NULL, start, 1 << log_stride, size}, shmemi_job.pe) < 0)
        shmemi_fail("this PE is not in the active set (PE_start %d, logPE_stride %d, PE_size %d): "
                    "only its members may make this call",
                    start, log_stride, size);
    return shmemi_active_set(start, 1 << log_stride, size);
}

struct context *shmemi_check_context(shmem_ctx_t handle)
{
    if (handle == SHMEM_CTX_INVALID)
        shmemi_fail("ctx is SHMEM_CTX_INVALID: check the result of the call that made it");
    struct context *context = shmemi_context_find((uintptr_t)handle);
    if (!context)
        shmemi_fail(
            "ctx or its team has been destroyed, or it was never a context: pass a live one");
    return context;
}

int shmemi_check_pe(shmem_ctx_t ctx, int pe)
{
    const struct team *team = ctx == SHMEM_CTX_DEFAULT ? shmemi_predefined_teams[TEAM_WORLD]
                                                       : shmemi_check_context(ctx)->team;
    if (pe < 0 || pe >= team->members.size)
        shmemi_fail("pe %d is out of range: use 0 to %d", pe, team->members.size - 1);
    return pe_at(&team->members, pe);
}

void shmemi_fail_not_symmetric(const void *address, size_t bytes, int pe, const char *argument)
{
    shmemi_check_within_segment(NULL, address, bytes, argument);
    if (shmemi_former_device_offset_of(address, bytes) != NOT_IN_A_CHUNK)
        shmemi_fail(LOST_BLOCK_MESSAGE, argument, address);
    if (is_static_segment(place_of(address, bytes).segment))
        shmemi_fail("%s (%p) is static data, but PE %d runs another executable: use the symmetric "
                    "heap",
                    argument, address, pe);
    shmemi_fail("%s (%p) is not symmetric: use shmem_malloc, or a writable global or static "
                "variable of the executable",
                argument, address);
}

void shmemi_fail_not_atomic(const void *address, size_t size, const char *argument)
{
    if ((uintptr_t)address % size)
        shmemi_fail("%s (%p) is misaligned: align it to %zu bytes", argument, address, size);
    shmemi_fail("%s (%p) is GPU memory: use symmetric host memory", argument, address);
}
