/* A stand-in for the CUDA runtime, for tests alone: it runs the module and its kernels on the CPU.
 * It is stricter than a GPU where that finds bugs. Device memory faults when the host touches it,
 * queued work mostly waits until somebody synchronises, and threads run in a random order.
 *
 *   CUDA_STANDIN_DEVICES  models of runtime.cpp, separated by commas (default sm_90; may be empty)
 *   CUDA_STANDIN_PEERS    0 if the devices have no peer access
 *   CUDA_STANDIN_SEED     for the order of threads, blocks and queued work
 */
#ifndef STANDIN_CUDA_RUNTIME_H
#define STANDIN_CUDA_RUNTIME_H

#include <stddef.h>

#define CUDA_STANDIN 1

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    cudaSuccess = 0,
    cudaErrorInvalidValue = 1,
    cudaErrorMemoryAllocation = 2,
    cudaErrorCudartUnloading = 4,
    cudaErrorInvalidConfiguration = 9,
    cudaErrorNoDevice = 100,
    cudaErrorInvalidDevice = 101,
    cudaErrorPeerAccessUnsupported = 217,
    cudaErrorInvalidResourceHandle = 400,
    cudaErrorIllegalAddress = 700,
    cudaErrorTooManyPeers = 711,
    cudaErrorUnknown = 999
} cudaError_t;

typedef enum { cudaMemcpyDefault = 4 } cudaMemcpyKind;
typedef enum { cudaDevAttrMultiProcessorCount = 16 } cudaDeviceAttr;
enum {
    cudaHostAllocDefault = 0,
    cudaStreamNonBlocking = 1,
    cudaIpcMemLazyEnablePeerAccess = 1,
    cudaMemAttachGlobal = 1
};

typedef struct CUstream_st *cudaStream_t;
typedef struct {
    char reserved[64];
} cudaIpcMemHandle_t;

const char *cudaGetErrorString(cudaError_t error);
cudaError_t cudaGetLastError(void);
cudaError_t cudaGetDeviceCount(int *count);
cudaError_t cudaGetDevice(int *device);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int device);
cudaError_t cudaDeviceSynchronize(void);
cudaError_t cudaDeviceReset(void);

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags);
cudaError_t cudaStreamDestroy(cudaStream_t stream);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);
cudaError_t cudaLaunchHostFunc(cudaStream_t stream, void (*function)(void *), void *argument);

cudaError_t cudaMemGetInfo(size_t *free, size_t *total);
cudaError_t cudaMalloc(void **address, size_t bytes);
cudaError_t cudaMallocManaged(void **address, size_t bytes, unsigned flags);
cudaError_t cudaHostAlloc(void **address, size_t bytes, unsigned flags);
cudaError_t cudaFree(void *address);
cudaError_t cudaFreeHost(void *address);
cudaError_t cudaMemcpy(void *dest, const void *source, size_t bytes, cudaMemcpyKind kind);
cudaError_t cudaMemcpyAsync(void *dest, const void *source, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream);
cudaError_t cudaMemsetAsync(void *dest, int byte, size_t bytes, cudaStream_t stream);
cudaError_t cudaIpcGetMemHandle(cudaIpcMemHandle_t *handle, void *address);
cudaError_t cudaIpcOpenMemHandle(void **address, cudaIpcMemHandle_t handle, unsigned flags);
cudaError_t cudaIpcCloseMemHandle(void *address);

/* What the process has asked of CUDA so far. Copies leave out those of cudaMemcpy, which only the
 * tests themselves call. */
struct standin_counts {
    size_t calls, launches;
    size_t device_to_host_bytes, host_to_device_bytes, pageable_copies;
    size_t allocations, managed_allocations, live_allocations, live_streams;
    size_t contexts;
};

struct standin_counts standin_count(void);
/* The call that finds standin_count().calls at this number fails. */
void standin_fail_call(size_t number);

#ifdef __cplusplus
}

#include "cuda_kernels.h"
#endif

#endif
