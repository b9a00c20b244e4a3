/* Devices and their memory: which device is current, where an address lives, and CUDA's errors. */
#ifndef GPU_DEVICE_H
#define GPU_DEVICE_H

#include <cuda.h>
#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>

#include "memory/gpu_interface.h"

#define CHECK(call) gpu::check(call, #call)

namespace gpu
{

/* Both end the job, through the function given to start. */
[[noreturn]] void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
void check(cudaError_t result, const char *what);
/* For calls that an exit handler may make after CUDA's own has run. */
void check_unless_exiting(cudaError_t result, const char *what);

const char *start(void (*report)(const char *message));
int current_device();
void set_stream(void *stream);
void enter_device(int device, bool waits);
void leave_device();

/* Makes a device current until the end of the scope. */
class Visit
{
  public:
    explicit Visit(int device);
    Visit(const Visit &) = delete;
    Visit &operator=(const Visit &) = delete;
    ~Visit();

  private:
    CUcontext previous = nullptr;
};

int device_of(const void *address);
/* Tells an allocation from a later one at the same address; 0 if there is none. */
uint64_t allocation_id(const void *address);

size_t free_bytes();
void *allocate(size_t bytes);
void release(void *memory);
void export_memory(void *memory, gpu_handle *handle);
void *import_memory(const gpu_handle *handle);
void close_memory(void *imported);

} // namespace gpu

#endif
