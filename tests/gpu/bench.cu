/* Times reductions of GPU memory: bench local (on one PE), or bench collective.
 *
 * The contenders of a row take turns, and each figure is the median of their rounds. */
#include <cub/device/device_reduce.cuh>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <functional>

#include "common.h"

namespace
{

constexpr size_t GIB = size_t{1} << 30;
constexpr int ROUNDS = 15, MODES = 3;

using Contender = std::function<void()>;
shmem_team_t teams[MODES]; /* all the PEs, once in each mode */

__device__ uint64_t mix(uint64_t bits)
{
    bits = (bits + 1) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    return bits ^ bits >> 31;
}

/* Of either sign, and spread over 2^20 in magnitude. */
template <class T> __global__ void fill_values(T *x, size_t count)
{
    if (size_t i = item(); i < count)
        x[i] = static_cast<T>(static_cast<int64_t>(mix(i))) / static_cast<T>(1 << mix(~i) % 20);
}

__global__ void fill_keys(int32_t *keys, size_t count, size_t nkeys, bool sorted)
{
    if (size_t i = item(); i < count)
        keys[i] = static_cast<int32_t>(sorted ? i * nkeys / count : mix(i) % nkeys);
}

template <class T> T *allocate(size_t count)
{
    void *memory = nullptr;
    check(cudaMalloc(&memory, count * sizeof(T)));
    return static_cast<T *>(memory);
}

template <class T> T *with_values(T *x, size_t count)
{
    launch(fill_values<T>, count, nullptr, x, count);
    return x;
}

/* Microseconds. The first round is a warm-up. */
std::vector<double> race(const std::vector<Contender> &contenders)
{
    std::vector<std::vector<double>> times(contenders.size());
    for (int round = 0; round <= ROUNDS; round++)
        for (size_t c = 0; c < contenders.size(); c++) {
            check(cudaDeviceSynchronize());
            shmem_barrier_all();
            auto start = std::chrono::steady_clock::now();
            contenders[c]();
            std::chrono::duration<double, std::micro> time =
                std::chrono::steady_clock::now() - start;
            if (round > 0)
                times[c].push_back(time.count());
        }
    std::vector<double> medians;
    for (std::vector<double> &own : times) {
        std::sort(own.begin(), own.end());
        medians.push_back(own[ROUNDS / 2]);
    }
    return medians;
}

std::vector<Contender> in_each_mode(const std::function<void(shmem_team_t)> &call)
{
    std::vector<Contender> contenders;
    for (shmem_team_t team : teams)
        contenders.emplace_back([=] { call(team); });
    return contenders;
}

/* CUB leaves its result on the device, and so does less than global_sum. */
template <class T> void time_global_sum(const char *name)
{
    const size_t count = GIB / sizeof(T);
    T *x = with_values(allocate<T>(count), count), *on_device = allocate<T>(1), result = 0;
    size_t scratch_bytes = 0;
    check(cub::DeviceReduce::Sum(nullptr, scratch_bytes, x, on_device, static_cast<int>(count)));
    char *scratch = allocate<char>(scratch_bytes);

    auto contenders =
        in_each_mode([&](shmem_team_t team) { shmemx_global_sum(team, &result, x, count); });
    contenders.emplace_back([&] {
        check(
            cub::DeviceReduce::Sum(scratch, scratch_bytes, x, on_device, static_cast<int>(count)));
        check(cudaStreamSynchronize(nullptr));
    });
    std::vector<double> t = race(contenders);
    printf("%8s %9.1f %9.1f %9.1f %9.1f | %9.2f %12.2f %10.2f\n", name, t[0], t[1], t[2], t[3],
           t[3] / t[0], t[3] / t[1], t[3] / t[2]);
    for (void *memory : std::vector<void *>{x, on_device, scratch})
        check(cudaFree(memory));
}

void time_keys(size_t per_key, bool sorted)
{
    const size_t count = GIB / sizeof(double), nkeys = count / per_key;
    double *values = with_values(allocate<double>(count), count), *sums = allocate<double>(nkeys);
    int32_t *keys = allocate<int32_t>(count);
    launch(fill_keys, count, nullptr, keys, count, nkeys, sorted);
    std::vector<double> t = race(in_each_mode([&](shmem_team_t team) {
        shmemx_double_sum_by_key(team, sums, nkeys, keys, values, count);
    }));
    printf("%8s %9zu %9.1f %9.1f %9.1f | %12.2f\n", sorted ? "sorted" : "shuffled", per_key, t[0],
           t[1], t[2], t[1] / t[0]);
    for (void *memory : std::vector<void *>{values, sums, keys})
        check(cudaFree(memory));
}

void local_tables()
{
    printf("\n## global_sum of 1 GiB; the aims are 0.9, 0.9 and 0.7\n");
    printf("%8s %9s %9s %9s %9s | %9s %12s %10s\n", "", "fast", "ordered", "exact", "cub",
           "cub/fast", "cub/ordered", "cub/exact");
    time_global_sum<float>("float");
    time_global_sum<double>("double");

    printf("\n## sum_by_key of 1 GiB of doubles; the aim for sorted keys is at most 1.1\n");
    printf("%8s %9s %9s %9s %9s | %12s\n", "keys", "per key", "fast", "ordered", "exact",
           "ordered/fast");
    for (size_t per_key : {8, 40, 1000, 1000000})
        time_keys(per_key, true);
    time_keys(1000, false);
}

void time_collective(const char *memory, double *dest, double *source, size_t most)
{
    with_values(source, most);
    if (shmem_my_pe() == 0)
        printf("\n## double sum, %s, %d PEs\n%10s %9s %9s %9s\n", memory, shmem_n_pes(), "bytes",
               "fast", "ordered", "exact");
    for (size_t count = 1; count <= most; count *= 128) {
        std::vector<double> t = race(in_each_mode(
            [&](shmem_team_t team) { shmem_double_sum_reduce(team, dest, source, count); }));
        if (shmem_my_pe() == 0)
            printf("%10zu %9.1f %9.1f %9.1f\n", count * sizeof *source, t[0], t[1], t[2]);
    }
}

void collective_tables()
{
    const size_t most = GIB / 64 / sizeof(double);
    double *plain = allocate<double>(2 * most);
    time_collective("cudaMalloc", plain, plain + most, most);
    check(cudaFree(plain));

    auto *heap = static_cast<double *>(shmemx_malloc_device(2 * most * sizeof(double)));
    if (!heap)
        shmem_global_exit(1);
    time_collective("device heap", heap, heap + most, most);
    shmem_free(heap);
}

} // namespace

int main(int argc, char **argv)
{
    bool local = argc == 2 && strcmp(argv[1], "local") == 0;
    if (!local && (argc != 2 || strcmp(argv[1], "collective") != 0)) {
        fprintf(stderr, "usage: %s local|collective\n", argv[0]);
        return 2;
    }
    setvbuf(stdout, nullptr, _IOLBF, 0);
    shmem_init();
    choose_device();
    for (int mode = 0; mode < MODES; mode++) {
        if (shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, shmem_n_pes(), nullptr, 0,
                                     &teams[mode]))
            shmem_global_exit(1);
        shmemx_team_set_reduce_mode(teams[mode], static_cast<shmemx_reduce_mode_t>(mode));
    }
    if (local)
        local_tables();
    else
        collective_tables();
    shmem_finalize();
    return 0;
}
