/* The benchmarks' inputs. Each is a function of the index, so the GPU can fill an array with it and
 * the host can work out the sums without one. */
#ifndef TESTS_GPU_BENCH_INPUTS_H
#define TESTS_GPU_BENCH_INPUTS_H

#include <cstring>
#include <limits>
#include <memory>
#include <type_traits>

#include "../../common/splitmix.h"
#include "common.h"

inline __host__ __device__ uint64_t random_bits(uint64_t stream, uint64_t index)
{
    return splitmix_at(index + (stream << 40));
}

/* Numbers of either sign, with any fraction, and exponents from lowest up to but not highest. */
template <class T> struct Values {
    using Bits = std::conditional_t<sizeof(T) == sizeof(uint32_t), uint32_t, uint64_t>;
    static constexpr int FRACTION_BITS = std::numeric_limits<T>::digits - 1,
                         BIAS = std::numeric_limits<T>::max_exponent - 1;

    int stream, lowest = 0, highest = 20;

    __host__ __device__ T operator()(size_t index) const
    {
        const uint64_t random = random_bits(static_cast<uint64_t>(stream), index);
        const uint64_t step = (random & 0xffff) * static_cast<uint64_t>(highest - lowest) >> 16;
        const uint64_t exponent = static_cast<uint64_t>(BIAS + lowest) + step;
        const Bits bits = static_cast<Bits>((random >> 16 & 1) << (8 * sizeof(T) - 1) |
                                            exponent << FRACTION_BITS |
                                            random * 0x9e3779b97f4a7c15U >> (64 - FRACTION_BITS));
        T value;
        memcpy(&value, &bits, sizeof value);
        return value;
    }
};

struct FreeOnDevice {
    void operator()(void *memory) const
    {
        check(cudaFree(memory));
    }
};

template <class T> using OnDevice = std::unique_ptr<T[], FreeOnDevice>;

template <class T> OnDevice<T> allocate(size_t count)
{
    void *memory = nullptr;
    check(cudaMalloc(&memory, count * sizeof(T)));
    return OnDevice<T>(static_cast<T *>(memory));
}

template <class T, class Input> __global__ void fill_kernel(T *array, size_t count, Input input)
{
    if (size_t i = item(); i < count)
        array[i] = input(i);
}

template <class T, class Input> void fill(T *array, size_t count, Input input)
{
    launch(fill_kernel<T, Input>, count, nullptr, array, count, input);
}

template <class Input> auto on_device(Input input, size_t count)
{
    auto array = allocate<decltype(input(0))>(count);
    fill(array.get(), count, input);
    return array;
}

#endif
