/* Launching kernels, and what a kernel knows of its place in the grid. */
#ifndef GPU_LAUNCH_CUH
#define GPU_LAUNCH_CUH

#include "staging.h"

#ifdef __CUDACC__
#define UNROLL _Pragma("unroll")
#define DO_NOT_UNROLL _Pragma("unroll 1")
#else
#define UNROLL
#define DO_NOT_UNROLL
#endif

#define DEVICE_INLINE __device__ __forceinline__

namespace gpu
{

/* The blocks of a kernel that are all resident at once. */
template <class Kernel> Shape full_shape(Kernel kernel)
{
    Workspace &space = workspace();
    Shape &full = space.full_shapes[reinterpret_cast<const void *>(kernel)];
    if (full.block == 0) {
        int grid = 0, block = 0;
        CHECK(cudaOccupancyMaxPotentialBlockSize(&grid, &block, kernel));
        if (block < static_cast<int>(WARP))
            fail("GPU %d cannot hold one warp of a kernel", space.device);
        full = {static_cast<unsigned>(grid), static_cast<unsigned>(block)};
    }
    return full;
}

/* threads is how many the work could keep busy. */
template <class... Parameters, class... Arguments>
void launch_within(Shape most, void (*kernel)(Parameters...), const Stream &stream, size_t threads,
                   Arguments... arguments)
{
    Shape shape = shape_for(threads, most, workspace().multiprocessors);
    cudaLaunchConfig_t config{};
    config.gridDim = shape.grid;
    config.blockDim = shape.block;
    config.stream = stream.handle;
    cudaError_t result = cudaLaunchKernelEx(&config, kernel, arguments...);
    if (result == cudaErrorIllegalAddress)
        stream.check(result);
    check(result, "the launch of a kernel");
}

template <class Kernel, class... Arguments>
void launch(Kernel kernel, const Stream &stream, size_t threads, Arguments... arguments)
{
    launch_within(full_shape(kernel), kernel, stream, threads, arguments...);
}

/* For a kernel whose blocks cost nothing to start. Many small ones keep every multiprocessor busy
 * to the end, where equal shares would wait for the slowest. They also take the work in order. */
template <class Kernel, class... Arguments>
void launch_in_waves(Kernel kernel, const Stream &stream, size_t threads, Arguments... arguments)
{
    launch_within(in_waves(full_shape(kernel)), kernel, stream, threads, arguments...);
}

/* Queues a copy of the start of the stream's scratch, in whole words of 4 bytes, to its pinned
 * scratch. */
void fetch_scratch(Stream &stream, size_t bytes);

/* Runs kernels that each gather one chunk into a T, which starts as initial, and gives the host
 * each T in turn. */
template <class T, class Enqueue, class Collect>
void gather(const Pipeline &pipeline, const T &initial, Enqueue enqueue, Collect collect)
{
    pipeline.run(
        [&](const Chunk &chunk) {
            T *on_host = chunk.stream.scratch_pinned.reserve<T>(1);
            T *on_device = chunk.stream.scratch.reserve<T>(1);
            *on_host = initial;
            chunk.stream.copy(on_device, on_host, sizeof(T));
            enqueue(chunk, on_device);
            fetch_scratch(chunk.stream, sizeof(T));
        },
        [&](const Chunk &chunk) { collect(chunk, *chunk.stream.scratch_pinned.as<T>()); });
}

/* Calls function with a value of the type. */
template <class Function> auto with_real(elem_type type, Function function)
{
    if (type == TYPE_FLOAT)
        return function(float{});
    if (type != TYPE_DOUBLE)
        fail("a GPU has no real type but float and double");
    return function(double{});
}

DEVICE_INLINE size_t grid_thread()
{
    return static_cast<size_t>(blockIdx.x) * blockDim.x + threadIdx.x;
}

DEVICE_INLINE size_t grid_threads()
{
    return static_cast<size_t>(gridDim.x) * blockDim.x;
}

DEVICE_INLINE size_t grid_warp()
{
    return grid_thread() / WARP;
}

DEVICE_INLINE size_t grid_warps()
{
    return grid_threads() / WARP;
}

DEVICE_INLINE unsigned warp_lane()
{
    return threadIdx.x % WARP;
}

} // namespace gpu

#endif
