#include "exchange/stage.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/wait.h"
#include "memory/gpu.h"
#include "memory/own.h"

/* A neighbour's stage on the GPU, as this PE has mapped it. */
struct import {
    int local_rank;
    uint64_t stage_number;
    char *base;
    struct import *next;
};

/* Never held across a call to CUDA, which would stall other threads' collectives. */
static pthread_mutex_t pool_lock = PTHREAD_MUTEX_INITIALIZER;
static struct stage *idle_stages[2]; /* on the host, and on the GPU */

static pthread_mutex_t imports_lock = PTHREAD_MUTEX_INITIALIZER;
static struct import *imports;

static bool is_device_stage(const struct locator *locator)
{
    return locator->place.segment == NO_SEGMENT;
}

static struct stage *make_stage(bool is_on_device)
{
    static _Atomic uint64_t stages_made; /* sequentially consistent; only a count */
    struct stage *stage = shmemi_allocate(1, sizeof *stage);
    stage->locator.stage_number = stages_made++;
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

/* With the pool locked, which keeps the readers' channel open. */
static bool is_being_read(struct stage *stage)
{
    const struct channel *channel = stage->readers;
    for (int i = 0; channel && i < channel->size; i++)
        if (atomic_load_explicit(&channel->members[i].block->stage_readings, memory_order_acquire) <
            stage->reading)
            return true;
    stage->readers = NULL;
    return false;
}

static void pause_unlocked(struct waiter *waiter)
{
    pthread_mutex_unlock(&pool_lock);
    wait_pause(waiter);
    pthread_mutex_lock(&pool_lock);
}

/* On the same channel nobody need be waited for: the half that is written next is not the one that
 * they read, and a round comes before the other is. */
struct stage *shmemi_stage_take(bool is_on_device, const struct channel *channel)
{
    struct waiter waiter = {0};
    struct stage *stage;
    pthread_mutex_lock(&pool_lock);
    while ((stage = idle_stages[is_on_device]) && stage->readers != channel && is_being_read(stage))
        pause_unlocked(&waiter);
    if (stage)
        idle_stages[is_on_device] = stage->next_idle;
    pthread_mutex_unlock(&pool_lock);
    return stage ? stage : make_stage(is_on_device);
}

void shmemi_stage_give(struct stage *stage, const struct channel *readers)
{
    struct stage **idle = &idle_stages[is_device_stage(&stage->locator)];
    stage->readers = readers;
    stage->reading = readers ? readers->stage_readings : 0;
    pthread_mutex_lock(&pool_lock);
    stage->next_idle = *idle;
    *idle = stage;
    pthread_mutex_unlock(&pool_lock);
}

void shmemi_stages_forget(const struct channel *channel)
{
    struct waiter waiter = {0};
    pthread_mutex_lock(&pool_lock);
    for (struct stage *stage = idle_stages[false]; stage;) {
        if (stage->readers == channel && is_being_read(stage)) {
            pause_unlocked(&waiter);
            stage = idle_stages[false];
        } else {
            stage = stage->next_idle;
        }
    }
    pthread_mutex_unlock(&pool_lock);
}

static const char *import_stage(int local_rank, const struct locator *locator)
{
    pthread_mutex_lock(&imports_lock);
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
    pthread_mutex_unlock(&imports_lock);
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
