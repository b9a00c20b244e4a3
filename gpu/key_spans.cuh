/* How kernels share out values that are grouped by key. A key may have one value or all of them.
 *
 * So the whole tiles of each key's span, counted from its beginning, are divided among the warps by
 * position. A whole tile holds exactly one multiple of TILE, which gives it its number, so no table
 * is needed. What remains of each span is divided by key. */
#ifndef GPU_KEY_SPANS_CUH
#define GPU_KEY_SPANS_CUH

#include "tile.cuh"

namespace gpu
{

/* The numbers of a span's whole tiles. */
DEVICE_INLINE Span next_level(Span span)
{
    size_t begin = tiles_in(span.begin);
    return {begin, begin + (span.end - span.begin) / TILE};
}

/* How many values the whole tiles leave at its end. */
DEVICE_INLINE unsigned remainder_of(Span span)
{
    return static_cast<unsigned>((span.end - span.begin) % TILE);
}

/* The width of the narrowest tile that a usual key fits with room to spare: 1, 4 or WARP. */
inline unsigned lanes_for_a_key(const key_groups &groups)
{
    const size_t mean = groups.count / groups.nkeys;
    return mean <= ROWS / 2 ? 1 : mean <= 3 * ROWS ? 4 : WARP;
}

/* The whole warp calls help(lane) for each lane that asks. */
template <class Help> DEVICE_INLINE void help_in_turn(bool asks, Help help)
{
    for (unsigned asking = __ballot_sync(ALL_LANES, asks); asking != 0; asking &= asking - 1)
        help(static_cast<unsigned>(__ffs(static_cast<int>(asking)) - 1));
}

} // namespace gpu

#endif
