/* The block and grid of a launch. Kernels stride over their work, so any whole warps will do. */
#ifndef GPU_SHAPE_H
#define GPU_SHAPE_H

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace gpu
{

constexpr unsigned WARP = 32;

struct Shape {
    unsigned grid, block;
};

/* The shape for work that could keep this many threads busy. full is the occupancy API's answer:
 * the blocks that are all resident at once. Small work gets small blocks, to reach every
 * multiprocessor. */
inline Shape shape_for(size_t threads, Shape full, unsigned multiprocessors)
{
    size_t warps = threads ? (threads - 1) / WARP + 1 : 1;
    size_t block_warps = (warps - 1) / multiprocessors + 1;
    if (block_warps > full.block / WARP)
        block_warps = full.block / WARP;
    size_t blocks = (warps - 1) / block_warps + 1;
    return {blocks < full.grid ? static_cast<unsigned>(blocks) : full.grid,
            static_cast<unsigned>(block_warps * WARP)};
}

/* What takes the place of full in a launch of many small blocks, which need not all be resident. */
inline Shape in_waves(Shape full)
{
    return {INT32_MAX, std::min(full.block, 8 * WARP)};
}

} // namespace gpu

#endif
