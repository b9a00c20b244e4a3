#include "device.h"

#include <dlfcn.h>

#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <shared_mutex>
#include <vector>

namespace gpu
{
namespace
{

/* The runtime's counterparts of these create a context, of hundreds of megabytes, on a device that
 * the program may never use. They are looked up so that the module loads where no driver is. */
struct {
    decltype(&cuCtxGetCurrent) get_context;
    decltype(&cuCtxSetCurrent) set_context;
    decltype(&cuPointerGetAttributes) get_attributes;
} driver;

void (*report_failure)(const char *message);
int device_count;

thread_local cudaStream_t callers_stream;
thread_local CUcontext callers_context;

/* Memory that the library holds, its own or another process's. */
struct Region {
    void *address;
    uintptr_t start, end;
    uint64_t id;
    int device;
};

/* Never destroyed: shmem_finalize may run from an exit handler, after static destructors. */
std::shared_mutex &regions_lock = *new std::shared_mutex;
std::vector<Region> &regions = *new std::vector<Region>;

struct Attributes {
    unsigned memory_type, managed;
    int device;
    unsigned long long id;
    CUdeviceptr start;
    size_t bytes;
};

void check_driver(CUresult result, const char *what)
{
    if (result != CUDA_SUCCESS && result != CUDA_ERROR_DEINITIALIZED)
        fail("%s failed with CUDA driver error %d", what, static_cast<int>(result));
}

/* All zero for an address that CUDA does not know. */
Attributes attributes_of(const void *address)
{
    Attributes found{};
    CUpointer_attribute names[] = {
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE,      CU_POINTER_ATTRIBUTE_IS_MANAGED,
        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,   CU_POINTER_ATTRIBUTE_BUFFER_ID,
        CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    void *values[] = {&found.memory_type, &found.managed, &found.device,
                      &found.id,          &found.start,   &found.bytes};
    CUresult result = driver.get_attributes(sizeof names / sizeof *names, names, values,
                                            reinterpret_cast<uintptr_t>(address));
    if (result != CUDA_ERROR_INVALID_CONTEXT && result != CUDA_ERROR_INVALID_VALUE)
        check_driver(result, "cuPointerGetAttributes");
    return result == CUDA_SUCCESS ? found : Attributes{};
}

void remember(void *address, int device)
{
    Attributes found = attributes_of(address);
    std::unique_lock lock(regions_lock);
    regions.push_back({address, found.start, found.start + found.bytes, found.id, device});
}

/* The region's device, or NO_DEVICE if cudaDeviceReset or the end of the process has freed it. */
int forget(void *address)
{
    std::unique_lock lock(regions_lock);
    for (auto region = regions.begin(); region != regions.end(); ++region)
        if (region->address == address) {
            int device = allocation_id(address) == region->id ? region->device : NO_DEVICE;
            regions.erase(region);
            return device;
        }
    return NO_DEVICE;
}

void wait_for_caller()
{
    check_unless_exiting(cudaStreamSynchronize(callers_stream),
                         "waiting for the work queued on the calling thread's CUDA stream");
}

cudaError_t open_on(int device, const cudaIpcMemHandle_t &handle, void **address)
{
    Visit visit(device);
    cudaError_t result = cudaIpcOpenMemHandle(address, handle, cudaIpcMemLazyEnablePeerAccess);
    if (result == cudaSuccess)
        remember(*address, device);
    else
        (void)cudaGetLastError(); /* or CUB would take it for its own */
    return result;
}

bool is_out_of_reach(cudaError_t result)
{
    return result == cudaErrorPeerAccessUnsupported || result == cudaErrorTooManyPeers;
}

template <class Function> bool look_up(void *library, const char *name, Function &function)
{
    function = reinterpret_cast<Function>(dlsym(library, name));
    return function != nullptr;
}

} // namespace

void fail(const char *format, ...)
{
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    report_failure(message);
    abort();
}

void check(cudaError_t result, const char *what)
{
    if (result != cudaSuccess)
        fail("CUDA reports \"%s\" from %s", cudaGetErrorString(result), what);
}

void check_unless_exiting(cudaError_t result, const char *what)
{
    if (result != cudaErrorCudartUnloading)
        check(result, what);
}

const char *start(void (*report)(const char *message))
{
    report_failure = report;
    void *library = dlopen("libcuda.so.1", RTLD_LAZY);
    if (!library)
        return "no NVIDIA driver (libcuda.so.1) is installed";
    cudaError_t result = cudaGetDeviceCount(&device_count);
    if (result != cudaSuccess)
        return cudaGetErrorString(result);
    if (!look_up(library, "cuCtxGetCurrent", driver.get_context) ||
        !look_up(library, "cuCtxSetCurrent", driver.set_context) ||
        !look_up(library, "cuPointerGetAttributes", driver.get_attributes))
        return "libcuda.so.1 is not a complete NVIDIA driver";
    return nullptr;
}

int current_device()
{
    /* Without a context, our runtime might remember a device that only we have entered. */
    CUcontext context = nullptr;
    int device = 0;
    check_driver(driver.get_context(&context), "cuCtxGetCurrent");
    if (context)
        CHECK(cudaGetDevice(&device));
    return device;
}

void set_stream(void *stream)
{
    callers_stream = static_cast<cudaStream_t>(stream);
}

Visit::Visit(int device)
{
    check_driver(driver.get_context(&previous), "cuCtxGetCurrent");
    check_unless_exiting(cudaSetDevice(device), "cudaSetDevice");
}

Visit::~Visit()
{
    check_driver(driver.set_context(previous), "cuCtxSetCurrent");
}

void enter_device(int device, bool waits)
{
    CUcontext entered = nullptr;
    check_driver(driver.get_context(&callers_context), "cuCtxGetCurrent");
    if (waits && callers_context)
        wait_for_caller();
    check_unless_exiting(cudaSetDevice(device), "cudaSetDevice");
    check_driver(driver.get_context(&entered), "cuCtxGetCurrent");
    /* The handle of a default stream names another queue in each context. */
    if (waits && entered != callers_context)
        wait_for_caller();
}

void leave_device()
{
    check_driver(driver.set_context(callers_context), "cuCtxSetCurrent");
}

int device_of(const void *address)
{
    Attributes found = attributes_of(address);
    if (found.memory_type != CU_MEMORYTYPE_DEVICE && !found.managed)
        return NO_DEVICE;

    /* Another process's memory belongs to the device that mapped it, wherever it lies. */
    auto position = reinterpret_cast<uintptr_t>(address);
    std::shared_lock lock(regions_lock);
    for (const Region &region : regions)
        if (region.id == found.id && position >= region.start && position < region.end)
            return region.device;
    return found.device >= 0 ? found.device : current_device();
}

uint64_t allocation_id(const void *address)
{
    Attributes found = attributes_of(address);
    return found.memory_type ? found.id : 0;
}

size_t free_bytes()
{
    size_t free = 0, total = 0;
    CHECK(cudaMemGetInfo(&free, &total));
    return free;
}

void *allocate(size_t bytes)
{
    /* IPC shares whole blocks of this size, and the driver packs smaller allocations into one. */
    constexpr size_t BLOCK = size_t{2} << 20;
    if (bytes > SIZE_MAX - BLOCK)
        return nullptr;
    void *memory = nullptr;
    cudaError_t result = cudaMalloc(&memory, bytes ? (bytes + BLOCK - 1) / BLOCK * BLOCK : BLOCK);
    if (result == cudaErrorMemoryAllocation) {
        (void)cudaGetLastError();
        return nullptr;
    }
    check(result, "cudaMalloc");
    remember(memory, current_device());
    return memory;
}

void release(void *memory)
{
    if (forget(memory) != NO_DEVICE)
        check_unless_exiting(cudaFree(memory), "cudaFree");
}

void export_memory(void *memory, gpu_handle *handle)
{
    cudaIpcMemHandle_t exported;
    static_assert(sizeof exported == sizeof handle->bytes);
    CHECK(cudaIpcGetMemHandle(&exported, memory));
    memcpy(handle->bytes, &exported, sizeof exported);
}

void *import_memory(const gpu_handle *handle)
{
    cudaIpcMemHandle_t exported;
    memcpy(&exported, handle->bytes, sizeof exported);
    void *address = nullptr;
    int own = current_device();
    cudaError_t result = open_on(own, exported, &address);

    /* Without peer access, a device that does reach the memory maps it, and operands are copied. */
    for (int device = 0; device < device_count && is_out_of_reach(result); device++)
        if (device != own)
            result = open_on(device, exported, &address);
    if (result != cudaSuccess)
        fail("CUDA reports \"%s\" from cudaIpcOpenMemHandle: the PEs of a node need CUDA IPC, and "
             "each must see the others' GPUs (CUDA_VISIBLE_DEVICES) or have peer access to them",
             cudaGetErrorString(result));
    return address;
}

void close_memory(void *imported)
{
    int device = forget(imported);
    if (device == NO_DEVICE)
        return;
    Visit visit(device);
    check_unless_exiting(cudaIpcCloseMemHandle(imported), "cudaIpcCloseMemHandle");
}

} // namespace gpu
