/* The collectives that do no arithmetic. */
#include "api/check.h"
#include "coll/coll.h"

int shmemi_api_sync(routine_t routine, const struct members *members)
{
    enter(routine);
    if (UNLIKELY(!members->has_active_set && members->team == SHMEM_TEAM_INVALID))
        return 1;
    struct team *team = check_members(members);
    team_begin(team, signature_of(CALL_BARRIER, 0, 0));
    shmemi_barrier(team);
    return 0;
}

/* If all PEs are on one node and take part, the barrier's release and acquire complete the stores.
 */
void shmemi_api_barrier(routine_t routine, const struct members *members)
{
    enter(routine);
    if (shmemi_net || members->has_active_set)
        rma_quiet(DEFAULT_CONTEXT);
    shmemi_api_sync(routine, members);
}

int shmemi_api_broadcast(routine_t routine, const struct members *members, void *dest,
                         const void *source, size_t nelems, int pe_root)
{
    enter(routine);
    struct team *team = check_members(members);
    size_t bytes = check_bytes(nelems, routine->size, "nelems");
    if (pe_root < 0 || pe_root >= team->members.size)
        shmemi_fail("PE_root %d is out of range: use 0 to %d", pe_root, team->members.size - 1);
    bool writes_root = !members->has_active_set;
    if (team->me == pe_root)
        check_host_buffer(source, bytes, "source");
    if (team->me != pe_root || writes_root)
        check_host_buffer(dest, bytes, "dest");
    team_begin(team, signature_of(CALL_BROADCAST, bytes, (uint32_t)pe_root));
    shmemi_broadcast(team, dest, source, bytes, pe_root, writes_root);
    return 0;
}

static int collect(routine_t routine, const struct members *members, void *dest, const void *source,
                   size_t nelems, bool is_fixed)
{
    enter(routine);
    struct team *team = check_members(members);
    size_t bytes = check_bytes(nelems, routine->size, "nelems");
    size_t blocks = is_fixed ? (size_t)team->members.size : 1;
    check_host_buffer(source, bytes, "source");
    check_host_buffer(dest, check_bytes(nelems, routine->size * blocks, "nelems"), "dest");
    team_begin(team,
               is_fixed ? signature_of(CALL_FCOLLECT, bytes, 0) : signature_of(CALL_COLLECT, 0, 0));
    shmemi_collect(team, dest, source, bytes, is_fixed);
    return 0;
}

int shmemi_api_collect(routine_t routine, const struct members *members, void *dest,
                       const void *source, size_t nelems)
{
    return collect(routine, members, dest, source, nelems, false);
}

int shmemi_api_fcollect(routine_t routine, const struct members *members, void *dest,
                        const void *source, size_t nelems)
{
    return collect(routine, members, dest, source, nelems, true);
}

/* Returns the stride in bytes. */
static ptrdiff_t check_strided(const void *address, const char *argument, ptrdiff_t stride,
                               const char *stride_argument, size_t count, size_t size)
{
    if (stride < 1)
        shmemi_fail("%s is %td: use a stride of at least 1", stride_argument, stride);
    size_t step = check_bytes((size_t)stride, size, stride_argument);
    if (count)
        check_host_buffer(address, check_bytes(count - 1, step, "nelems") + size, argument);
    return (ptrdiff_t)step;
}

int shmemi_api_alltoalls(routine_t routine, const struct members *members, void *dest,
                         const void *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems)
{
    enter(routine);
    struct team *team = check_members(members);
    size_t size = routine->size;
    size_t total = check_bytes(nelems, size * (size_t)team->members.size, "nelems") / size;
    const ptrdiff_t dest_stride = check_strided(dest, "dest", dst, "dst", total, size);
    const ptrdiff_t source_stride = check_strided(source, "source", sst, "sst", total, size);
    struct transposition transposition = {.dest = dest,
                                          .source = source,
                                          .dest_stride = dest_stride,
                                          .source_stride = source_stride,
                                          .count = nelems,
                                          .size = size};
    uint64_t layout = hash_word(size, (uint64_t)sst);
    team_begin(team, signature_of(CALL_ALLTOALL, nelems * size, (uint32_t)layout));
    shmemi_alltoall(team, &transposition);
    return 0;
}
