/* The stand-in's devices, contexts, streams and launches. */
#include <algorithm>
#include <cfenv>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <list>
#include <string>
#include <vector>

#include "state.h"

struct CUstream_st {
    int device;
    std::deque<std::function<void()>> queue;
    size_t busy_since = 0; /* in calls */
};

struct CUctx_st {
    int multiprocessors, threads_per_multiprocessor, blocks_per_multiprocessor, threads_per_block;
    bool active;
    CUstream_st legacy_stream;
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
std::list<CUstream_st> &streams = *new std::list<CUstream_st>;
bool initialised, exiting, have_peers;
uint64_t random_state;
size_t failing_call = SIZE_MAX;

thread_local CUctx_st *current;
thread_local cudaError_t last_error;

std::string setting(const char *name, const char *otherwise)
{
    const char *value = getenv(name);
    return value ? value : otherwise;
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
        devices.push_back({model->multiprocessors,
                           model->threads,
                           model->blocks,
                           model->threads_per_block,
                           false,
                           {static_cast<int>(devices.size()), {}}});
    }
    have_peers = setting("CUDA_STANDIN_PEERS", "1") != "0";
    random_state = strtoull(setting("CUDA_STANDIN_SEED", "1").c_str(), nullptr, 0);
    /* Like the real runtime, this one is gone before the exit handlers registered earlier run. */
    if (atexit([] { exiting = true; }) != 0)
        die("atexit failed");
    initialised = true;
}

void activate(CUctx_st &device)
{
    counts.contexts += !device.active;
    device.active = true;
    current = &device;
}

CUstream_st &resolve(cudaStream_t stream)
{
    if (!stream)
        return current->legacy_stream;
    for (CUstream_st &known : streams)
        if (&known == stream)
            return known;
    die("a stream is used after it was destroyed");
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
    if (result == cudaSuccess && needs == CONTEXT)
        activate(current ? *current : devices[0]);
    if (result == cudaSuccess)
        result = body();
    if (result != cudaSuccess)
        last_error = result;
    return result;
}

CUresult driver_call(const std::function<CUresult()> &body)
{
    std::lock_guard guard(lock);
    if (!initialised || devices.empty())
        return CUDA_ERROR_NOT_INITIALIZED;
    return counts.calls++ == failing_call ? CUDA_ERROR_UNKNOWN : body();
}

int current_device()
{
    return current ? current->legacy_stream.device : 0;
}

bool are_peers(int device, int other)
{
    return device == other || have_peers;
}

cudaError_t enqueue(cudaStream_t stream, std::function<void()> work)
{
    CUstream_st &own = resolve(stream);
    if (own.queue.empty())
        own.busy_since = counts.calls;
    own.queue.push_back(std::move(work));
    return random_below(32) == 0 ? drain(stream) : cudaSuccess;
}

cudaError_t drain(cudaStream_t stream)
{
    CUstream_st &own = resolve(stream);
    /* Nothing orders two streams, so work that was queued later may well finish first. */
    for (CUstream_st &other : streams)
        if (!own.queue.empty() && other.busy_since > own.busy_since && random_below(4) != 0)
            drain(&other);
    for (; !own.queue.empty(); own.queue.pop_front())
        own.queue.front()();
    return cudaSuccess;
}

void drain_device()
{
    drain(nullptr);
    for (CUstream_st &stream : streams)
        if (stream.device == current_device())
            drain(&stream);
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

cudaError_t launch(const cudaLaunchConfig_t &config, std::initializer_list<const void *> pointers,
                   std::function<void()> thread)
{
    return call(CONTEXT, [&] {
        int device = current_device();
        unsigned grid = config.gridDim.x, block = config.blockDim.x;
        if (grid == 0 || block == 0 || block > static_cast<unsigned>(current->threads_per_block))
            return cudaErrorInvalidConfiguration;
        if (resolve(config.stream).device != device)
            return cudaErrorInvalidResourceHandle;
        for (const void *pointer : pointers)
            if (pointer && !can_reach(device, pointer))
                return cudaErrorIllegalAddress;
        counts.launches++;
        return enqueue(config.stream, [device, grid, block, thread] {
            fenv_t hosts; /* a GPU knows nothing of the host's rounding mode */
            fegetenv(&hosts);
            fesetenv(FE_DFL_ENV);
            expose_memory(device, true);
            run_grid(grid, block, thread);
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
    return call(CONTEXT, [] {
        drain_device();
        return cudaSuccess;
    });
}

cudaError_t cudaDeviceReset(void)
{
    return call(CONTEXT, [] {
        drain_device();
        free_memory_of(current_device());
        streams.remove_if(
            [](const CUstream_st &stream) { return stream.device == current_device(); });
        counts.live_streams = streams.size();
        current->active = false;
        return cudaSuccess;
    });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags)
{
    return call(CONTEXT, [&] {
        if (flags != cudaStreamNonBlocking)
            die("only non-blocking streams are modelled");
        *stream = &streams.emplace_back(CUstream_st{current_device(), {}});
        counts.live_streams = streams.size();
        return cudaSuccess;
    });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    return call(CONTEXT, [&] {
        drain(stream);
        streams.remove_if([&](const CUstream_st &known) { return &known == stream; });
        counts.live_streams = streams.size();
        return cudaSuccess;
    });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    return call(CONTEXT, [&] { return drain(stream); });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, void (*function)(void *), void *argument)
{
    return call(CONTEXT, [&] { return enqueue(stream, [=] { function(argument); }); });
}

CUresult cuCtxGetCurrent(CUcontext *context)
{
    return driver_call([&] {
        *context = current;
        return CUDA_SUCCESS;
    });
}

CUresult cuCtxSetCurrent(CUcontext context)
{
    return driver_call([&] {
        current = context;
        return CUDA_SUCCESS;
    });
}
