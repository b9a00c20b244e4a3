/* The tree over one array. A pass reduces each aligned tile to a value of the next pass's array,
 * and the subtrees that the host wants are picked up in whichever pass they fit a tile.
 *
 * Nothing but the first pass's loads takes any time, so fast mode, max and min use this too. */
#include <algorithm>
#include <cfenv>

#include "operations.h"
#include "tile.cuh"

namespace gpu
{
namespace
{

struct Subtree {
    unsigned offset, length; /* in the array of its pass */
    unsigned result;
};

struct Pass {
    unsigned first_tile_offset, ntiles, nsubtrees;
    Subtree subtrees[2 * (TILE_LEVELS + 1)]; /* at most two of each level */
};

template <class T> struct RoundedProducts {
    const T *x, *y;

    DEVICE_INLINE RoundedProducts operator+(size_t offset) const
    {
        return {x + offset, y + offset};
    }
    DEVICE_INLINE T operator[](size_t i) const
    {
        return Product::of(x[i], y[i]);
    }
};

template <class Op, class T>
__global__ void tree_pass(const T *x, const T *y, Pass pass, T *tile_results, T *subtree_results)
{
    for (size_t task = grid_warp(); task < pass.ntiles + pass.nsubtrees; task += grid_warps()) {
        size_t offset = pass.first_tile_offset + task * TILE;
        unsigned length = TILE;
        T *result = tile_results + task;
        if (task >= pass.ntiles) {
            Subtree subtree = pass.subtrees[task - pass.ntiles];
            offset = subtree.offset;
            length = subtree.length;
            result = subtree_results + subtree.result;
        }

        T column[ROWS];
        if (y)
            load_tile(column, RoundedProducts<T>{x, y} + offset, length, Op::template neutral<T>());
        else
            load_tile(column, x + offset, length, Op::template neutral<T>());
        T value = tile_tree<Op>(column);
        if (warp_lane() == 0)
            *result = value;
    }
}

/* Calls visit(index, position, level) on the largest subtrees of [start, end), and counts them. */
template <class Visit> unsigned each_subtree(uint64_t start, uint64_t end, Visit visit)
{
    unsigned index = 0;
    for (uint64_t position = start; position < end; index++) {
        int level = tree_level_at(position, end - position);
        visit(index, position, level);
        position += uint64_t{1} << level;
    }
    return index;
}

/* Leaves the subtrees of positions [start, start + chunk.count) in the stream's pinned scratch. */
template <class Op, class T> void queue_passes(const Chunk &chunk, uint64_t start)
{
    const uint64_t end = start + chunk.count;
    T *results = chunk.stream.scratch.reserve<T>(TREE_MAX_SUBTREES + chunk.count / (TILE - 1));
    T *tile_results = results + TREE_MAX_SUBTREES;
    const T *x = chunk.at<T>(0), *y = chunk.at<T>(1);
    unsigned nresults = 0;

    /* A value of this pass stands for 2^shift positions, and x holds numbers [first, last). */
    uint64_t first = start, last = end;
    for (int shift = 0;; shift += TILE_LEVELS) {
        Pass pass{};
        bool more = false;
        nresults = each_subtree(start, end, [&](unsigned index, uint64_t position, int level) {
            if (level - shift > static_cast<int>(TILE_LEVELS))
                more = true;
            else if (level > shift || shift == 0)
                pass.subtrees[pass.nsubtrees++] = {
                    static_cast<unsigned>((position >> shift) - first), 1U << (level - shift),
                    index};
        });
        if (more) {
            pass.first_tile_offset = static_cast<unsigned>(tiles_in(first) * TILE - first);
            pass.ntiles = static_cast<unsigned>(last / TILE - tiles_in(first));
        }
        launch(tree_pass<Op, T>, chunk.stream, size_t{WARP} * (pass.ntiles + pass.nsubtrees), x, y,
               pass, tile_results, results);
        if (!more)
            break;
        x = tile_results;
        y = nullptr;
        tile_results += pass.ntiles;
        first = tiles_in(first);
        last /= TILE;
    }
    chunk.stream.copy(chunk.stream.scratch_pinned.reserve<T>(TREE_MAX_SUBTREES), results,
                      nresults * sizeof(T));
}

/* Calls take(level, value) on subtrees that cover the array, from left to right. */
template <class Op, class T, class Take>
void reduce(uint64_t start, const void *x, const void *y, size_t count, Take take)
{
    Operand operands[] = {input(x, sizeof(T)), input(y, sizeof(T))};
    Pipeline(operands, count)
        .run([&](const Chunk &chunk) { queue_passes<Op, T>(chunk, start + chunk.first); },
             [&](const Chunk &chunk) {
                 const T *results = chunk.stream.scratch_pinned.as<T>();
                 each_subtree(
                     start + chunk.first, start + chunk.first + chunk.count,
                     [&](unsigned index, uint64_t, int level) { take(level, results[index]); });
             });
}

template <class Op, class T> T reduce_to_one(const void *x, const void *y, size_t count)
{
    T result = Op::template neutral<T>();
    reduce<Op, T>(0, x, y, count, [&](int, T value) { result = Op::of(result, value); });
    return canonical(result);
}

} // namespace

void array_fast(elem_type type, reduce_op op, void *result, const void *x, const void *y,
                size_t count)
{
    with_real(type, [&](auto zero) {
        using T = decltype(zero);
        if (op == OP_MAX)
            *static_cast<T *>(result) = reduce_to_one<Max, T>(x, y, count);
        else if (op == OP_MIN)
            *static_cast<T *>(result) = reduce_to_one<Min, T>(x, y, count);
        else
            *static_cast<T *>(result) = count ? reduce_to_one<Sum, T>(x, y, count) : zero;
    });
}

void array_ordered(elem_type type, tree_part *part, uint64_t start, const void *x, const void *y,
                   size_t count)
{
    fenv_t callers; /* the host joins the subtrees of neighbouring chunks */
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);
    tree_part_init(part, start);
    with_real(type, [&](auto zero) {
        reduce<Sum, decltype(zero)>(start, x, y, count, [&](int level, double sum) {
            tree_part_push(type, part, level, sum);
        });
    });
    fesetenv(&callers);
}

} // namespace gpu
