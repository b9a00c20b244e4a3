/* Ordered sums of values that are grouped by key. They go by levels: level 0 is the values, and the
 * sums of a level's whole tiles are the next. */
#include "key_spans.cuh"
#include "operations.h"

namespace gpu
{
namespace
{

template <class T>
__global__ void sum_whole_tiles(const int32_t *keys, const Span *spans, unsigned level,
                                const T *terms, T *sums, size_t nsums)
{
    for (size_t tile = grid_warp(); tile < nsums; tile += grid_warps()) {
        Span span = spans[keys[tile << ((level + 1) * TILE_LEVELS)]];
        for (unsigned below = 0; below < level; below++)
            span = next_level(span);
        Span above = next_level(span);
        if (tile >= above.end)
            continue;
        T column[ROWS];
        load_tile(column, terms + span.begin + (tile - above.begin) * TILE, TILE, T{0});
        T sum = tile_tree<Sum>(column);
        if (warp_lane() == 0)
            sums[tile] = sum;
    }
}

/* What whole tiles leave of a level, followed by the sum of what they left below, fits a tile. */
template <class T>
DEVICE_INLINE T sum_remainders(Span span, const T *terms, const T *partials, size_t count)
{
    T sum = Sum::neutral<T>();
    for (; span.end > span.begin; span = next_level(span)) {
        const unsigned length = remainder_of(span);
        if (length > 0) {
            T column[ROWS];
            load_tile(column, terms + span.end - length, length, Sum::neutral<T>());
            UNROLL
            for (unsigned row = 0; row < ROWS; row++)
                if (warp_lane() + row * WARP == length)
                    column[row] = sum;
            sum = tile_tree<Sum>(column);
        }
        count = tiles_in(count);
        terms = partials;
        partials += count;
    }
    return sum;
}

/* WIDTH lanes take a key. If it is too long for their tile, the whole warp helps. */
template <class T, unsigned WIDTH>
__global__ void sum_keys(const Span *spans, size_t nkeys, const T *values, const T *partials,
                         size_t count, T *sums, uint8_t *present)
{
    constexpr unsigned KEYS = WARP / WIDTH;
    const bool leads = warp_lane() % WIDTH == 0;
    for (size_t first = grid_warp() * KEYS; first < nkeys; first += grid_warps() * KEYS) {
        size_t key = first + warp_lane() / WIDTH;
        Span span = key < nkeys ? spans[key] : Span{0, 0};
        size_t length = span.end - span.begin;
        T sum;
        if constexpr (WIDTH == WARP) {
            sum = sum_remainders(span, values, partials, count);
        } else {
            bool fits = length <= ROWS * WIDTH;
            T column[ROWS];
            load_tile<WIDTH>(column, values + span.begin, fits ? static_cast<unsigned>(length) : 0,
                             Sum::neutral<T>());
            sum = tile_tree<Sum, WIDTH>(column);
            help_in_turn(leads && !fits, [&](unsigned lane) {
                T found = sum_remainders(spans[first + lane / WIDTH], values, partials, count);
                sum = warp_lane() == lane ? found : sum;
            });
        }
        if (leads && key < nkeys) {
            sums[key] = canonical(sum);
            present[key] = length > 0;
        }
    }
}

template <class T> void sum_in_order(const key_groups &groups, void *sums, uint8_t *present)
{
    const Stream &stream = workspace().streams[0];
    const Span *spans = groups.spans;
    const T *values = static_cast<const T *>(groups.values), *terms = values;
    T *partials = groups.partials.as<T>();
    size_t length = groups.count;
    for (unsigned level = 0; length >= TILE; level++) {
        length = tiles_in(length);
        launch(sum_whole_tiles<T>, stream, length * WARP, groups.keys, spans, level, terms,
               partials, length);
        terms = partials;
        partials += length;
    }

    const unsigned width = lanes_for_a_key(groups);
    auto kernel = width == 1 ? sum_keys<T, 1> : width == 4 ? sum_keys<T, 4> : sum_keys<T, WARP>;
    Operand operands[] = {output(sums, sizeof(T)), output(present, 1)};
    Pipeline pipeline(operands, groups.nkeys);
    if (pipeline.chunks() > 1)
        stream.wait(); /* the other stream needs the partial sums too */
    pipeline.run([&](const Chunk &chunk) {
        launch(kernel, chunk.stream, chunk.count * width, spans + chunk.first, chunk.count, values,
               groups.partials.as<T>(), groups.count, chunk.at<T>(0), chunk.at<uint8_t>(1));
    });
}

} // namespace

void key_sums_ordered(const key_groups *groups, void *sums, uint8_t *present)
{
    if (groups->nkeys > 0)
        with_real(groups->type,
                  [&](auto zero) { sum_in_order<decltype(zero)>(*groups, sums, present); });
}

} // namespace gpu
