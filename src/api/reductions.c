/* The specification's reductions and scans. */
#include "api/arithmetic.h"
#include "runtime/tracing.h"

ALWAYS_INLINE void combine(const struct call *call, enum collective kind,
                           const struct reduction *reduction)
{
    if (kind == CALL_REDUCE)
        shmemi_allreduce(call, reduction);
    else
        shmemi_scan(call, reduction, kind == CALL_INSCAN);
}

/* type is the routine's: an exact sum takes a complex number as two reals. */
OUT_OF_LINE static void combine_and_record(const struct call *call, enum collective kind,
                                           const struct reduction *reduction, enum elem_type type,
                                           const void *call_site)
{
    const size_t count = bytes_of(reduction) / elem_size(type);
    struct trace_data data = trace_data_in(call->space);
    shmemi_trace_input(&data, type, reduction->source, count);
    combine(call, kind, reduction);
    shmemi_trace_result(&data, type, reduction->dest, count);
    shmemi_record(call->team, call->team->mode, call_site, &data);
}

ALWAYS_INLINE void reduce(routine_t routine, struct team *team, enum collective kind, void *dest,
                          const void *source, size_t count, const void *call_site)
{
    const enum elem_type type = routine->type;
    const enum reduce_op op = routine->op;
    size_t bytes = check_bytes(count, routine->size, kind == CALL_REDUCE ? "nreduce" : "nelems");
    int device = check_buffer(source, bytes, "source");
    if (dest != source) {
        device = first_device(device, check_buffer(dest, bytes, "dest"));
        if (UNLIKELY(overlap(dest, bytes, source, bytes)))
            shmemi_fail("dest (%p) and source (%p) partly overlap: pass one buffer, or two apart",
                        dest, source);
    }
    if (UNLIKELY(device != NO_DEVICE && type == TYPE_LONG_DOUBLE))
        shmemi_fail("source or dest is GPU memory, where there is no long double: use host memory");

    struct reduction reduction = reduction_on(team, dest, source, count, type, op);
    struct arithmetic arithmetic = begin_arithmetic(
        team, arithmetic_signature(kind, count, type, op, team->mode), type, device);
    if (UNLIKELY(shmemi_is_tracing) && is_floating(type))
        combine_and_record(&arithmetic.call, kind, &reduction, type, call_site);
    else
        combine(&arithmetic.call, kind, &reduction);
    end_arithmetic(&arithmetic);
}

int shmemi_api_reduce(routine_t routine, shmem_team_t team, void *dest, const void *source,
                      size_t nreduce, const void *call_site)
{
    enter(routine);
    reduce(routine, check_team(team, "team"), CALL_REDUCE, dest, source, nreduce, call_site);
    return 0;
}

void shmemi_api_to_all(routine_t routine, const struct members *members, void *dest,
                       const void *source, int nreduce, const void *call_site)
{
    enter(routine);
    struct team *team = check_members(members);
    if (nreduce < 0)
        shmemi_fail("nreduce is %d: pass a count of 0 or more", nreduce);
    reduce(routine, team, CALL_REDUCE, dest, source, (size_t)nreduce, call_site);
}

int shmemi_api_scan(routine_t routine, shmem_team_t team, void *dest, const void *source,
                    size_t nelems, bool inclusive, const void *call_site)
{
    enter(routine);
    reduce(routine, check_team(team, "team"), inclusive ? CALL_INSCAN : CALL_EXSCAN, dest, source,
           nelems, call_site);
    return 0;
}
