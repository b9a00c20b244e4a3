/* The stand-in's devices, contexts and launches. */
#include <unistd.h>

#include <algorithm>
#include <cfenv>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include "state.h"

struct CUctx_st {
    int multiprocessors, threads_per_multiprocessor, blocks_per_multiprocessor, threads_per_block;
    bool active, has_faulted;
};

namespace standin
{

standin_counts counts;
std::recursive_mutex &lock = *new std::recursive_mutex;

namespace
{

/* The limits of real multiprocessors, but few of them, so that small tests fill a device. */
const struct {
    const char *name;
    int multiprocessors, threads, blocks, threads_per_block;
} MODELS[] = {{"sm_75", 2, 1024, 16, 1024}, {"sm_80", 3, 2048, 32, 1024},
              {"sm_86", 3, 1536, 16, 1024}, {"sm_89", 5, 1536, 24, 1024},
              {"sm_90", 2, 2048, 32, 1024}, {"one_warp", 1, 32, 1, 32},
              {"odd", 7, 480, 3, 160}};

std::vector<CUctx_st> &devices = *new std::vector<CUctx_st>;
bool initialised, exiting, have_peers;
uint64_t random_state;
size_t failing_call = SIZE_MAX;

thread_local CUctx_st *current;
thread_local cudaError_t last_error;

void destroy_context(int device)
{
    destroy_streams_of(device);
    free_memory_of(device);
    devices[device].active = devices[device].has_faulted = false;
}

void shut_down()
{
    std::lock_guard guard(lock);
    exiting = true;
    for (size_t device = 0; device < devices.size(); device++)
        destroy_context(static_cast<int>(device));
}

void initialise()
{
    std::string names = setting("CUDA_STANDIN_DEVICES", "sm_90");
    while (!names.empty()) {
        std::string name = names.substr(0, names.find(','));
        names.erase(0, name.size() + 1);
        const auto *model = std::find_if(std::begin(MODELS), std::end(MODELS),
                                         [&](const auto &known) { return name == known.name; });
        if (model == std::end(MODELS))
            die("CUDA_STANDIN_DEVICES names an unknown model");
        devices.push_back({model->multiprocessors, model->threads, model->blocks,
                           model->threads_per_block, false, false});
    }
    have_peers = setting("CUDA_STANDIN_PEERS", "1") != "0";
    random_state = strtoull(setting("CUDA_STANDIN_SEED", "1").c_str(), nullptr, 0);
    /* Like the real runtime, this one is gone before the exit handlers registered earlier run. */
    if (atexit(shut_down) != 0)
        die("atexit failed");
    initialised = true;
}

void activate(CUctx_st &device)
{
    counts.contexts += !device.active;
    device.active = true;
    current = &device;
}

bool is_device(int device)
{
    return device >= 0 && static_cast<size_t>(device) < devices.size();
}

} // namespace

void die(const char *message)
{
    (void)fprintf(stderr, "CUDA stand-in: %s\n", message);
    abort();
}

std::string setting(const char *name, const char *otherwise)
{
    const char *value = getenv(name);
    return value ? value : otherwise;
}

size_t this_node()
{
    char name[256] = "";
    gethostname(name, sizeof name - 1);
    return std::hash<std::string>{}(name);
}

size_t random_below(size_t limit)
{
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (random_state >> 32) * limit >> 32;
}

cudaError_t call(Needs needs, const std::function<cudaError_t()> &body)
{
    std::lock_guard guard(lock);
    if (!initialised)
        initialise();
    cudaError_t result = cudaSuccess;
    if (exiting)
        result = cudaErrorCudartUnloading;
    else if (devices.empty())
        result = cudaErrorNoDevice;
    else if (counts.calls++ == failing_call)
        result = cudaErrorUnknown;
    if (result == cudaSuccess && needs != NO_CONTEXT) {
        activate(current ? *current : devices[0]);
        if (current->has_faulted)
            result = cudaErrorIllegalAddress;
    }
    if (result == cudaSuccess && needs == UNSAFE)
        result = check_unsafe_call();
    if (result == cudaSuccess)
        result = body();
    if (result == cudaSuccess && needs == UNSAFE && current->has_faulted)
        result = cudaErrorIllegalAddress;
    if (result != cudaSuccess)
        last_error = result;
    return result;
}

CUresult driver_call(Needs needs, const std::function<CUresult()> &body)
{
    std::lock_guard guard(lock);
    if (!initialised || devices.empty())
        return CUDA_ERROR_NOT_INITIALIZED;
    if (exiting)
        return CUDA_ERROR_DEINITIALIZED;
    if (needs != NO_CONTEXT && current && !current->active)
        return CUDA_ERROR_CONTEXT_IS_DESTROYED;
    if (needs != NO_CONTEXT && current && current->has_faulted)
        return CUDA_ERROR_ILLEGAL_ADDRESS;
    return counts.calls++ == failing_call ? CUDA_ERROR_UNKNOWN : body();
}

int current_device()
{
    return current ? static_cast<int>(current - devices.data()) : 0;
}

CUcontext context_of(int device)
{
    return &devices[device];
}

bool are_peers(int device, int other)
{
    return device == other || have_peers;
}

void fault(int device)
{
    devices[device].has_faulted = true;
}

void count_sort()
{
    std::lock_guard guard(lock);
    counts.sorts++;
}

cudaError_t best_shape(int *grid, int *block)
{
    return call(CONTEXT, [&] {
        int most_threads = 0;
        for (int size = current->threads_per_block; size > 0; size -= 32) {
            int blocks = std::min(current->threads_per_multiprocessor / size,
                                  current->blocks_per_multiprocessor);
            if (blocks * size > most_threads) {
                most_threads = blocks * size;
                *block = size;
                *grid = blocks * current->multiprocessors;
            }
        }
        return cudaSuccess;
    });
}

cudaError_t launch(const cudaLaunchConfig_t &config, const std::vector<const void *> &pointers,
                   std::function<void()> thread)
{
    return call(CONTEXT, [&] {
        int device = current_device();
        unsigned grid = config.gridDim.x, block = config.blockDim.x;
        if (grid == 0 || block == 0 || block > static_cast<unsigned>(current->threads_per_block))
            return cudaErrorInvalidConfiguration;
        if (device_of(config.stream) != device)
            return cudaErrorInvalidResourceHandle;
        counts.launches++;
        return enqueue(config.stream, [device, grid, block, pointers, thread] {
            for (const void *pointer : pointers)
                if (pointer && !can_reach(device, pointer))
                    return fault(device);
            fenv_t hosts; /* a GPU knows nothing of the host's rounding mode */
            fegetenv(&hosts);
            fesetenv(FE_DFL_ENV);
            expose_memory(device, true);
            std::for_each(pointers.begin(), pointers.end(), scribble_if_pinned);
            run_grid(grid, block, thread);
            std::for_each(pointers.begin(), pointers.end(), count_pinned_writes);
            expose_memory(device, false);
            fesetenv(&hosts);
        });
    });
}

} // namespace standin

