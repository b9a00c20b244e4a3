/* What the two GPU examples share: errors, launches, and arrays on the device. */
#ifndef EXAMPLES_GPU_COMMON_H
#define EXAMPLES_GPU_COMMON_H

#include <cuda_runtime.h>
#include <shmem.h>
#include <shmemx.h>

#include <cstdint>
#include <cstdio>
#include <vector>

inline void check(cudaError_t result)
{
    if (result != cudaSuccess) {
        fprintf(stderr, "PE %d: CUDA: %s\n", shmem_my_pe(), cudaGetErrorString(result));
        shmem_global_exit(1);
    }
}

/* The PEs of a node take its GPUs in turn, and share them if there are too few. */
inline void choose_device()
{
    int devices = 0;
    check(cudaGetDeviceCount(&devices));
    check(cudaSetDevice(shmem_team_my_pe(SHMEM_TEAM_SHARED) % devices));
}

/* Queues a kernel with at least one thread for each item. */
template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), size_t items, cudaStream_t stream,
            Arguments... arguments)
{
    int grid = 0, block = 0;
    check(cudaOccupancyMaxPotentialBlockSize(&grid, &block, kernel));
    cudaLaunchConfig_t config{};
    config.gridDim = static_cast<unsigned>(items / block + 1);
    config.blockDim = static_cast<unsigned>(block);
    config.stream = stream;
    check(cudaLaunchKernelEx(&config, kernel, arguments...));
}

inline __device__ size_t item()
{
    return static_cast<size_t>(blockIdx.x) * blockDim.x + threadIdx.x;
}

/* Ordinary cudaMalloc memory: reductions need nothing symmetric. */
template <class T> struct DeviceArray {
    explicit DeviceArray(const std::vector<T> &values) : size(values.size())
    {
        check(cudaMalloc(reinterpret_cast<void **>(&data), size * sizeof(T)));
        check(cudaMemcpy(data, values.data(), size * sizeof(T), cudaMemcpyDefault));
        check(cudaDeviceSynchronize());
    }
    explicit DeviceArray(size_t count) : DeviceArray(std::vector<T>(count))
    {
    }
    DeviceArray(const DeviceArray &) = delete;
    DeviceArray &operator=(const DeviceArray &) = delete;
    ~DeviceArray()
    {
        check(cudaFree(data));
    }

    std::vector<T> on_host() const
    {
        std::vector<T> values(size);
        check(cudaDeviceSynchronize());
        check(cudaMemcpy(values.data(), data, size * sizeof(T), cudaMemcpyDefault));
        return values;
    }

    size_t size;
    T *data = nullptr;
};

/* A number in [0, 1) that depends only on its arguments, so every PE builds the same model. */
inline double uniform(uint64_t index, uint64_t purpose)
{
    uint64_t bits = (4 * index + purpose + 1) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return static_cast<double>((bits ^ bits >> 31) >> 11) * 0x1p-53;
}

/* Where a PE's share of some items begins. */
inline size_t share_start(size_t items, int pe)
{
    return items * static_cast<size_t>(pe) / static_cast<size_t>(shmem_n_pes());
}

#endif
