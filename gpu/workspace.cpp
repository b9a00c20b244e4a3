#include "workspace.h"

#include <mutex>

namespace gpu
{
namespace
{

/* Never destroyed: shmem_finalize may run from an exit handler, after static destructors. */
std::mutex &idle_lock = *new std::mutex;
std::vector<Workspace *> &idle = *new std::vector<Workspace *>;

thread_local int entered_device = NO_DEVICE;
thread_local Workspace *held;

bool is_alive(const Workspace &space)
{
    return allocation_id(space.witness.as<void>()) == space.witness_id;
}

Workspace *create(int device)
{
    auto *space = new Workspace;
    int multiprocessors = 0;
    CHECK(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device));
    space->device = device;
    space->multiprocessors = static_cast<unsigned>(multiprocessors);
    for (Stream &stream : space->streams)
        CHECK(cudaStreamCreateWithFlags(&stream.handle, cudaStreamNonBlocking));
    space->witness_id = allocation_id(space->witness.reserve<char>(1));
    return space;
}

void release_all(Workspace &space)
{
    for (Stream &stream : space.streams) {
        for (Buffer *buffer :
             {&stream.staged, &stream.staged_pinned, &stream.scratch, &stream.scratch_pinned})
            buffer->release();
        check_unless_exiting(cudaStreamDestroy(stream.handle), "cudaStreamDestroy");
    }
    for (key_groups &groups : space.groups)
        for (Buffer *buffer : {&groups.spans, &groups.partials, &groups.uploaded, &groups.sorted})
            buffer->release();
    space.key_sums.release();
    space.library_scratch.release();
    space.witness.release();
}

Workspace *take_idle(int device)
{
    std::lock_guard lock(idle_lock);
    for (size_t i = idle.size(); i-- > 0;) {
        Workspace *space = idle[i];
        if (space->device != device)
            continue;
        idle.erase(idle.begin() + static_cast<ptrdiff_t>(i));
        if (is_alive(*space))
            return space;
        delete space;
    }
    return nullptr;
}

} // namespace

bool Buffer::try_reserve(size_t bytes)
{
    if (bytes <= capacity)
        return true;
    release();
    /* Some room to spare, so that a count that creeps up does not allocate at each call. */
    for (size_t size : {bytes + bytes / 8 + 4096, bytes}) {
        cudaError_t result = kind == DEVICE ? cudaMalloc(&memory, size)
                                            : cudaHostAlloc(&memory, size, cudaHostAllocDefault);
        if (result != cudaErrorMemoryAllocation) {
            check(result, kind == DEVICE ? "cudaMalloc" : "cudaHostAlloc");
            capacity = size;
            return true;
        }
        (void)cudaGetLastError(); /* or CUB would take it for its own */
    }
    memory = nullptr;
    return false;
}

void Buffer::release()
{
    if (memory && kind == DEVICE)
        check_unless_exiting(cudaFree(memory), "cudaFree");
    else if (memory)
        check_unless_exiting(cudaFreeHost(memory), "cudaFreeHost");
    memory = nullptr;
    capacity = 0;
}

void Buffer::fail_to_reserve(size_t bytes) const
{
    fail("no room for %zu bytes of scratch in %s memory: free some, or lower "
         "SHMEM_DEVICE_SYMMETRIC_SIZE",
         bytes, kind == DEVICE ? "GPU" : "pinned host");
}

void Stream::copy(void *dest, const void *source, size_t bytes) const
{
    CHECK(cudaMemcpyAsync(dest, source, bytes, cudaMemcpyDefault, handle));
}

void Stream::fill(void *dest, int byte, size_t bytes) const
{
    CHECK(cudaMemsetAsync(dest, byte, bytes, handle));
}

void Stream::wait() const
{
    check(cudaStreamSynchronize(handle),
          "a kernel or copy of the library (is each device buffer as long as its count says?)");
}

Workspace &workspace()
{
    if (!held)
        held = take_idle(entered_device);
    if (!held)
        held = create(entered_device);
    return *held;
}

void enter(int device)
{
    enter_device(device, true);
    entered_device = device;
}

void enter_at_once(int device)
{
    enter_device(device, false);
    entered_device = device;
}

void leave()
{
    if (held) {
        std::lock_guard lock(idle_lock);
        idle.push_back(held);
    }
    held = nullptr;
    entered_device = NO_DEVICE;
    leave_device();
}

void *scratch(size_t bytes)
{
    return workspace().library_scratch.reserve<char>(bytes);
}

void trim()
{
    std::lock_guard lock(idle_lock);
    for (Workspace *space : idle) {
        if (is_alive(*space)) {
            Visit visit(space->device);
            release_all(*space);
        }
        delete space;
    }
    idle.clear();
}

} // namespace gpu
