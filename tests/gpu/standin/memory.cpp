/* The stand-in's memory. A device allocation is a memfd mapped twice: at the address that the
 * program sees, which is open only while a kernel runs, and at one that copies use. */
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <set>
#include <string>

#include "state.h"

namespace standin
{
namespace
{

constexpr size_t DEVICE_BYTES = size_t{8} << 30;
constexpr size_t GUARD_BYTES = size_t{64} << 10;
constexpr size_t SCRIBBLED_BYTES = size_t{256} << 10;
constexpr char JUNK = '\xa5';

enum Kind { DEVICE, POOLED, IMPORTED, MANAGED, PINNED };

struct Allocation {
    Kind kind;
    int device; /* whose context holds it */
    int owner;  /* where it lies */
    int file;
    char *address, *backdoor;
    size_t bytes;
    unsigned long long id;
    bool is_ready = true; /* from a pool, only once its stream has got that far */

    bool is_own_device_memory() const
    {
        return kind == DEVICE || kind == POOLED;
    }
    bool is_protected() const
    {
        return is_own_device_memory() || kind == IMPORTED;
    }
};

struct Handle {
    pid_t process;
    int file, owner;
    size_t bytes, node;
    ino_t inode;
};

std::map<uintptr_t, Allocation> &allocations = *new std::map<uintptr_t, Allocation>;
size_t most_allocations = SIZE_MAX;

Allocation *find(uintptr_t address)
{
    auto after = allocations.upper_bound(address);
    if (after == allocations.begin())
        return nullptr;
    auto &[start, allocation] = *--after;
    return address - start < allocation.bytes ? &allocation : nullptr;
}

Allocation *find(const void *address)
{
    return find(reinterpret_cast<uintptr_t>(address));
}

ino_t inode_of(int file)
{
    struct stat status = {};
    return fstat(file, &status) == 0 ? status.st_ino : 0;
}

size_t free_bytes()
{
    size_t free = DEVICE_BYTES;
    for (const auto &[start, allocation] : allocations)
        if (allocation.is_own_device_memory() && allocation.device == current_device())
            free -= allocation.bytes;
    return free;
}

/* Without a switch, a device has at most eight peers. */
bool has_room_for_peer(int owner)
{
    std::set<int> peers = {owner};
    for (const auto &[start, allocation] : allocations)
        if (allocation.kind == IMPORTED && allocation.device == current_device())
            peers.insert(allocation.owner);
    peers.erase(current_device());
    return peers.size() <= 8;
}

char *map(void *address, size_t bytes, int protection, int flags, int file)
{
    void *mapped = mmap(address, bytes, protection, flags, file, 0);
    if (mapped == MAP_FAILED)
        die("mmap failed");
    return static_cast<char *>(mapped);
}

Allocation &add(Kind kind, int owner, int file, size_t bytes)
{
    constexpr int OPEN = PROT_READ | PROT_WRITE;
    Allocation made{kind,    current_device(), owner, file,
                    nullptr, nullptr,          bytes, ++counts.allocations};
    char *guarded =
        map(nullptr, bytes + 2 * GUARD_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    made.address = map(guarded + GUARD_BYTES, bytes, made.is_protected() ? PROT_NONE : OPEN,
                       MAP_SHARED | MAP_FIXED, file);
    made.backdoor = map(nullptr, bytes, OPEN, MAP_SHARED, file);
    counts.live_allocations++;
    counts.live_device_bytes += made.is_own_device_memory() ? bytes : 0;
    counts.managed_allocations += kind == MANAGED;
    return allocations[reinterpret_cast<uintptr_t>(made.address)] = made;
}

void remove(Allocation allocation)
{
    munmap(allocation.address - GUARD_BYTES, allocation.bytes + 2 * GUARD_BYTES);
    munmap(allocation.backdoor, allocation.bytes);
    /* A process that still maps it gets SIGBUS. */
    if (allocation.kind != IMPORTED && ftruncate(allocation.file, 0) != 0)
        die("cannot empty a memfd");
    close(allocation.file);
    counts.live_device_bytes -= allocation.is_own_device_memory() ? allocation.bytes : 0;
    allocations.erase(reinterpret_cast<uintptr_t>(allocation.address));
    counts.live_allocations--;
}

cudaError_t allocate(Kind kind, void **address, size_t bytes)
{
    return call(kind == POOLED ? CONTEXT : UNSAFE, [&] {
        *address = nullptr;
        if (bytes == 0)
            return cudaSuccess;
        if (bytes > (kind == DEVICE || kind == POOLED ? free_bytes() : DEVICE_BYTES) ||
            counts.allocations >= most_allocations)
            return cudaErrorMemoryAllocation;
        int file = memfd_create("cuda-standin", MFD_CLOEXEC);
        if (file < 0 || ftruncate(file, static_cast<off_t>(bytes)) != 0)
            die("cannot create a memfd");
        Allocation &made = add(kind, current_device(), file, bytes);
        memset(made.backdoor, JUNK, std::min(bytes, SCRIBBLED_BYTES)); /* CUDA does not clear it */
        *address = made.address;
        return cudaSuccess;
    });
}

cudaError_t release(void *address, Kind kind, Kind other_kind)
{
    return call(UNSAFE, [&] {
        if (!address)
            return cudaSuccess;
        Allocation *found = find(address);
        if (!found || found->address != address ||
            (found->kind != kind && found->kind != other_kind))
            return cudaErrorInvalidValue;
        if (kind == IMPORTED && found->device != current_device())
            return cudaErrorInvalidValue;
        if (kind == DEVICE && flock(found->file, LOCK_EX | LOCK_NB) != 0)
            die("memory is freed before another process has closed it");
        drain_device();
        remove(*found);
        return cudaSuccess;
    });
}

/* One end of a copy. */
struct End {
    End(const void *address, size_t bytes) : allocation(find(address))
    {
        reachable = static_cast<char *>(const_cast<void *>(address));
        if (!allocation)
            return;
        size_t offset = static_cast<size_t>(reachable - allocation->address);
        reachable = bytes <= allocation->bytes - offset ? allocation->backdoor + offset : nullptr;
    }
    bool on_device() const
    {
        return allocation && allocation->kind != PINNED;
    }
    bool is_ready() const
    {
        return !allocation || allocation->is_ready;
    }

    const Allocation *allocation; /* null for pageable memory */
    char *reachable;              /* null if the copy runs off the allocation */
};

cudaError_t copy(const End &to, const End &from, size_t bytes, cudaStream_t stream)
{
    if (bytes == 0)
        return cudaSuccess;
    if (!to.reachable || !from.reachable)
        return cudaErrorInvalidValue;
    if (to.reachable != from.reachable && to.reachable < from.reachable + bytes &&
        from.reachable < to.reachable + bytes)
        die("the ends of a copy overlap");
    cudaError_t result = enqueue(stream, [to, from, bytes] {
        if (!to.is_ready() || !from.is_ready())
            die("a copy runs before its memory has been allocated");
        memmove(to.reachable, from.reachable, bytes);
    });
    return result != cudaSuccess || (to.allocation && from.allocation) ? result : drain(stream);
}

template <class T> void store(void *place, T value)
{
    memcpy(place, &value, sizeof value);
}

} // namespace

bool can_reach(int device, const void *address)
{
    const Allocation *found = find(address);
    return found && (found->kind == MANAGED || found->kind == PINNED ||
                     (found->is_protected() && found->device == device));
}

void scribble_if_pinned(const void *address)
{
    if (const Allocation *found = find(address); found && found->kind == PINNED)
        memset(found->address, JUNK, found->bytes);
}

void count_pinned_writes(const void *address)
{
    if (const Allocation *found = find(address); found && found->kind == PINNED) {
        counts.device_to_host_bytes +=
            found->bytes - std::count(found->address, found->address + found->bytes, JUNK);
        counts.copies_to_host++;
    }
}

void expose_memory(int device, bool exposed)
{
    for (const auto &[start, allocation] : allocations)
        if (allocation.is_protected() && allocation.is_ready && allocation.device == device &&
            mprotect(allocation.address, allocation.bytes,
                     exposed ? PROT_READ | PROT_WRITE : PROT_NONE) != 0)
            die("mprotect failed");
}

void free_memory_of(int device)
{
    for (auto next = allocations.begin(); next != allocations.end();)
        if (const Allocation &allocation = next++->second; allocation.device == device)
            remove(allocation);
}

} // namespace standin

using namespace standin;

void standin_limit_allocations(size_t number)
{
    std::lock_guard guard(lock);
    most_allocations = number;
}

cudaError_t cudaMemGetInfo(size_t *free, size_t *total)
{
    return call(CONTEXT, [&] {
        *free = free_bytes();
        *total = DEVICE_BYTES;
        return cudaSuccess;
    });
}

cudaError_t cudaMalloc(void **address, size_t bytes)
{
    return allocate(DEVICE, address, bytes);
}

cudaError_t cudaMallocManaged(void **address, size_t bytes, unsigned)
{
    return allocate(MANAGED, address, bytes);
}

cudaError_t cudaMallocAsync(void **address, size_t bytes, cudaStream_t stream)
{
    std::lock_guard guard(lock);
    cudaError_t result = allocate(POOLED, address, bytes);
    Allocation *made = find(*address);
    if (!made)
        return result;
    made->is_ready = false;
    return enqueue(stream, [made] { made->is_ready = true; });
}

cudaError_t cudaHostAlloc(void **address, size_t bytes, unsigned)
{
    return allocate(PINNED, address, bytes);
}

cudaError_t cudaFree(void *address)
{
    return release(address, DEVICE, MANAGED);
}

cudaError_t cudaFreeAsync(void *address, cudaStream_t stream)
{
    return call(CONTEXT, [&] {
        const Allocation *found = find(address);
        return found ? enqueue(stream, [found] { remove(*found); }) : cudaErrorInvalidValue;
    });
}

cudaError_t cudaFreeHost(void *address)
{
    return release(address, PINNED, PINNED);
}

cudaError_t cudaMemcpy(void *dest, const void *source, size_t bytes, cudaMemcpyKind)
{
    return call(UNSAFE, [&] {
        cudaError_t result = copy({dest, bytes}, {source, bytes}, bytes, nullptr);
        return result == cudaSuccess ? drain(nullptr) : result;
    });
}

cudaError_t cudaMemcpyAsync(void *dest, const void *source, size_t bytes, cudaMemcpyKind,
                            cudaStream_t stream)
{
    return call(CONTEXT, [&] {
        End to(dest, bytes), from(source, bytes);
        if (from.on_device() && !to.on_device()) {
            counts.device_to_host_bytes += bytes;
            counts.copies_to_host++;
        }
        counts.copies_on_device += from.on_device() && to.on_device();
        if (to.on_device() && !from.on_device())
            counts.host_to_device_bytes += bytes;
        counts.pageable_copies += !to.allocation || !from.allocation;
        return copy(to, from, bytes, stream);
    });
}

cudaError_t cudaMemcpy2DAsync(void *dest, size_t dest_pitch, const void *source,
                              size_t source_pitch, size_t width, size_t height, cudaMemcpyKind kind,
                              cudaStream_t stream)
{
    cudaError_t result =
        width <= std::min(dest_pitch, source_pitch) ? cudaSuccess : cudaErrorInvalidValue;
    for (size_t row = 0; row < height && result == cudaSuccess; row++)
        result = cudaMemcpyAsync(static_cast<char *>(dest) + row * dest_pitch,
                                 static_cast<const char *>(source) + row * source_pitch, width,
                                 kind, stream);
    return result;
}

cudaError_t cudaMemsetAsync(void *dest, int byte, size_t bytes, cudaStream_t stream)
{
    return call(CONTEXT, [&] {
        End to(dest, bytes);
        if (!to.on_device() || !to.reachable)
            return cudaErrorInvalidValue;
        return enqueue(stream, [place = to.reachable, byte, bytes] { memset(place, byte, bytes); });
    });
}

cudaError_t cudaIpcGetMemHandle(cudaIpcMemHandle_t *handle, void *address)
{
    return call(CONTEXT, [&] {
        const Allocation *found = find(address);
        if (!found || found->kind != DEVICE || found->address != address)
            return cudaErrorInvalidValue;
        if (setting("CUDA_STANDIN_IPC", "") == "no-export")
            return cudaErrorNotSupported;
        *handle = {};
        store(handle, Handle{getpid(), found->file, found->owner, found->bytes, this_node(),
                             inode_of(found->file)});
        return cudaSuccess;
    });
}

cudaError_t cudaIpcOpenMemHandle(void **address, cudaIpcMemHandle_t handle, unsigned)
{
    return call(UNSAFE, [&] {
        Handle from;
        memcpy(&from, &handle, sizeof from);
        counts.handles_opened++;
        if (setting("CUDA_STANDIN_IPC", "") == "no-open")
            return cudaErrorInvalidValue;
        if (from.process == getpid() || from.node != this_node())
            return cudaErrorInvalidResourceHandle;
        if (!are_peers(current_device(), from.owner))
            return cudaErrorPeerAccessUnsupported;
        if (!has_room_for_peer(from.owner))
            return cudaErrorTooManyPeers;
        std::string path =
            "/proc/" + std::to_string(from.process) + "/fd/" + std::to_string(from.file);
        int file = open(path.c_str(), O_RDWR | O_CLOEXEC);
        if (file < 0)
            return cudaErrorInvalidResourceHandle;
        if (inode_of(file) != from.inode || flock(file, LOCK_SH) != 0) {
            close(file);
            return cudaErrorInvalidResourceHandle;
        }
        *address = add(IMPORTED, from.owner, file, from.bytes).address;
        return cudaSuccess;
    });
}

cudaError_t cudaIpcCloseMemHandle(void *address)
{
    return release(address, IMPORTED, IMPORTED);
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *names, void **values,
                                CUdeviceptr address)
{
    return driver_call(CONTEXT, [&] {
        const Allocation *found = find(static_cast<uintptr_t>(address));
        Allocation about = found ? *found : Allocation{PINNED, -2, -2, -1, nullptr, nullptr, 0, 0};
        unsigned type = about.kind == PINNED ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
        for (unsigned i = 0; i < count; i++)
            switch (names[i]) {
            case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
                store(values[i], found ? type : 0);
                break;
            case CU_POINTER_ATTRIBUTE_BUFFER_ID:
                store(values[i], about.id);
                break;
            case CU_POINTER_ATTRIBUTE_IS_MANAGED:
                store<unsigned>(values[i], about.kind == MANAGED);
                break;
            case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
                store(values[i], about.owner);
                break;
            default:
                return CUDA_ERROR_INVALID_VALUE;
            }
        return CUDA_SUCCESS;
    });
}
