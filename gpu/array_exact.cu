/* The exact sum of each of some arrays. Their tiles are counted through, array after array, and
 * each block takes an equal run of them. */
#include "exact.cuh"
#include "operations.h"
#include "pieces.cuh"

namespace gpu
{
namespace
{

/* A block's sum. Each lane has a column of its own, so the lanes of a warp never meet in a word or
 * a bank, however widely the terms are spread. */
template <class Term> struct BlockLimbs {
    static constexpr int LOW = Term::LOWEST_PLACE >> 5;
    static constexpr int COUNT = ((Term::END_PLACE + WARP_SUM_CARRY_BITS) >> 5) + 1 - LOW;
    static_assert(LOW >= ACCUM_LOW && LOW + COUNT < ACCUM_LOW + ACCUM_LIMBS);

    int64_t words[COUNT * WARP];
    unsigned flags;

    DEVICE_INLINE void clear()
    {
        for (unsigned i = threadIdx.x; i < COUNT * WARP; i += blockDim.x)
            words[i] = 0;
        if (threadIdx.x == 0)
            flags = 0;
    }

    /* Each limb goes as two digits, so any number of blocks may add theirs. */
    DEVICE_INLINE void add_to(accum &total) const
    {
        for (unsigned limb = threadIdx.x; limb < COUNT; limb += blockDim.x) {
            int64_t sum = 0;
            for (unsigned column = 0; column < WARP; column++)
                sum += words[limb * WARP + (column + limb) % WARP];
            const int64_t digit = static_cast<int32_t>(sum), carry = (sum - digit) >> LIMB_BITS;
            int64_t *at = total.limbs + (LOW - ACCUM_LOW) + limb;
            if (digit != 0)
                atomicAdd(as_atomic(at), static_cast<unsigned long long>(digit));
            if (carry != 0)
                atomicAdd(as_atomic(at + 1), static_cast<unsigned long long>(carry));
        }
        if (threadIdx.x == 0)
            atomicOr(&total.flags, flags);
    }
};

template <class Source>
__global__ void exact_sums(const Source source, size_t narrays, size_t count, accum *totals)
{
    using Limbs = BlockLimbs<TermOf<Source>>;
    __shared__ Limbs limbs;
    const size_t tiles_each = tiles_in(count), tiles = narrays * tiles_each;
    const size_t share = (tiles - 1) / gridDim.x + 1,
                 end = Min::of((blockIdx.x + 1) * share, tiles);

    for (size_t at = blockIdx.x * share, run; at < end; at += run) {
        const size_t array = at / tiles_each, first = at % tiles_each;
        run = Min::of(Min::of(end - at, tiles_each - first), MOST_TILES);
        limbs.clear();
        __syncthreads();

        WarpSum<Source, WARP> sum({limbs.words + warp_lane(), Limbs::LOW});
        for (unsigned tile = threadIdx.x / WARP; tile < run; tile += blockDim.x / WARP) {
            const size_t position = (first + tile) * TILE;
            sum.add_tile(source, array, position, tile_length(position, count));
        }
        const unsigned seen = sum.finish();
        if (warp_lane() == 0)
            atomicOr(&limbs.flags, seen);
        __syncthreads();

        limbs.add_to(totals[array]);
        __syncthreads();
    }
}

template <class Source> void queue_sums(const Source &source, const Piece &piece)
{
    const size_t bytes = piece.narrays * sizeof(accum);
    auto *totals = piece.stream.scratch.reserve<accum>(piece.narrays);
    piece.stream.fill(totals, 0, bytes);
    launch(exact_sums<Source>, piece.stream, piece.narrays * tiles_in(piece.count) * WARP, source,
           piece.narrays, piece.count, totals);
    fetch_scratch(piece.stream, bytes);
}

} // namespace

const accum *arrays_exact(const arrays *all)
{
    std::vector<accum> &sums = workspace().exact_sums;
    sums.assign(all->count, accum{});
    auto queue = [](const auto &source, const Piece &piece) { queue_sums(source, piece); };
    auto collect = [&](const Piece &piece) {
        for (size_t i = 0; i < piece.narrays; i++) {
            accum &total = piece.stream.scratch_pinned.as<accum>()[i];
            total.version = total.flags ? ACCUM_VERSION : 0;
            accum_merge(&sums[piece.first_array + i], &total);
        }
    };
    with_real(all->type, [&](auto zero) {
        if (is_weighted(*all))
            for_each_piece<decltype(zero), true>(*all, queue, collect);
        else
            for_each_piece<decltype(zero), false>(*all, queue, collect);
    });
    return sums.data();
}

} // namespace gpu
