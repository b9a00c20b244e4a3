/* What the parts of the stand-in share. One lock covers all of it. */
#ifndef STANDIN_STATE_H
#define STANDIN_STATE_H

#include <mutex>
#include <string>

#include "cuda.h"
#include "cuda_runtime.h"

namespace standin
{

extern standin_counts counts;
extern std::recursive_mutex &lock;

[[noreturn]] void die(const char *message);
size_t random_below(size_t limit);

/* Every API call runs as one of these. A call that needs a context creates it. One that is UNSAFE
 * also needs no capture to be under way, unless the thread's mode allows that. */
enum Needs { NO_CONTEXT, CONTEXT, UNSAFE };
cudaError_t call(Needs needs, const std::function<cudaError_t()> &body);
CUresult driver_call(Needs needs, const std::function<CUresult()> &body);

std::string setting(const char *name, const char *otherwise);
size_t this_node();
int current_device();
CUcontext context_of(int device);
bool are_peers(int device, int other);
/* From now on, every call in the device's context fails. */
void fault(int device);

cudaError_t enqueue(cudaStream_t stream, std::function<void()> work);
cudaError_t drain(cudaStream_t stream);
void drain_device();
int device_of(cudaStream_t stream);
void destroy_streams_of(int device);
/* Invalidates the captures that forbid this thread an unsafe call. */
cudaError_t check_unsafe_call();

bool can_reach(int device, const void *address);
/* Before and after a kernel, for each of its pointers: what is no longer junk has been written. */
void scribble_if_pinned(const void *address);
void count_pinned_writes(const void *address);
/* Opens a device's memory to its kernels, or closes it again. */
void expose_memory(int device, bool exposed);
void free_memory_of(int device);

void run_grid(unsigned grid, unsigned block, const std::function<void()> &thread);

} // namespace standin

#endif
