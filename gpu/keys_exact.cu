/* Exact sums of values that are grouped by key, in their travelling form. What whole tiles leave of
 * each key is stored first, and the tiles are then added to that by atomics. */
#include "exact.cuh"
#include "key_spans.cuh"
#include "operations.h"

namespace gpu
{
namespace
{

/* Hides where x came from. The compiler would otherwise keep every row unpacked through the loop
 * over limbs, in twice the registers. */
template <class T> DEVICE_INLINE T forgotten(T x)
{
#ifdef __CUDA_ARCH__
    if constexpr (FLOAT_ELSE_DOUBLE<T>)
        asm volatile("" : "+f"(x));
    else
        asm volatile("" : "+d"(x));
#endif
    return x;
}

/* The part of a value that lies in one limb, with its sign. */
template <class T> DEVICE_INLINE int64_t part_in_limb(T x, int limb)
{
    const term value = term_of(x);
    const auto significand = static_cast<uint64_t>(value.significand);
    const int shift = value.exponent - limb * LIMB_BITS;
    const auto part = static_cast<uint32_t>(shift >= LIMB_BITS || shift <= -64 ? 0
                                            : shift >= 0 ? significand << shift
                                                         : significand >> -shift);
    return value.negative ? -int64_t{part} : int64_t{part};
}

/* Each WIDTH lanes sum a tile, limb by limb. A lane that has somewhere to store the sum does so. */
template <unsigned WIDTH, class T>
DEVICE_INLINE void widen_tile(const T *values, unsigned length, window range, int64_t *wide)
{
    T column[ROWS];
    load_tile<WIDTH>(column, values, length, Sum::neutral<T>());
    window used = empty_window();
    unsigned seen = 0;
    UNROLL
    for (T x : column) {
        used = window_union(used, term_window(format_of(REAL_TYPE<T>), term_of(x)));
        seen |= term_of(x).seen;
    }
    used = {across_lanes<Min>(used.low), across_lanes<Max>(used.high)};
    seen = across_lanes<Or, WIDTH>(seen);

    int64_t carry = 0;
    for (int limb = range.low; limb < range.high; limb++) {
        int64_t sum = 0;
        if (limb >= used.low && limb < used.high) {
            UNROLL
            for (T x : column)
                sum += part_in_limb(forgotten(x), limb);
            sum = across_lanes<Sum, WIDTH>(sum);
        }
        sum += carry;
        const int64_t digit = static_cast<int32_t>(sum);
        carry = (sum - digit) >> LIMB_BITS;
        if (wide)
            wide[limb - range.low] = digit;
    }
    if (wide) {
        wide[window_limbs(range)] = carry;
        wide_set_seen(range, wide, length > 0 ? seen : 0);
    }
}

/* WIDTH lanes take a key. If its remainder is too long for their tile, the whole warp helps. */
template <class T, unsigned WIDTH>
__global__ void widen_remainders(const Span *spans, size_t nkeys, const T *values, window range,
                                 int64_t *wide)
{
    constexpr unsigned KEYS = WARP / WIDTH;
    for (size_t first = grid_warp() * KEYS; first < nkeys; first += grid_warps() * KEYS) {
        const size_t key = first + warp_lane() / WIDTH;
        const bool leads = warp_lane() % WIDTH == 0 && key < nkeys;
        const Span span = key < nkeys ? spans[key] : Span{0, 0};
        const bool fits = remainder_of(span) <= ROWS * WIDTH;
        const unsigned length = fits ? remainder_of(span) : 0;
        widen_tile<WIDTH>(values + span.end - length, length, range,
                          leads && fits ? wide + key * wide_words(range) : nullptr);
        if constexpr (WIDTH < WARP)
            help_in_turn(leads && !fits, [&](unsigned lane) {
                const Span longer = spans[first + lane / WIDTH];
                widen_tile<WARP>(values + longer.end - remainder_of(longer), remainder_of(longer),
                                 range,
                                 warp_lane() == lane ? wide + key * wide_words(range) : nullptr);
            });
    }
}

/* The first position whose key is at least this one. */
DEVICE_INLINE size_t position_of(size_t key, const int32_t *keys, size_t count)
{
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (static_cast<size_t>(keys[middle]) < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* One PE's counts are 0 or 1, so they can be set with OR. */
DEVICE_INLINE void record_seen(window range, int64_t *wide, unsigned seen)
{
    int64_t words[WIDE_EXTRA_WORDS] = {};
    wide_set_seen(empty_window(), words, seen);
    UNROLL
    for (int i = 0; i < WIDE_EXTRA_WORDS; i++)
        if (words[i] != 0)
            atomicOr(as_atomic(wide + window_limbs(range) + i),
                     static_cast<unsigned long long>(words[i]));
}

/* Adds up to MOST_TILES whole tiles of keys [first, first + nkeys), after the first done of them.
 */
template <class T>
__global__ void add_whole_tiles(const int32_t *keys, const Span *spans, const T *values,
                                size_t count, size_t first, size_t nkeys, size_t done, window range,
                                int64_t *wide)
{
    const size_t begin = tiles_in(position_of(first, keys, count)) + done;
    const size_t end =
        Min::of(tiles_in(position_of(first + nkeys, keys, count)), begin + MOST_TILES);
    for (size_t tile = begin + grid_warp(); tile < end; tile += grid_warps()) {
        const auto key = static_cast<size_t>(keys[tile * TILE]);
        const Span span = spans[key], whole = next_level(span);
        if (tile >= whole.end)
            continue;
        int64_t *own = wide + (key - first) * wide_words(range);
        WarpSum<Plain<T, false>> sum({own, range.low});
        sum.add_tile({values, nullptr, 0, nullptr}, 0, span.begin + (tile - whole.begin) * TILE,
                     TILE);
        const unsigned seen = sum.finish();
        if (warp_lane() == 0)
            record_seen(range, own, seen);
    }
}

__global__ void carry_long_keys(const Span *spans, size_t nkeys, window range, int64_t *wide)
{
    for (size_t key = grid_thread(); key < nkeys; key += grid_threads())
        if (const Span span = spans[key]; span.end - span.begin >= TILE)
            wide_carry(range, wide + key * wide_words(range));
}

template <class T>
void widen_keys(const key_groups &groups, window range, size_t first, const Chunk &chunk)
{
    const auto *values = static_cast<const T *>(groups.values);
    int64_t *wide = chunk.at<int64_t>(0);
    const unsigned width = lanes_for_a_key(groups);
    launch(width == 1   ? widen_remainders<T, 1>
           : width == 4 ? widen_remainders<T, 4>
                        : widen_remainders<T, WARP>,
           chunk.stream, chunk.count * width, groups.spans + first, chunk.count, values, range,
           wide);
    for (size_t done = 0; done < tiles_in(groups.count); done += MOST_TILES) {
        launch(add_whole_tiles<T>, chunk.stream, tiles_in(groups.count) * WARP, groups.keys,
               groups.spans, values, groups.count, first, chunk.count, done, range, wide);
        launch(carry_long_keys, chunk.stream, chunk.count, groups.spans + first, chunk.count, range,
               wide);
    }
}

} // namespace

window key_window(const key_groups *groups)
{
    return groups->count ? window_of(groups->type, groups->values, groups->count) : empty_window();
}

void key_widen(const key_groups *groups, window range, int64_t *wide, size_t first, size_t count)
{
    with_real(groups->type, [&](auto zero) {
        Operand operands[] = {output(wide, wide_words(range) * sizeof *wide)};
        Pipeline(operands, count).run([&](const Chunk &chunk) {
            widen_keys<decltype(zero)>(*groups, range, first + chunk.first, chunk);
        });
    });
}

} // namespace gpu
