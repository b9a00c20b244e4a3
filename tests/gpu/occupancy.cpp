/* Checks the module's launch shapes with the toolkit's occupancy calculator, which is the occupancy
 * API without a device, for kernels of any number of registers. */
#include <cuda_occupancy.h>

#include <algorithm>
#include <cstdio>

#include "arith/accum.h"
#include "shape.h"

namespace
{

struct Architecture {
    int major, minor, multiprocessors, threads, shared_kib, resident_blocks;
};

const Architecture ARCHITECTURES[] = {{7, 5, 40, 1024, 64, 16},
                                      {8, 0, 108, 2048, 164, 32},
                                      {8, 6, 84, 1536, 100, 16},
                                      {8, 9, 128, 1536, 100, 24},
                                      {9, 0, 132, 2048, 228, 32}};

struct Kernel {
    Kernel(const Architecture &architecture, int registers, size_t shared_bytes)
    {
        device.computeMajor = architecture.major;
        device.computeMinor = architecture.minor;
        device.maxThreadsPerBlock = 1024;
        device.maxThreadsPerMultiprocessor = architecture.threads;
        device.regsPerBlock = device.regsPerMultiprocessor = 65536;
        device.warpSize = 32;
        device.numSms = architecture.multiprocessors;
        device.sharedMemPerBlock = 48 << 10;
        device.sharedMemPerMultiprocessor = static_cast<size_t>(architecture.shared_kib) << 10;
        device.reservedSharedMemPerBlock = architecture.major >= 8 ? 1024 : 0;
        device.sharedMemPerBlockOptin =
            device.sharedMemPerMultiprocessor - device.reservedSharedMemPerBlock;
        attributes.maxThreadsPerBlock = 1024;
        attributes.numRegs = registers;
        attributes.sharedSizeBytes = shared_bytes;
        attributes.numBlockBarriers = 1;
    }

    gpu::Shape full_shape() const
    {
        int grid = 0, block = 0;
        if (cudaOccMaxPotentialOccupancyBlockSize(&grid, &block, &device, &attributes, &state) !=
            CUDA_OCC_SUCCESS)
            return {0, 0};
        return {static_cast<unsigned>(grid), static_cast<unsigned>(block)};
    }

    /* On the whole device. */
    size_t resident_blocks(unsigned block) const
    {
        cudaOccResult result;
        if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &attributes, &state,
                                                    static_cast<int>(block), 0) != CUDA_OCC_SUCCESS)
            return 0;
        return static_cast<size_t>(result.activeBlocksPerMultiprocessor) * device.numSms;
    }

    cudaOccDeviceProp device;
    cudaOccFuncAttributes attributes;
    cudaOccDeviceState state;
};

const char *fault_in_any_launch(const Kernel &kernel, gpu::Shape shape, size_t threads)
{
    const auto multiprocessors = static_cast<unsigned>(kernel.device.numSms);
    if (shape.block == 0 || shape.block % gpu::WARP != 0)
        return "a block is not whole warps";
    if (kernel.resident_blocks(shape.block) == 0)
        return "a block does not fit a multiprocessor";
    if (shape.grid > INT32_MAX)
        return "the grid is longer than CUDA allows";
    if (size_t{shape.grid - 1} * shape.block >= threads)
        return "a block has no work";
    if (threads >= size_t{gpu::WARP} * multiprocessors && shape.grid < multiprocessors / 2)
        return "most multiprocessors have no work";
    return nullptr;
}

const char *fault_in_shapes(const Kernel &kernel)
{
    const auto multiprocessors = static_cast<unsigned>(kernel.device.numSms);
    const gpu::Shape full = kernel.full_shape(), small = gpu::in_waves(full);
    size_t most_threads = 0;
    for (unsigned block = gpu::WARP; block <= 1024; block += gpu::WARP)
        most_threads = std::max(most_threads, kernel.resident_blocks(block) * block);
    if (full.block == 0)
        return "the calculator refuses the kernel";
    /* Only kernels without shared memory run in waves. */
    if (kernel.attributes.sharedSizeBytes == 0 &&
        2 * kernel.resident_blocks(small.block) * small.block <= most_threads)
        return "a wave leaves half of the device empty";

    for (size_t threads = 1; threads < size_t{1} << 42; threads += threads / 3 + 1) {
        const gpu::Shape shape = gpu::shape_for(threads, full, multiprocessors);
        const gpu::Shape waves = gpu::shape_for(threads, small, multiprocessors);
        for (gpu::Shape either : {shape, waves})
            if (const char *fault = fault_in_any_launch(kernel, either, threads))
                return fault;
        if (shape.grid > kernel.resident_blocks(shape.block))
            return "not all blocks are resident at once";
        if (size_t{shape.grid} * shape.block < std::min(threads, most_threads))
            return "there is work and room for more threads";
        if (size_t{waves.grid} * waves.block < threads && waves.grid < INT32_MAX)
            return "a thread of a wave has more than one turn";
    }
    return nullptr;
}

const char *fault_in(const Architecture &architecture)
{
    if (Kernel(architecture, 16, 0).resident_blocks(gpu::WARP) !=
        static_cast<size_t>(architecture.resident_blocks) * architecture.multiprocessors)
        return "the calculator has another limit on resident blocks";
    for (int registers = 16; registers <= 255; registers++)
        for (size_t shared_bytes : {size_t{0}, sizeof(accum), gpu::WARP * sizeof(accum)})
            if (const char *fault = fault_in_shapes({architecture, registers, shared_bytes})) {
                printf("# %d registers, %zu bytes of shared memory\n", registers, shared_bytes);
                return fault;
            }
    return nullptr;
}

} // namespace

int main()
{
    int count = 0, failed = 0;
    for (const Architecture &architecture : ARCHITECTURES) {
        const char *fault = fault_in(architecture);
        printf("%s %d - launch shapes for compute capability %d.%d%s%s\n", fault ? "not ok" : "ok",
               ++count, architecture.major, architecture.minor, fault ? ": " : "",
               fault ? fault : "");
        failed += fault != nullptr;
    }
    printf("1..%d\n", count);
    return failed != 0;
}
