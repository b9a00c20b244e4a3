/* Bringing a kernel's results to the host. Another kernel writes them there, which takes some
 * microseconds less than a hand-over to the copy engine. */
#include "launch.cuh"

namespace gpu
{
namespace
{

__global__ void copy_words(uint32_t *dest, const uint32_t *source, size_t count)
{
    for (size_t i = grid_thread(); i < count; i += grid_threads())
        dest[i] = source[i];
}

} // namespace

void fetch_scratch(Stream &stream, size_t bytes)
{
    const size_t count = bytes / sizeof(uint32_t);
    launch(copy_words, stream, count, stream.scratch_pinned.reserve<uint32_t>(count),
           stream.scratch.as<uint32_t>(), count);
}

} // namespace gpu
