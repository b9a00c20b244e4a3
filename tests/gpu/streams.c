/* How calls on GPU memory follow the program's streams, and bear with their capture. */
#include <unistd.h>

#include "arith/elements.h"
#include "scenarios.h"

enum { COUNT = 1000 };

static void dawdle(void *unused)
{
    (void)unused;
    usleep(5000);
}

static void fill_slowly(void *array, int byte, cudaStream_t stream)
{
    CUDA(cudaLaunchHostFunc(stream, dawdle, NULL));
    CUDA(cudaMemsetAsync(array, byte, COUNT * sizeof(int), stream));
}

/* The source is still being written when the call is made, many times in case it ran early. */
static void reduce_behind(cudaStream_t stream, void *source, int *dest)
{
    for (int byte = 1; byte <= 3; byte++) {
        float greatest = 0;
        fill_slowly(source, 0x40 + byte, stream);
        shmemx_float_global_max(SHMEM_TEAM_WORLD, &greatest, source, COUNT);
        EXPECT(float_bits(greatest) == (0x40U + (unsigned)byte) * 0x01010101U);

        int last = 0;
        fill_slowly(source, byte, stream);
        shmem_int_sum_reduce(SHMEM_TEAM_WORLD, dest, source, COUNT);
        CUDA(cudaMemcpy(&last, dest + COUNT - 1, sizeof last, cudaMemcpyDefault));
        EXPECT(last == npes * byte * 0x01010101);
    }
}

static cudaStream_t new_stream(unsigned flags)
{
    cudaStream_t stream = NULL;
    CUDA(cudaStreamCreateWithFlags(&stream, flags));
    return stream;
}

void test_streams(void)
{
    cudaStream_t blocking = new_stream(cudaStreamDefault), own = new_stream(cudaStreamNonBlocking);
    /* The program writes on the first of a pair, and names the second. */
    const cudaStream_t pairs[][2] = {{NULL, NULL},
                                     {blocking, NULL},
                                     {cudaStreamPerThread, NULL},
                                     {cudaStreamPerThread, cudaStreamPerThread},
                                     {own, own}};
    void *source = filled_on_device(0, COUNT), *dest = filled_on_device(0, COUNT);
    routine = "streams";
    for (size_t i = 0; i < LENGTH(pairs); i++) {
        EXPECT(shmemx_cuda_set_stream(pairs[i][1]) == 0);
        reduce_behind(pairs[i][0], source, dest);
    }
    CUDA(cudaStreamDestroy(blocking));
    CUDA(cudaStreamDestroy(own)); /* and the library must not use it again */
    CUDA(cudaFree(source));
    CUDA(cudaFree(dest));
}

/* Such memory has no IPC handle, and does not exist until its stream has got that far. */
void test_pool_memory(void)
{
    cudaStream_t streams[] = {new_stream(cudaStreamNonBlocking), cudaStreamPerThread};
    for (size_t i = 0; i < LENGTH(streams); i++) {
        void *source = NULL, *dest = NULL;
        EXPECT(shmemx_cuda_set_stream(i == 0 ? streams[i] : NULL) == 0);
        CUDA(cudaMallocAsync(&source, COUNT * sizeof(int), streams[i]));
        CUDA(cudaMallocAsync(&dest, COUNT * sizeof(int), streams[i]));
        reduce_behind(streams[i], source, dest);
        CUDA(cudaFreeAsync(source, streams[i]));
        CUDA(cudaFreeAsync(dest, streams[i]));
    }
    CUDA(cudaStreamDestroy(streams[0]));
}

static void sum_during_capture_of(cudaStream_t stream)
{
    double sum, *x = filled_on_device(1, COUNT);
    CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    shmemx_double_global_sum(team, &sum, x, COUNT);
}

void sum_while_capturing(void)
{
    cudaStream_t stream = new_stream(cudaStreamNonBlocking);
    EXPECT(shmemx_cuda_set_stream(stream) == 0);
    sum_during_capture_of(stream);
}

void sum_behind_capture(void)
{
    sum_during_capture_of(new_stream(cudaStreamDefault));
}

/* The put is copied by a thread of the target's, unless the two share GPU memory. Only then does
 * the thread that captures call the library on GPU memory itself. */
void capture_elsewhere(void)
{
    static uint64_t has_begun, has_arrived;
    double *inbox = shmemx_malloc_device(COUNT * sizeof *inbox), values[COUNT], sum = 0;
    cudaStream_t captured = new_stream(cudaStreamNonBlocking);
    cudaGraph_t graph = NULL;
    fill(values, 1, COUNT);
    if (me == 0) {
        shmem_signal_wait_until(&has_begun, SHMEM_CMP_EQ, 1);
        shmem_double_put_signal(inbox, values, COUNT, &has_arrived, 1, SHMEM_SIGNAL_SET, 1);
    } else if (me == 1) {
        CUDA(cudaStreamBeginCapture(captured, cudaStreamCaptureModeGlobal));
        shmem_signal_set(&has_begun, 1, 0);
        shmem_signal_wait_until(&has_arrived, SHMEM_CMP_EQ, 1);
    }
    shmemx_double_global_sum(team, &sum, inbox, me == 1 ? COUNT : 0);
    EXPECT(sum == COUNT);
    if (me == 1)
        CUDA(cudaStreamEndCapture(captured, &graph));
    CUDA(cudaStreamDestroy(captured));
}
