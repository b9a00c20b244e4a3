/* Checking keys, and grouping values by them. Keys that are sorted already are only read. A plan
 * sorts the values' positions and finds each key's span once, so that its calls only gather. */
#include <algorithm>
#include <new>
#include <utility>

#include "operations.h"
#include "tile.cuh"

namespace gpu
{
namespace
{

constexpr unsigned NO_POSITION = ~0U;
static_assert(MAX_CHUNK < NO_POSITION);

__global__ void find_bad_key(const int32_t *keys, size_t count, uint32_t limit, unsigned *first)
{
    for (size_t position = grid_warp() * TILE; position < count; position += grid_warps() * TILE) {
        int32_t column[ROWS];
        load_tile(column, keys + position, tile_length(position, count), 0);
        unsigned bad = NO_POSITION;
        UNROLL
        for (unsigned row = ROWS; row > 0; row--)
            if (static_cast<uint32_t>(column[row - 1]) >= limit)
                bad = static_cast<unsigned>(position) + (row - 1) * WARP + warp_lane();
        if (bad != NO_POSITION) {
            atomicMin(first, bad);
            return;
        }
    }
}

/* The spans start as zeros, and mean nothing if the keys turn out to be unsorted. */
__global__ void find_spans(const int32_t *keys, size_t count, Span *spans, unsigned *unsorted)
{
    if (grid_thread() == 0)
        spans[keys[count - 1]].end = count;
    const size_t pairs = count - 1;
    for (size_t position = grid_warp() * TILE; position < pairs; position += grid_warps() * TILE) {
        int32_t left[ROWS], right[ROWS];
        load_tile(left, keys + position, tile_length(position, pairs), 0);
        load_tile(right, keys + position + 1, tile_length(position, pairs), 0);
        bool descends = false;
        UNROLL
        for (unsigned row = 0; row < ROWS; row++)
            descends |= left[row] > right[row];
        if (__ballot_sync(ALL_LANES, descends)) {
            if (warp_lane() == 0)
                atomicOr(unsorted, 1U);
            return;
        }
        UNROLL
        for (unsigned row = 0; row < ROWS; row++)
            if (left[row] != right[row]) {
                size_t border = position + row * WARP + warp_lane() + 1;
                spans[left[row]].end = border;
                spans[right[row]].begin = border;
            }
    }
}

template <class T>
__global__ void clear_absent(T *dest, const T *sums, const uint8_t *present, size_t count)
{
    for (size_t i = grid_thread(); i < count; i += grid_threads())
        dest[i] = present[i] ? sums[i] : 0;
}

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

/* Returns whether the keys are sorted. */
bool mark_spans(const key_groups &groups, Span *spans, Stream &stream)
{
    unsigned *unsorted = stream.scratch.reserve<unsigned>(1);
    unsigned *on_host = stream.scratch_pinned.reserve<unsigned>(1);
    stream.fill(spans, 0, groups.nkeys * sizeof(Span));
    stream.fill(unsorted, 0, sizeof *unsorted);
    if (groups.count > 0)
        launch(find_spans, stream, tiles_in(groups.count) * WARP, groups.keys, groups.count, spans,
               unsorted);
    stream.copy(on_host, unsorted, sizeof *unsorted);
    stream.wait();
    return !*on_host;
}

/* Sorting needs whole arrays, so those that lie elsewhere come over in one piece. */
bool bring_to_device(key_groups &groups)
{
    size_t value_bytes = groups.count * elem_size(groups.type);
    size_t key_bytes = groups.count * sizeof *groups.keys;
    if (place_of(groups.values) == Operand::OWN_DEVICE)
        value_bytes = 0;
    if (place_of(groups.keys) == Operand::OWN_DEVICE)
        key_bytes = 0;
    if (!groups.uploaded.try_reserve(value_bytes + key_bytes))
        return false;

    char *room = groups.uploaded.as<char>();
    if (value_bytes > 0) {
        copy(room, groups.values, value_bytes);
        groups.values = room;
    }
    if (key_bytes > 0) {
        copy(room + value_bytes, groups.keys, key_bytes);
        groups.keys = reinterpret_cast<int32_t *>(room + value_bytes);
    }
    return true;
}

key_groups &spare_groups()
{
    std::list<key_groups> &all = workspace().groups;
    for (key_groups &groups : all)
        if (!groups.in_use)
            return groups;
    return all.emplace_back();
}

/* Groups on the device, as yet without spans, or null. They are not yet in use. */
key_groups *prepare_groups(elem_type type, size_t nkeys, const int32_t *keys, const void *values,
                           size_t count)
{
    key_groups &groups = spare_groups();
    groups.type = type;
    groups.nkeys = nkeys;
    groups.count = count;
    groups.keys = keys;
    groups.values = values;

    /* Each level of partial sums is a tile's length shorter than the last, rounded up. */
    size_t partials = count / (TILE - 1) + 64 / TILE_LEVELS + 1;
    if (!groups.partials.try_reserve(partials * elem_size(type)) || !bring_to_device(groups))
        return nullptr;

    if (count == 0) /* kernels form addresses that they do not load from, so it must not be null */
        groups.values = groups.partials.as<void>();

    return &groups;
}

/* More than any allocation gets, if they are too many to count. */
size_t span_bytes(size_t nkeys)
{
    return nkeys < SIZE_MAX / 4 / sizeof(Span) ? (nkeys + 1) * sizeof(Span) : SIZE_MAX / 2;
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
    bool is_sorted = sort_by_key(*groups, stream);
    if (is_sorted) {
        stream.copy(plan.positions(), groups->values, bytes);
        is_sorted = order_runs(plan, runs, stream);
        stream.copy(plan.sorted_keys(), groups->keys, bytes);
        mark_spans(*groups, spans, stream);
    }
    stream.wait();
    runs.sorted.release();
    groups->sorted.release(); /* the plan's calls need less */
    return is_sorted;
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

size_t first_bad_key(const int32_t *keys, size_t count, size_t nkeys)
{
    if (nkeys == 0)
        return 0;
    auto limit = static_cast<uint32_t>(std::min(nkeys, size_t{INT32_MAX} + 1));
    size_t first = count;
    Operand operands[] = {input(keys, sizeof *keys)};
    gather(
        Pipeline(operands, count), NO_POSITION,
        [&](const Chunk &chunk, unsigned *position) {
            launch(find_bad_key, chunk.stream, tiles_in(chunk.count) * WARP, chunk.at<int32_t>(0),
                   chunk.count, limit, position);
        },
        [&](const Chunk &chunk, unsigned position) {
            if (position != NO_POSITION)
                first = std::min(first, chunk.first + position);
        });
    return first;
}

key_groups *key_group(elem_type type, size_t nkeys, const int32_t *keys, const void *values,
                      size_t count)
{
    key_groups *groups = prepare_groups(type, nkeys, keys, values, count);
    if (!groups || !groups->span_room.try_reserve(span_bytes(nkeys)))
        return nullptr;
    Stream &stream = workspace().streams[0];
    Span *spans = groups->span_room.as<Span>();
    if (!mark_spans(*groups, spans, stream)) {
        if (!sort_by_key(*groups, stream))
            return nullptr;
        mark_spans(*groups, spans, stream);
    }
    groups->spans = spans;
    groups->in_use = true;
    return groups;
}

void key_release(key_groups *groups)
{
    if (groups)
        groups->in_use = false;
}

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

void key_clear_absent(elem_type type, void *sums, const uint8_t *present, size_t nkeys)
{
    with_real(type, [&](auto zero) {
        using T = decltype(zero);
        Operand operands[] = {output(sums, sizeof(T)), input(sums, sizeof(T)), input(present, 1)};
        Pipeline(operands, nkeys).run([&](const Chunk &chunk) {
            launch(clear_absent<T>, chunk.stream, chunk.count, chunk.at<T>(0), chunk.at<T>(1),
                   chunk.at<uint8_t>(2), chunk.count);
        });
    });
}

} // namespace gpu
