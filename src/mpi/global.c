/* Cost: up to OPENING_ROOM results take one allreduce of 128 bytes. More add one of 32 bytes for
 * each. Sums that their estimates leave undecided add one of 1440 bytes for each. */
#include "mpi/global.h"

#include <stdlib.h>

#include "kernel/fpenv.h"
#include "kernel/kernel.h"
#include "mpi/entry.h"
#include "mpi/tracing.h"
#include "summary/any_order.h"
#include "summary/exact.h"
#include "trace/input.h"

/* The results that are worked on together. Their packets fit any room that was taken for them. */
enum { BATCH = 1024 };

struct reducer {
    struct exchange *exchange;
    const struct engine *engine;
    struct packet_room room;
};

static void find_extremes(struct reducer *reducer, char *values, const struct arrays *batch)
{
    const struct packet_room *room = &reducer->room;
    const size_t size = elem_size(batch->type);
    shmemi_reduce_parts(reducer->engine, values, batch);
    for (size_t i = 0; i < batch->count; i++)
        room->mine[i] = shmemi_pack_extreme(batch->type, batch->op, values + i * size);
    if (!shmemi_merge_packets(reducer->exchange, room->mine, room->merged, batch->count))
        return;
    for (size_t i = 0; i < batch->count; i++)
        shmemi_unpack_extreme(batch->type, batch->op, values + i * size, &room->merged[i]);
}

OUT_OF_LINE static void sum_by_accumulators(struct reducer *reducer, char *values,
                                            struct exact_parts *parts, struct selection sums)
{
    const struct packet_room *room = &reducer->room;
    struct accum accum;
    for (size_t first = 0; first < sums.count; first += room->accums) {
        const size_t count = min_size(room->accums, sums.count - first);
        for (size_t i = 0; i < count; i++) {
            shmemi_accumulate_sums(parts, &accum, (struct selection){&sums.indices[first + i], 1});
            shmemi_pack_accum(room->mine + i * ACCUM_PACKETS, &accum);
        }
        if (!shmemi_merge_packets(reducer->exchange, room->mine, room->merged,
                                  count * ACCUM_PACKETS))
            return;
        for (size_t i = 0; i < count; i++) {
            shmemi_unpack_accum(&accum, room->merged + i * ACCUM_PACKETS);
            shmemi_round_sums(parts->arrays->type, values, &accum,
                              (struct selection){&sums.indices[first + i], 1});
        }
    }
}

/* The opening allreduce is needed anyway, so estimates are always worth a try. */
static void sum_exactly(struct reducer *reducer, char *values, const struct arrays *batch)
{
    const struct packet_room *room = &reducer->room;
    const int ranks = reducer->exchange->size;
    uint32_t indices[BATCH];
    struct selection undecided = {indices, 0};
    struct exact_parts parts = {reducer->engine, batch, NULL};
    if (LIKELY(ranks <= ESTIMATE_MOST_PARTS)) {
        shmemi_estimate_sums(&parts, room->mine);
        if (shmemi_merge_packets(reducer->exchange, room->mine, room->merged, batch->count))
            undecided =
                shmemi_decide_sums(batch->type, values, room->merged, batch->count, ranks, indices);
    } else {
        for (uint32_t i = 0; i < batch->count; i++)
            indices[undecided.count++] = i;
    }
    if (UNLIKELY(undecided.count))
        sum_by_accumulators(reducer, values, &parts, undecided);
}

OUT_OF_LINE static void record(struct reducer *reducer, const char *values,
                               const struct arrays *arrays)
{
    struct trace_data data = {.gpu = arrays->is_on_gpu ? reducer->engine : NULL};
    shmemi_trace_input_arrays(&data, arrays);
    data.gpu = NULL;
    shmemi_trace_result(&data, arrays->type, values, arrays->count);
    shmemi_record_exchange(reducer->exchange, &data);
}

/* The results may overlap the arrays, so none is delivered before all are known. */
static void reduce_and_deliver(struct reducer *reducer, void *results, const struct arrays *arrays)
{
    struct exchange *exchange = reducer->exchange;
    const size_t size = elem_size(arrays->type);
    double few[OPENING_ROOM];
    char *values = arrays->count <= OPENING_ROOM
                       ? (char *)few
                       : shmemi_allocate_or_refuse(exchange, arrays->count, size);
    shmemi_take_room(exchange, &reducer->room, arrays->count);
    for (size_t first = 0; first < arrays->count && !has_failed(exchange); first += BATCH) {
        const struct arrays batch = some_arrays(arrays, first, BATCH);
        if (batch.op == OP_SUM)
            sum_exactly(reducer, values + first * size, &batch);
        else
            find_extremes(reducer, values + first * size, &batch);
    }
    if (UNLIKELY(arrays->count == 0))
        shmemi_open_exchange(exchange);
    if (UNLIKELY(exchange->is_traced) && !has_failed(exchange))
        record(reducer, values, arrays);
    if (arrays->count && !has_failed(exchange))
        reducer->engine->copy(results, values, arrays->count * size);
    shmemi_give_room(&reducer->room);
    if (values != (char *)few)
        free(values);
}

int shmemi_reduce_over_comm(struct exchange *exchange, const struct global_call *call)
{
    if (UNLIKELY(has_failed(exchange)))
        return shmemi_end_exchange(exchange);
    const struct arrays *arrays = &call->arrays;
    const struct gpu_module *gpu = call->device == NO_DEVICE ? NULL : loaded_gpu();
    struct reducer reducer;
    reducer.exchange = exchange;
    reducer.engine = gpu ? &gpu->engine : &shmemi_host_engine;
    exchange->signature =
        arithmetic_signature(call->kind, arrays->count, arrays->type, arrays->op, MODE_EXACT);
    if (gpu)
        enter_device_for(call);
    const struct fp_state caller = fp_enter(arrays->type);
    reduce_and_deliver(&reducer, call->results, arrays);
    fp_leave(caller);
    if (gpu)
        gpu->leave();
    return shmemi_end_exchange(exchange);
}

int shmemi_comm_global_fields(routine_t routine, calls_t calls, void *comm, void *results,
                              const void *x, size_t nlocal, size_t nfields, size_t ld,
                              const void *call_site)
{
    struct exchange exchange;
    struct global_call call;
    shmemi_begin_exchange(&exchange, calls, comm, routine->name, call_site);
    shmemi_fields_call(&exchange.refusal, &call, routine, results, x, nlocal, nfields, ld);
    return shmemi_reduce_over_comm(&exchange, &call);
}

int shmemi_comm_global_dots(routine_t routine, calls_t calls, void *comm, void *results,
                            const void *const *xs, const void *const *ys, size_t nlocal,
                            size_t ndots, const void *call_site)
{
    struct exchange exchange;
    struct global_call call;
    shmemi_begin_exchange(&exchange, calls, comm, routine->name, call_site);
    shmemi_dots_call(&exchange.refusal, &call, routine, results, xs, ys, nlocal, ndots);
    return shmemi_reduce_over_comm(&exchange, &call);
}

int shmemi_comm_global_box(routine_t routine, calls_t calls, void *comm, void *results,
                           const void *box, size_t nfields, const void *call_site)
{
    struct exchange exchange;
    struct global_call call;
    shmemi_begin_exchange(&exchange, calls, comm, routine->name, call_site);
    shmemi_read_box(&exchange.refusal, &call.box, routine, box, nfields);
    shmemi_box_call(&exchange.refusal, &call, routine->op, results, nfields, false);
    return shmemi_reduce_over_comm(&exchange, &call);
}
