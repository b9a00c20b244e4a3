#include "runtime/device_heap.h"

#include <string.h>

#include "base/settings.h"
#include "coll/coll.h"
#include "exchange/round.h"
#include "job/job.h"
#include "memory/gpu.h"

static struct extent *extent_in(int local_rank)
{
    return &shmemi_local_memory[local_rank].segments[SEGMENT_DEVICE];
}

static size_t wanted_size(const struct gpu_module *gpu, struct problem *problem)
{
    int device = gpu->current_device(), home = shmemi_gpu_home(device);
    if (home != device) {
        shmemi_problem(problem,
                       "the current GPU is %d, but this PE already shares memory on GPU %d: select "
                       "that one",
                       device, home);
        return 0;
    }
    shmemi_gpu_enter_home();
    size_t portion = gpu->free_bytes() / 2 / (size_t)shmemi_job.machine_pes;
    gpu->leave();
    return round_up(max_size(setting_or(VAR_DEVICE_SYMMETRIC_SIZE, portion), 1), 4 * KIB);
}

/* The world's channel has the node's PEs in the order of their local ranks. */
static void map_neighbours(const struct gpu_module *gpu, const struct extent *mine)
{
    struct channel *channel = shmemi_predefined_teams[TEAM_WORLD]->channel;
    struct gpu_handle handle;
    *extent_in(shmemi_job.local_rank) = *mine;
    if (!channel)
        return;
    gpu->export_memory(mine->base, &handle);
    shmemi_channel_round(channel, 0, &handle, sizeof handle);
    for (int local_rank = 0; local_rank < shmemi_job.local_size; local_rank++) {
        memcpy(&handle, last_payload(channel, local_rank), sizeof handle);
        if (local_rank != shmemi_job.local_rank)
            *extent_in(local_rank) = (struct extent){gpu->import_memory(&handle), mine->size};
    }
}

bool shmemi_device_heap_create(struct problem *problem)
{
    struct team *world = shmemi_predefined_teams[TEAM_WORLD];
    const struct gpu_module *gpu = shmemi_gpu_load(problem);
    struct extent heap = {NULL, gpu ? wanted_size(gpu, problem) : 0};
    if (!shmemi_agree_on_problem(world, problem, &heap.size) || !gpu)
        return false;
    shmemi_gpu_enter_home();
    heap.base = gpu->allocate(heap.size);
    if (!heap.base)
        shmemi_problem(problem,
                       "the GPU has no room for a heap of %zu bytes: lower "
                       "SHMEM_DEVICE_SYMMETRIC_SIZE",
                       heap.size);
    /* Before the agreement, after which other nodes may write to it. */
    shmemi_memory.segments[SEGMENT_DEVICE] = heap;
    bool is_made = shmemi_agree_on_problem(world, problem, &heap.size);
    if (is_made) {
        map_neighbours(gpu, &heap);
    } else {
        shmemi_memory.segments[SEGMENT_DEVICE] = (struct extent){0};
        if (heap.base)
            gpu->release(heap.base);
    }
    gpu->leave();
    return is_made;
}

void shmemi_device_heap_detach(void)
{
    if (!shmemi_memory.segments[SEGMENT_DEVICE].base)
        return;
    shmemi_gpu_enter_home();
    for (int local_rank = 0; local_rank < shmemi_job.local_size; local_rank++)
        if (local_rank != shmemi_job.local_rank)
            loaded_gpu()->close_memory(extent_in(local_rank)->base);
    loaded_gpu()->leave();
}

void shmemi_device_heap_release(void)
{
    if (!shmemi_memory.segments[SEGMENT_DEVICE].base)
        return;
    shmemi_gpu_enter_home();
    loaded_gpu()->release(shmemi_memory.segments[SEGMENT_DEVICE].base);
    loaded_gpu()->leave();
}
