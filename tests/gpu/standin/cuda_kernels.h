/* What nvcc gives to kernels and to the code that launches them, in plain C++. One thread runs at
 * a time and gives way only at shuffles and barriers, so atomics are ordinary operations. */
#ifndef STANDIN_CUDA_KERNELS_H
#define STANDIN_CUDA_KERNELS_H

#include <cstdint>
#include <cstring>
#include <functional>
#include <type_traits>
#include <vector>

#define __global__
#define __device__
#define __host__
#define __forceinline__ inline
#define __shared__ static /* blocks run one after another */

struct dim3 {
    dim3(unsigned size = 1) noexcept : x(size)
    {
    }
    unsigned x;
};

struct cudaLaunchConfig_t {
    dim3 gridDim, blockDim;
    size_t dynamicSmemBytes;
    cudaStream_t stream;
};

extern dim3 threadIdx, blockIdx, blockDim, gridDim;

void __syncthreads();

namespace standin
{

/* Waits for all 32 lanes, and returns what each of them gave. */
const uint64_t *exchange(unsigned mask, uint64_t value);
cudaError_t best_shape(int *grid, int *block);
/* Each pointer must be null or one that the current device can reach. */
cudaError_t launch(const cudaLaunchConfig_t &config, const std::vector<const void *> &pointers,
                   std::function<void()> thread);
void count_sort();
void count_atomic(const void *address);

/* In a structure without padding, any word that could be an address is taken for one. */
template <class T> void find_pointers(std::vector<const void *> &pointers, const T &argument)
{
    if constexpr (std::is_pointer_v<T>) {
        pointers.push_back(argument);
    } else if constexpr (std::is_class_v<T> && alignof(T) == sizeof(void *) &&
                         std::has_unique_object_representations_v<T>) {
        const void *words[sizeof(T) / sizeof(void *)];
        memcpy(words, &argument, sizeof words);
        for (const void *word : words)
            if (uintptr_t top = reinterpret_cast<uintptr_t>(word) >> 44; top > 0 && top < 16)
                pointers.push_back(word);
    }
}

} // namespace standin

template <class T> T __shfl_sync(unsigned mask, T value, unsigned lane)
{
    uint64_t bits = 0;
    static_assert(std::is_arithmetic_v<T> && sizeof value <= sizeof bits);
    memcpy(&bits, &value, sizeof value);
    memcpy(&value, &standin::exchange(mask, bits)[lane % 32], sizeof value);
    return value;
}

template <class T> T __shfl_xor_sync(unsigned mask, T value, unsigned distance)
{
    return __shfl_sync(mask, value, threadIdx.x ^ distance);
}

template <class T> T __shfl_up_sync(unsigned mask, T value, unsigned distance)
{
    unsigned lane = threadIdx.x % 32;
    return __shfl_sync(mask, value, lane >= distance ? lane - distance : lane);
}

inline unsigned __ballot_sync(unsigned mask, bool vote)
{
    const uint64_t *votes = standin::exchange(mask, vote);
    unsigned ballot = 0;
    for (unsigned lane = 0; lane < 32; lane++)
        ballot |= static_cast<unsigned>(votes[lane]) << lane;
    return ballot;
}

inline int __ffs(int bits)
{
    return __builtin_ffs(bits);
}

inline int __clz(int bits)
{
    return bits ? __builtin_clz(static_cast<unsigned>(bits)) : 32;
}

template <class T> T __ldcs(const T *address)
{
    return *address;
}

template <class T> void __stcs(T *address, T value)
{
    *address = value;
}

template <class T> void atomicAdd(T *address, T value)
{
    standin::count_atomic(address);
    *address += value;
}

template <class T> void atomicOr(T *address, T value)
{
    *address |= value;
}

template <class T> void atomicMin(T *address, T value)
{
    if (value < *address)
        *address = value;
}

template <class T> void atomicMax(T *address, T value)
{
    if (value > *address)
        *address = value;
}

template <class Kernel>
cudaError_t cudaOccupancyMaxPotentialBlockSize(int *grid, int *block, Kernel)
{
    return standin::best_shape(grid, block);
}

template <class... Parameters, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t *config, void (*kernel)(Parameters...),
                               Arguments &&...arguments)
{
    return [&](Parameters... copies) {
        std::vector<const void *> pointers;
        (standin::find_pointers(pointers, copies), ...);
        return standin::launch(*config, pointers, [kernel, copies...] { kernel(copies...); });
    }(arguments...);
}

#endif