using namespace standin;

standin_counts standin_count(void)
{
    std::lock_guard guard(lock);
    return counts;
}

void standin_fail_call(size_t number)
{
    std::lock_guard guard(lock);
    failing_call = number;
}

cudaError_t standin_queue_fault(cudaStream_t stream)
{
    return call(CONTEXT,
                [&] { return enqueue(stream, [device = device_of(stream)] { fault(device); }); });
}

const char *cudaGetErrorString(cudaError_t error)
{
    static thread_local char text[64];
    (void)snprintf(text, sizeof text, "stand-in error %d", static_cast<int>(error));
    return error == cudaErrorNoDevice ? "the stand-in has no device" : text;
}

cudaError_t cudaGetLastError(void)
{
    cudaError_t error = last_error;
    last_error = cudaSuccess;
    return error;
}

cudaError_t cudaGetDeviceCount(int *count)
{
    return call(NO_CONTEXT, [&] {
        *count = static_cast<int>(devices.size());
        return cudaSuccess;
    });
}

cudaError_t cudaGetDevice(int *device)
{
    return call(NO_CONTEXT, [&] {
        *device = current_device();
        return cudaSuccess;
    });
}

cudaError_t cudaSetDevice(int device)
{
    return call(NO_CONTEXT, [&] {
        if (!is_device(device))
            return cudaErrorInvalidDevice;
        activate(devices[device]);
        return cudaSuccess;
    });
}

cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr, int device)
{
    return call(NO_CONTEXT, [&] {
        if (!is_device(device))
            return cudaErrorInvalidDevice;
        *value = devices[device].multiprocessors;
        return cudaSuccess;
    });
}

cudaError_t cudaDeviceSynchronize(void)
{
    return call(UNSAFE, [] {
        counts.synchronisations++;
        drain_device();
        return cudaSuccess;
    });
}

cudaError_t cudaDeviceReset(void)
{
    return call(NO_CONTEXT, [] {
        destroy_context(current_device());
        return cudaSuccess;
    });
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    *device = ordinal;
    return driver_call(
        NO_CONTEXT, [&] { return is_device(ordinal) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE; });
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device)
{
    return driver_call(NO_CONTEXT, [&] {
        const size_t words[] = {this_node(), static_cast<size_t>(device)};
        memcpy(uuid->bytes, words, sizeof uuid->bytes);
        return CUDA_SUCCESS;
    });
}

CUresult cuCtxGetCurrent(CUcontext *context)
{
    return driver_call(NO_CONTEXT, [&] {
        *context = current;
        return CUDA_SUCCESS;
    });
}

CUresult cuCtxSetCurrent(CUcontext context)
{
    return driver_call(NO_CONTEXT, [&] {
        current = context;
        return CUDA_SUCCESS;
    });
}
