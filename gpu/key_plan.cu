/* A plan sorts the values' positions and finds each key's span once, so that its calls only gather
 * the values. */
#include <new>
#include <utility>

#include "key_groups.h"
#include "launch.cuh"
#include "operations.h"
#include "steps.cuh"

namespace gpu
{
namespace
{

__global__ void number_positions(uint32_t *positions, size_t count)
{
    for (size_t i = grid_thread(); i < count; i += grid_threads())
        positions[i] = static_cast<uint32_t>(i);
}

/* A gather in the keys' order would fetch a line of memory for every value. So it goes by runs of
 * sorted positions, in the order of the regions where they start, and finds most in the cache. */
constexpr unsigned RUN = 16, REGION = 1 << 16;

STEP size_t runs_in(size_t count)
{
    return (count + RUN - 1) / RUN;
}

__global__ void find_regions(int32_t *regions, const uint32_t *origins, size_t nruns)
{
    for (size_t run = grid_thread(); run < nruns; run += grid_threads())
        regions[run] = static_cast<int32_t>(origins[run * RUN] / REGION);
}

/* Values move as integers, so no bit of them can change. */
template <class Bits>
__global__ void gather_values(Bits *sorted, const Bits *values, const uint32_t *origins,
                              const uint32_t *runs, size_t count)
{
    for (size_t i = grid_thread(); i < runs_in(count) * RUN; i += grid_threads())
        if (const size_t position = size_t{runs[i / RUN]} * RUN + i % RUN; position < count)
            __stcs(&sorted[position], values[__ldcs(&origins[position])]);
}

struct Plan : key_plan {
    gpu_memory own_keys;
    /* None if the keys are unsorted, and too many to number. Such a plan sorts in each call. */
    gpu_memory spans;
    /* The keys in order, where each stood, and the order in which runs are gathered. None if the
     * keys are sorted already. */
    gpu_memory order;

    int32_t *sorted_keys() const
    {
        return reinterpret_cast<int32_t *>(order.base);
    }
    uint32_t *positions() const
    {
        return reinterpret_cast<uint32_t *>(sorted_keys() + count);
    }
    uint32_t *runs() const
    {
        return positions() + count;
    }
};

/* Returns false if memory runs out. The room for the sorted keys must still be free. */
bool order_runs(const Plan &plan, key_groups &runs, const Stream &stream)
{
    runs.type = TYPE_FLOAT;
    runs.nkeys = plan.count / REGION + 1;
    runs.count = runs_in(plan.count);
    runs.keys = plan.sorted_keys();
    runs.values = plan.runs();
    launch(find_regions, stream, runs.count, plan.sorted_keys(), plan.positions(), runs.count);
    launch(number_positions, stream, runs.count, plan.runs(), runs.count);
    if (!sort_by_key(runs, stream))
        return false;
    stream.copy(plan.runs(), runs.values, runs.count * sizeof *plan.runs());
    return true;
}

/* Returns false if memory runs out. */
bool prepare_plan(Plan &plan)
{
    Stream &stream = workspace().streams[0];
    const size_t bytes = plan.count * sizeof *plan.keys;
    key_groups *groups = prepare_groups(TYPE_FLOAT, plan.nkeys, plan.keys, plan.keys, plan.count);
    plan.spans = allocate(span_bytes(plan.nkeys));
    auto *spans = reinterpret_cast<Span *>(plan.spans.base);
    if (!groups || !spans)
        return false;
    if (mark_spans(*groups, spans, stream))
        return true;
    if (plan.count > UINT32_MAX) {
        release(std::exchange(plan.spans, {}));
        return true;
    }
    plan.order = allocate(2 * bytes + runs_in(plan.count) * sizeof *plan.runs());
    if (!plan.order.base)
        return false;

    launch(number_positions, stream, plan.count, plan.positions(), plan.count);
    groups->values = plan.positions();
    key_groups runs;
    bool had_room = sort_by_key(*groups, stream);
    if (had_room) {
        stream.copy(plan.positions(), groups->values, bytes);
        had_room = order_runs(plan, runs, stream);
        stream.copy(plan.sorted_keys(), groups->keys, bytes);
        mark_spans(*groups, spans, stream);
    }
    stream.wait();
    runs.sorted.release();
    groups->sorted.release(); /* the plan's calls need less */
    return had_room;
}

const Plan &live_plan(const key_plan *common)
{
    const Plan &plan = *static_cast<const Plan *>(common);
    if (!is_alive(plan.own_keys))
        fail("cudaDeviceReset has destroyed the plan's memory: destroy the plan, and make another");
    return plan;
}

template <class Bits> void gather_by_plan(const Plan &plan, key_groups &groups)
{
    const Stream &stream = workspace().streams[0];
    launch_in_waves(gather_values<Bits>, stream, plan.count, groups.sorted.as<Bits>(),
                    static_cast<const Bits *>(groups.values), plan.positions(), plan.runs(),
                    plan.count);
    stream.wait();
    groups.keys = plan.sorted_keys();
    groups.values = groups.sorted.as<Bits>();
}

} // namespace

key_plan *key_plan_create(size_t nkeys, const int32_t *keys, size_t count)
{
    auto *plan = new (std::nothrow) Plan{{nkeys, count, nullptr}, {}, {}, {}};
    if (!plan)
        return nullptr;
    plan->own_keys = allocate(count * sizeof *keys);
    plan->keys = reinterpret_cast<int32_t *>(plan->own_keys.base);
    if (plan->keys) {
        copy(plan->own_keys.base, keys, count * sizeof *keys);
        if (prepare_plan(*plan))
            return plan;
    }
    key_plan_destroy(plan);
    return nullptr;
}

void key_plan_destroy(key_plan *common)
{
    auto *plan = static_cast<Plan *>(common);
    for (gpu_memory memory : {plan->own_keys, plan->spans, plan->order})
        release(memory);
    delete plan;
}

void key_plan_sums_fast(const key_plan *common, elem_type type, void *sums, const void *values)
{
    const Plan &plan = live_plan(common);
    key_sums_fast(type, sums, plan.nkeys, plan.keys, values, plan.count);
}

key_groups *key_plan_group(key_plan *common, elem_type type, const void *values)
{
    const Plan &plan = live_plan(common);
    if (!plan.spans.base)
        return key_group(type, plan.nkeys, plan.keys, values, plan.count);
    key_groups *groups = prepare_groups(type, plan.nkeys, plan.keys, values, plan.count);
    if (!groups || (plan.order.base && !groups->sorted.try_reserve(plan.count * elem_size(type))))
        return nullptr;
    if (plan.order.base && float_else_double(type))
        gather_by_plan<uint32_t>(plan, *groups);
    else if (plan.order.base)
        gather_by_plan<uint64_t>(plan, *groups);
    groups->spans = reinterpret_cast<const Span *>(plan.spans.base);
    groups->in_use = true;
    return groups;
}

} // namespace gpu
