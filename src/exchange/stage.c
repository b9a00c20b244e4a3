#include "exchange/stage.h"

#include <pthread.h>
#include <stdlib.h>

#include "memory/gpu.h"
#include "memory/own.h"

/* A neighbour's stage on the GPU, as this PE has mapped it. */
struct import {
    int local_rank;
    uint64_t stage_number;
    char *base;
    struct import *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards these three */
static struct stage *idle_stages[2];                     /* on the host, and on the GPU */
static uint64_t stages_made;
static struct import *imports;

static bool is_device_stage(const struct locator *locator)
{
    return locator->place.segment == NO_SEGMENT;
}

static struct stage *make_stage(bool is_on_device, uint64_t number)
{
    struct stage *stage = shmemi_allocate(1, sizeof *stage);
    stage->locator.stage_number = number;
    if (!is_on_device) {
        stage->base = shmemi_own_take(2 * HOST_STAGE_BYTES);
        stage->locator.place = shmemi_own_place(stage->base);
        return stage;
    }
    stage->base = loaded_gpu()->allocate(2 * DEVICE_STAGE_BYTES);
    if (!stage->base)
        shmemi_fail("the GPU has no room for %zu bytes of staging memory: free some, or lower "
                    "SHMEM_DEVICE_SYMMETRIC_SIZE",
                    2 * DEVICE_STAGE_BYTES);
    stage->locator.place = (struct place){NO_SEGMENT, 0};
    loaded_gpu()->export_memory(stage->base, &stage->locator.stage_handle);
    return stage;
}

struct stage *shmemi_stage_take(bool is_on_device)
{
    pthread_mutex_lock(&lock);
    struct stage *stage = idle_stages[is_on_device];
    if (stage)
        idle_stages[is_on_device] = stage->next_idle;
    else
        stage = make_stage(is_on_device, stages_made++);
    pthread_mutex_unlock(&lock);
    return stage;
}

void shmemi_stage_give(struct stage *stage)
{
    struct stage **idle = &idle_stages[is_device_stage(&stage->locator)];
    pthread_mutex_lock(&lock);
    stage->next_idle = *idle;
    *idle = stage;
    pthread_mutex_unlock(&lock);
}

static const char *import_stage(int local_rank, const struct locator *locator)
{
    pthread_mutex_lock(&lock);
    struct import *import = imports;
    while (import &&
           (import->local_rank != local_rank || import->stage_number != locator->stage_number))
        import = import->next;
    if (!import) {
        import = shmemi_allocate(1, sizeof *import);
        *import = (struct import){local_rank, locator->stage_number,
                                  loaded_gpu()->import_memory(&locator->stage_handle), imports};
        imports = import;
    }
    pthread_mutex_unlock(&lock);
    return import->base;
}

const char *shmemi_locate(int local_rank, const struct locator *locator)
{
    return is_device_stage(locator) ? import_stage(local_rank, locator) + locator->place.offset
                                    : local_address(local_rank, locator->place);
}

void shmemi_stages_detach(void)
{
    for (struct import *import; (import = imports); free(import)) {
        imports = import->next;
        shmemi_gpu_enter_home();
        loaded_gpu()->close_memory(import->base);
        loaded_gpu()->leave();
    }
}

void shmemi_stages_release(void)
{
    for (struct stage *stage; (stage = idle_stages[false]); free(stage)) {
        idle_stages[false] = stage->next_idle;
        shmemi_own_give(stage->base);
    }
    for (struct stage *stage; (stage = idle_stages[true]); free(stage)) {
        idle_stages[true] = stage->next_idle;
        shmemi_gpu_enter_home();
        loaded_gpu()->release(stage->base);
        loaded_gpu()->leave();
    }
}
