/* Checking keys, and grouping values by them. Keys that are sorted already are only read. */
#include <algorithm>

#include "key_groups.h"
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

} // namespace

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

size_t span_bytes(size_t nkeys)
{
    return nkeys < SIZE_MAX / 4 / sizeof(Span) ? (nkeys + 1) * sizeof(Span) : SIZE_MAX / 2;
}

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
