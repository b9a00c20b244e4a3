/* The calling thread's CUDA stream. The module keeps it, so it serves teams and communicators. */
#include "api/entry.h"
#include "memory/gpu.h"

int shmemi_api_cuda_set_stream(routine_t routine, void *stream)
{
    shmemi_routine = routine->name;
    struct problem problem = {0};
    if (!shmemi_gpu_load(&problem)) {
        shmemi_warn("%s", problem.text);
        return 1;
    }
    loaded_gpu()->set_stream(stream);
    return 0;
}
