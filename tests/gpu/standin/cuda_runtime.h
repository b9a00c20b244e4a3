/* A stand-in for the CUDA runtime, for tests alone: it runs the module and its kernels on the CPU.
 * Where CUDA's documentation allows a failure, or leaves the outcome undefined, it fails:
 *
 * - Device memory faults when the host touches it. It is gone, for other processes too, once it has
 *   been freed, its device has been reset, or the runtime's exit handler has run.
 * - Queued work mostly waits until somebody synchronises, and threads run in a random order. The
 *   legacy stream waits for blocking streams only when something is queued on it.
 * - A kernel may write pinned memory, but finds junk there.
 * - A kernel's fault shows later, and then in every call until the device is reset.
 * - After a reset, a thread whose context is gone gets error 709 from the driver.
 * - A call that stream capture forbids fails, and invalidates the capture.
 *
 *   CUDA_STANDIN_DEVICES  models of runtime.cpp, separated by commas (default sm_90; may be empty)
 *   CUDA_STANDIN_PEERS    0 if the devices have no peer access
 *   CUDA_STANDIN_IPC      no-open or no-export, for the half of IPC that fails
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
    cudaErrorNotSupported = 801,
    cudaErrorStreamCaptureUnsupported = 900,
    cudaErrorStreamCaptureInvalidated = 901,
    cudaErrorStreamCaptureImplicit = 906,
    cudaErrorUnknown = 999
} cudaError_t;

typedef enum { cudaMemcpyDefault = 4 } cudaMemcpyKind;
typedef enum { cudaDevAttrMultiProcessorCount = 16 } cudaDeviceAttr;
typedef enum {
    cudaStreamCaptureModeGlobal,
    cudaStreamCaptureModeThreadLocal,
    cudaStreamCaptureModeRelaxed
} cudaStreamCaptureMode;
typedef enum {
    cudaStreamCaptureStatusNone,
    cudaStreamCaptureStatusActive,
    cudaStreamCaptureStatusInvalidated
} cudaStreamCaptureStatus;
enum {
    cudaHostAllocDefault = 0,
    cudaEventDisableTiming = 2,
    cudaStreamDefault = 0,
    cudaStreamNonBlocking = 1,
    cudaIpcMemLazyEnablePeerAccess = 1,
    cudaMemAttachGlobal = 1
};

typedef struct CUstream_st *cudaStream_t;
typedef struct CUevent_st *cudaEvent_t;
typedef struct CUgraph_st *cudaGraph_t;
#define cudaStreamLegacy ((cudaStream_t)0x1)
#define cudaStreamPerThread ((cudaStream_t)0x2)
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
cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags);
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream);
cudaError_t cudaEventDestroy(cudaEvent_t event);

/* What is captured is dropped, and the graph is null. */
cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode);
cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph);
cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus *status);

cudaError_t cudaMemGetInfo(size_t *free, size_t *total);
cudaError_t cudaMalloc(void **address, size_t bytes);
cudaError_t cudaMallocManaged(void **address, size_t bytes, unsigned flags);
cudaError_t cudaMallocAsync(void **address, size_t bytes, cudaStream_t stream);
cudaError_t cudaHostAlloc(void **address, size_t bytes, unsigned flags);
cudaError_t cudaFree(void *address);
cudaError_t cudaFreeAsync(void *address, cudaStream_t stream);
cudaError_t cudaFreeHost(void *address);
cudaError_t cudaMemcpy(void *dest, const void *source, size_t bytes, cudaMemcpyKind kind);
cudaError_t cudaMemcpyAsync(void *dest, const void *source, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream);
cudaError_t cudaMemcpy2DAsync(void *dest, size_t dest_pitch, const void *source,
                              size_t source_pitch, size_t width, size_t height, cudaMemcpyKind kind,
                              cudaStream_t stream);
cudaError_t cudaMemsetAsync(void *dest, int byte, size_t bytes, cudaStream_t stream);
cudaError_t cudaIpcGetMemHandle(cudaIpcMemHandle_t *handle, void *address);
cudaError_t cudaIpcOpenMemHandle(void **address, cudaIpcMemHandle_t handle, unsigned flags);
cudaError_t cudaIpcCloseMemHandle(void *address);

/* What the process has asked of CUDA so far. Copies leave out those of cudaMemcpy, which only the
 * tests themselves call, and take in what kernels write to pinned memory. */
struct standin_counts {
    size_t calls, launches, sorts, synchronisations;
    size_t device_to_host_bytes, host_to_device_bytes;
    size_t copies_to_host, copies_on_device, pageable_copies;
    size_t allocations, managed_allocations, live_allocations, live_streams;
    size_t live_device_bytes;        /* that the process has allocated itself */
    size_t contexts, handles_opened; /* or tried */
    /* Over all blocks so far, the sum of the most atomics that each made on any one word. */
    size_t hottest_atomics;
};

struct standin_counts standin_count(void);
/* The call that finds standin_count().calls at this number fails. */
void standin_fail_call(size_t number);
/* Memory runs out once standin_count().allocations has reached this number. */
void standin_limit_allocations(size_t number);
/* Queues what a kernel of the program's would be, if it went out of bounds. */
cudaError_t standin_queue_fault(cudaStream_t stream);

#ifdef __cplusplus
}

#include "cuda_kernels.h"
#endif

#endif
