/* The extensions that reduce the members' own arrays and accumulators. */
#include "api/global.h"

#include "api/accum.h"
#include "api/arithmetic.h"
#include "coll/global.h"
#include "runtime/tracing.h"

OUT_OF_LINE static void reduce_and_record(const struct call *call, const struct global_call *global,
                                          const void *call_site)
{
    const struct arrays *arrays = &global->arrays;
    struct trace_data data = trace_data_in(call->space);
    shmemi_trace_input_arrays(&data, arrays);
    shmemi_global_reduce(call, global->results, arrays);
    shmemi_trace_result(&data, arrays->type, global->results, arrays->count);
    shmemi_record(call->team, call->team->mode, call_site, &data);
}

static int reduce_over_team(struct team *team, const struct global_call *global,
                            const void *call_site)
{
    const struct arrays *arrays = &global->arrays;
    if (UNLIKELY(global->device != NO_DEVICE))
        enter_device_for(global);
    struct arithmetic arithmetic = begin_arithmetic_on(
        team,
        arithmetic_signature(global->kind, arrays->count, arrays->type, arrays->op, team->mode),
        arrays->type, global->device);
    if (UNLIKELY(shmemi_is_tracing))
        reduce_and_record(&arithmetic.call, global, call_site);
    else
        shmemi_global_reduce(&arithmetic.call, global->results, arrays);
    end_arithmetic(&arithmetic);
    return 0;
}

int shmemi_api_global_fields(routine_t routine, shmem_team_t handle, void *results, const void *x,
                             size_t nlocal, size_t nfields, size_t ld, const void *call_site)
{
    enter(routine);
    struct team *team = check_team(handle, "team");
    struct global_call call;
    shmemi_fields_call(NULL, &call, routine, results, x, nlocal, nfields, ld);
    return reduce_over_team(team, &call, call_site);
}

int shmemi_api_global_dots(routine_t routine, shmem_team_t handle, void *results,
                           const void *const *xs, const void *const *ys, size_t nlocal,
                           size_t ndots, const void *call_site)
{
    enter(routine);
    struct team *team = check_team(handle, "team");
    struct global_call call;
    shmemi_dots_call(NULL, &call, routine, results, xs, ys, nlocal, ndots);
    return reduce_over_team(team, &call, call_site);
}

void shmemi_reduce_box(routine_t routine, shmem_team_t handle, struct global_call *call,
                       void *results, size_t nfields, const void *call_site)
{
    enter(routine);
    struct team *team = check_team(handle, "team");
    shmemi_box_call(NULL, call, routine->op, results, nfields,
                    routine->op == OP_SUM && team->mode == MODE_ORDERED);
    reduce_over_team(team, call, call_site);
}

int shmemi_api_global_box(routine_t routine, shmem_team_t handle, void *results, const void *box,
                          size_t nfields, const void *call_site)
{
    enter(routine);
    struct global_call call;
    shmemi_read_box(NULL, &call.box, routine, box, nfields);
    shmemi_reduce_box(routine, handle, &call, results, nfields, call_site);
    return 0;
}

static void reduce_accums(const struct call *call, struct accum *accums, size_t count)
{
    team_begin(call->team, signature_of(CALL_ACCUM, count, 0));
    allreduce_in_place(call, accums, count, TYPE_ACCUM, OP_SUM);
    shmemi_check_no_overflow(NULL, accums, count);
}

OUT_OF_LINE static void reduce_and_record_accums(const struct call *call, struct accum *accums,
                                                 size_t count, const void *call_site)
{
    struct trace_data data = trace_data_in(call->space);
    shmemi_trace_input_accums(&data, accums, count);
    reduce_accums(call, accums, count);
    shmemi_trace_result_accums(&data, accums, count);
    shmemi_record(call->team, MODE_EXACT, call_site, &data);
}

int shmemi_api_accum_reduce(routine_t routine, shmem_team_t handle, shmemx_accum_t *given,
                            size_t count, const void *call_site)
{
    enter(routine);
    struct call call = host_call(check_team(handle, "team"));
    struct accum *accums = (struct accum *)given;
    shmemi_check_accums(NULL, accums, count, "count");
    if (UNLIKELY(shmemi_is_tracing))
        reduce_and_record_accums(&call, accums, count, call_site);
    else
        reduce_accums(&call, accums, count);
    return 0;
}
