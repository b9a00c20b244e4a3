/* Sums by key in fast mode: the only kernel of the module with floating-point atomics. */
#include "operations.h"
#include "tile.cuh"

namespace gpu
{
namespace
{

constexpr int32_t NO_KEY = -1;

/* Neighbours with one key add up among themselves, and the last of them makes the atomic. */
template <class T> DEVICE_INLINE void add_row(T *sums, int32_t key, T value)
{
    unsigned lane = warp_lane();
    int32_t before = __shfl_up_sync(ALL_LANES, key, 1);
    unsigned starts = __ballot_sync(ALL_LANES, lane == 0 || key != before);
    if (starts != ALL_LANES) {
        auto neighbours =
            static_cast<unsigned>(__clz(static_cast<int>(starts << (WARP - 1 - lane))));
        UNROLL
        for (unsigned distance = 1; distance < WARP; distance *= 2) {
            T earlier = __shfl_up_sync(ALL_LANES, value, distance);
            if (distance <= neighbours)
                value = Sum::of(value, earlier);
        }
    }
    if (key != NO_KEY && (lane == WARP - 1 || (starts >> (lane + 1) & 1)))
        atomicAdd(&sums[key], value);
}

template <class T>
DEVICE_INLINE void add_tiles(T *sums, const int32_t *keys, const T *values, size_t count)
{
    for (size_t position = grid_warp() * TILE; position < count; position += grid_warps() * TILE) {
        int32_t own_keys[ROWS];
        T column[ROWS];
        load_tile(own_keys, keys + position, tile_length(position, count), NO_KEY);
        load_tile(column, values + position, tile_length(position, count), T{0});

        int32_t first_key = keys[position];
        bool one_key = true;
        UNROLL
        for (int32_t key : own_keys)
            one_key &= key == first_key;
        if (__ballot_sync(ALL_LANES, one_key) == ALL_LANES) {
            T sum = tile_tree<Sum>(column);
            if (warp_lane() == 0)
                atomicAdd(&sums[first_key], sum);
            continue;
        }
        UNROLL
        for (unsigned row = 0; row < ROWS; row++)
            add_row(sums, own_keys[row], column[row]);
    }
}

template <class T>
__global__ void add_atomically(T *sums, size_t, const int32_t *keys, const T *values, size_t count)
{
    add_tiles(sums, keys, values, count);
}

template <class T> constexpr size_t MOST_BLOCK_KEYS = (32 << 10) / sizeof(T);

/* Atomics on a few addresses queue up, so each block first keeps sums of its own. */
template <class T>
__global__ void add_by_blocks(T *sums, size_t nkeys, const int32_t *keys, const T *values,
                              size_t count)
{
    __shared__ T own[MOST_BLOCK_KEYS<T>];
    for (unsigned key = threadIdx.x; key < nkeys; key += blockDim.x)
        own[key] = 0;
    __syncthreads();
    add_tiles(own, keys, values, count);
    __syncthreads();
    for (unsigned key = threadIdx.x; key < nkeys; key += blockDim.x)
        if (own[key] != 0)
            atomicAdd(&sums[key], own[key]);
}

} // namespace

void key_sums_fast(elem_type type, void *sums, size_t nkeys, const int32_t *keys,
                   const void *values, size_t count)
{
    if (nkeys == 0)
        return;
    with_real(type, [&](auto zero) {
        using T = decltype(zero);
        Workspace &space = workspace();
        T *totals = place_of(sums) == Operand::OWN_DEVICE ? static_cast<T *>(sums)
                                                          : space.key_sums.reserve<T>(nkeys);
        space.streams[0].fill(totals, 0, nkeys * sizeof(T));
        space.streams[0].wait(); /* the other stream adds to them too */

        Operand operands[] = {input(keys, sizeof *keys), input(values, sizeof(T))};
        Pipeline(operands, count).run([&](const Chunk &chunk) {
            launch(nkeys <= MOST_BLOCK_KEYS<T> ? add_by_blocks<T> : add_atomically<T>, chunk.stream,
                   tiles_in(chunk.count) * WARP, totals, nkeys, chunk.at<int32_t>(0),
                   chunk.at<T>(1), chunk.count);
        });

        const void *source = totals; /* a fold of one source makes NaNs canonical */
        fold(type, OP_SUM, sums, &source, 1, nkeys);
    });
}

} // namespace gpu
