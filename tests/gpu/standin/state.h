/* What the parts of the stand-in share. One lock covers all of it. */
#ifndef STANDIN_STATE_H
#define STANDIN_STATE_H

#include <mutex>

#include "cuda.h"
#include "cuda_runtime.h"

namespace standin
{

extern standin_counts counts;
extern std::recursive_mutex &lock;

[[noreturn]] void die(const char *message);
size_t random_below(size_t limit);

/* Every API call runs as one of these. A call that needs a context creates it. */
enum Needs { NO_CONTEXT, CONTEXT };
cudaError_t call(Needs needs, const std::function<cudaError_t()> &body);
CUresult driver_call(const std::function<CUresult()> &body);

int current_device();
bool are_peers(int device, int other);
cudaError_t enqueue(cudaStream_t stream, std::function<void()> work);
cudaError_t drain(cudaStream_t stream);
void drain_device();

bool can_reach(int device, const void *address);
/* Opens a device's memory to its kernels, or closes it again. */
void expose_memory(int device, bool exposed);
void free_memory_of(int device);

void run_grid(unsigned grid, unsigned block, const std::function<void()> &thread);

} // namespace standin

#endif
