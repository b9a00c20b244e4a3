/* The tree over each of some arrays. A pass reduces each aligned tile to a value of the next pass's
 * array, and the subtrees that the host wants are picked up in whichever pass they fit a tile. The
 * arrays have one shape, so a pass serves them all.
 *
 * Nothing but the first pass's loads takes any time, so fast mode, max and min use this too. */
#include <cfenv>

#include "operations.h"
#include "pieces.cuh"

namespace gpu
{
namespace
{

struct Subtree {
    size_t offset; /* in the array of its pass */
    unsigned length, result;
};

template <class T> struct Pass {
    size_t narrays, first_tile_offset, ntiles;
    unsigned nsubtrees, nresults;            /* of an array, in this pass and in all */
    Subtree subtrees[2 * (TILE_LEVELS + 1)]; /* at most two of each level */
    T *tile_results, *results;               /* array after array */
    uint8_t *has_terms;                      /* zeros, for a box */
};

template <class Op, class Source>
__global__ void tree_pass(const Source source, const Pass<typename Source::Real> pass)
{
    using T = typename Source::Real;
    const size_t tasks_each = pass.ntiles + pass.nsubtrees;
    for (size_t at = grid_warp(); at < pass.narrays * tasks_each; at += grid_warps()) {
        const size_t array = pass.narrays == 1 ? 0 : at / tasks_each,
                     task = at - array * tasks_each;
        size_t offset = pass.first_tile_offset + task * TILE;
        unsigned length = TILE;
        T *result = pass.tile_results + array * pass.ntiles + task;
        if (task >= pass.ntiles) {
            const Subtree subtree = pass.subtrees[task - pass.ntiles];
            offset = subtree.offset;
            length = subtree.length;
            result = pass.results + array * pass.nresults + subtree.result;
        }

        T column[ROWS];
        auto reader = source.reader(array, offset + warp_lane());
        const bool has_terms = read_rows(
            column, source, reader, length, Op::template neutral<T>(), [](Element<T> element) {
                return Source::IS_WEIGHTED ? Product::of(element.x, element.y) : element.x;
            });
        if constexpr (Source::IS_BOX)
            if (__ballot_sync(ALL_LANES, has_terms) && warp_lane() == 0)
                pass.has_terms[array] = 1;
        T value = tile_tree<Op>(column);
        if (warp_lane() == 0)
            *result = value;
    }
}

/* Calls visit(index, position, level) on the largest subtrees of [start, end). */
template <class Visit> void each_subtree(uint64_t start, uint64_t end, Visit visit)
{
    unsigned index = 0;
    for (uint64_t position = start; position < end; index++) {
        int level = tree_level_at(position, end - position);
        visit(index, position, level);
        position += uint64_t{1} << level;
    }
}

/* Plans the pass in which a value stands for 2^shift of the positions [start, end). Returns whether
 * another must follow. */
template <class T> bool plan_pass(Pass<T> &pass, uint64_t start, uint64_t end, int shift)
{
    /* The pass's array holds values number [first, last). */
    const uint64_t first = start == 0 ? 0 : ((start - 1) >> shift) + 1, last = end >> shift;
    bool more = false;
    pass.nsubtrees = 0;
    each_subtree(start, end, [&](unsigned index, uint64_t position, int level) {
        if (level - shift > static_cast<int>(TILE_LEVELS))
            more = true;
        else if (level > shift || shift == 0)
            pass.subtrees[pass.nsubtrees++] = {(position >> shift) - first, 1U << (level - shift),
                                               index};
    });
    pass.first_tile_offset = tiles_in(first) * TILE - first;
    pass.ntiles = more ? last / TILE - tiles_in(first) : 0;
    return more;
}

/* Leaves each array's subtrees in the stream's pinned scratch, and after them all a byte for each
 * that says whether a box's has terms. */
template <class Op, class Source>
void queue_passes(const Source &source, const Piece &piece, uint64_t start)
{
    using T = typename Source::Real;
    const uint64_t end = start + piece.count;
    Pass<T> pass{};
    pass.narrays = piece.narrays;
    pass.nresults = static_cast<unsigned>(tree_subtree_count(start, piece.count));
    const size_t nresults = piece.narrays * pass.nresults;
    const size_t nfetched = nresults + (Source::IS_BOX ? (piece.narrays - 1) / sizeof(T) + 1 : 0);
    pass.results =
        piece.stream.scratch.reserve<T>(nfetched + piece.narrays * (piece.count / (TILE - 1) + 1));
    pass.has_terms = reinterpret_cast<uint8_t *>(pass.results + nresults);
    pass.tile_results = pass.results + nfetched;
    if (Source::IS_BOX)
        piece.stream.fill(pass.has_terms, 0, (nfetched - nresults) * sizeof(T));

    /* A short call is then a single launch. Many results would cross the bus one by one. */
    constexpr size_t MOST_DIRECT_RESULTS = 256;
    const bool writes_to_host =
        !Source::IS_BOX && piece.count < 2 * TILE && nresults <= MOST_DIRECT_RESULTS;
    if (writes_to_host)
        pass.results = piece.stream.scratch_pinned.reserve<T>(nresults);

    auto queue = [&](const auto &values, int shift) {
        const bool more = plan_pass(pass, start, end, shift);
        using Values = std::decay_t<decltype(values)>;
        const size_t threads = WARP * piece.narrays * (pass.ntiles + pass.nsubtrees);
        if constexpr (Values::IS_BOX) /* too few of its blocks are resident to cover a hand-over */
            launch(tree_pass<Op, Values>, piece.stream, threads, values, pass);
        else
            launch_in_waves(tree_pass<Op, Values>, piece.stream, threads, values, pass);
        return more;
    };
    bool more = queue(source, 0);
    for (int shift = TILE_LEVELS; more; shift += TILE_LEVELS) {
        const Plain<T, false> tile_sums = {pass.tile_results, nullptr, pass.ntiles, nullptr};
        pass.tile_results += piece.narrays * pass.ntiles;
        more = queue(tile_sums, shift);
    }
    if (!writes_to_host)
        fetch_scratch(piece.stream, nfetched * sizeof(T));
}

/* Calls take(array, level, value, has_terms) on subtrees that cover each array, from left to right.
 * It runs under the default floating-point controls, as the kernels do. */
template <class Op, class T, class Take> void reduce(const arrays &all, uint64_t start, Take take)
{
    auto queue = [&](const auto &source, const Piece &piece) {
        queue_passes<Op>(source, piece, start + piece.first);
    };
    auto collect = [&](const Piece &piece) {
        const uint64_t first = start + piece.first;
        const auto each = static_cast<size_t>(tree_subtree_count(first, piece.count));
        const T *results = piece.stream.scratch_pinned.as<T>();
        const auto *has_terms = reinterpret_cast<const uint8_t *>(results + piece.narrays * each);
        fenv_t callers;
        fegetenv(&callers);
        fesetenv(FE_DFL_ENV);
        for (size_t i = 0; i < piece.narrays; i++)
            each_subtree(first, first + piece.count, [&](unsigned index, uint64_t, int level) {
                take(piece.first_array + i, level, results[i * each + index],
                     !all.box || has_terms[i]);
            });
        fesetenv(&callers);
    };
    if constexpr (std::is_same_v<Op, Sum>)
        if (is_weighted(all))
            return for_each_piece<T, true>(all, queue, collect);
    for_each_piece<T, false>(all, queue, collect);
}

template <class Op, class T> void reduce_to_one_each(const arrays &all, T *results)
{
    std::fill_n(results, all.count, Op::template neutral<T>());
    reduce<Op, T>(all, 0, [&](size_t array, int, T value, bool has_terms) {
        const bool is_sum_of_nothing = std::is_same_v<Op, Sum> && !has_terms;
        results[array] = is_sum_of_nothing ? 0 : canonical(Op::of(results[array], value));
    });
}

} // namespace

void arrays_fast(const arrays *all, void *results)
{
    with_real(all->type, [&](auto zero) {
        auto *typed = static_cast<decltype(zero) *>(results);
        if (all->op == OP_MAX)
            reduce_to_one_each<Max>(*all, typed);
        else if (all->op == OP_MIN)
            reduce_to_one_each<Min>(*all, typed);
        else
            reduce_to_one_each<Sum>(*all, typed);
    });
}

const tree_part *arrays_ordered(const arrays *all, uint64_t start, uint8_t *has_terms)
{
    std::vector<tree_part> &parts = workspace().tree_parts;
    parts.resize(std::max(parts.size(), all->count));
    for (size_t i = 0; i < all->count; i++)
        tree_part_init(&parts[i], start);
    with_real(all->type, [&](auto zero) {
        reduce<Sum, decltype(zero)>(*all, start,
                                    [&](size_t array, int level, double sum, bool is_used) {
                                        tree_part_push(all->type, &parts[array], level, sum);
                                        has_terms[array] = is_used;
                                    });
    });
    return parts.data();
}

} // namespace gpu
