/* The extensions that reduce the members' own arrays. */
#include "coll/global.h"

#include "api/arithmetic.h"
#include "runtime/tracing.h"

static uint64_t digest_arrays(const struct call *call, const struct arrays *arrays)
{
    uint64_t digest = 0;
    for (size_t i = 0; i < arrays->count && arrays->nlocal; i++) {
        digest = shmemi_digest(call, digest, arrays->type, array_x(arrays, i), arrays->nlocal);
        if (arrays->ys)
            digest = shmemi_digest(call, digest, arrays->type, arrays->ys[i], arrays->nlocal);
    }
    return digest;
}

static int reduce_arrays(struct team *team, enum collective kind, void *results,
                         const struct arrays *arrays, int device, const void *call_site)
{
    struct arithmetic arithmetic = begin_arithmetic(
        team, arithmetic_signature(kind, arrays->count, arrays->type, arrays->op, team->mode),
        arrays->type, device);
    const struct call *call = &arithmetic.call;
    uint64_t input = shmemi_is_tracing ? digest_arrays(call, arrays) : 0;
    shmemi_global_reduce(call, results, arrays);
    if (shmemi_is_tracing)
        shmemi_record(team, arrays->count, call_site, input,
                      shmemi_digest(call, 0, arrays->type, results, arrays->count));
    end_arithmetic(&arithmetic);
    return 0;
}

static int check_results(routine_t routine, const void *results, size_t count, const char *argument)
{
    return check_buffer(results, check_bytes(count, routine->size, argument),
                        count == 1 ? "result" : "results");
}

int shmemi_api_global_fields(routine_t routine, shmem_team_t handle, void *results, const void *x,
                             size_t nlocal, size_t nfields, size_t ld, const void *call_site)
{
    enter(routine);
    struct team *team = check_team(handle, "team");
    size_t bytes = check_bytes(nlocal, routine->size, "nlocal");
    int result_device = check_results(routine, results, nfields, "nfields");
    if (ld < nlocal)
        shmemi_fail("ld is %zu, less than nlocal, %zu: pass the distance between fields", ld,
                    nlocal);
    if (bytes && nfields > 1)
        bytes += check_bytes(nfields - 1, check_bytes(ld, routine->size, "ld"), "nfields");
    int device = first_device(check_buffer(x, nfields ? bytes : 0, "x"), result_device);
    struct arrays arrays = {routine->type, routine->op, nfields, nlocal, x, ld, NULL, NULL};
    return reduce_arrays(team, CALL_GLOBAL, results, &arrays, device, call_site);
}

int shmemi_api_global_dots(routine_t routine, shmem_team_t handle, void *results,
                           const void *const *xs, const void *const *ys, size_t nlocal,
                           size_t ndots, const void *call_site)
{
    enter(routine);
    struct team *team = check_team(handle, "team");
    size_t bytes = check_bytes(nlocal, routine->size, "nlocal");
    int result_device = check_results(routine, results, ndots, "ndots"), device = NO_DEVICE;
    if (bytes) {
        check_host_buffer(xs, ndots * sizeof *xs, "xs");
        check_host_buffer(ys, ndots * sizeof *ys, "ys");
    }
    for (size_t i = 0; i < ndots && bytes; i++) {
        device = first_device(device, check_buffer(xs[i], bytes, ndots == 1 ? "x" : "one of xs"));
        device = first_device(device, check_buffer(ys[i], bytes, ndots == 1 ? "y" : "one of ys"));
    }
    struct arrays arrays = {routine->type, OP_SUM, ndots, nlocal, NULL, 0, xs, ys};
    return reduce_arrays(team, CALL_DOTS, results, &arrays, first_device(device, result_device),
                         call_site);
}
