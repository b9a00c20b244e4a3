#include "exchange/stage.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/wait.h"
#include "memory/gpu_sharing.h"
#include "memory/own.h"

/* Never held across a call to CUDA, which would stall other threads' collectives. */
static pthread_mutex_t pool_lock = PTHREAD_MUTEX_INITIALIZER;
static struct stage *idle_stages[2]; /* on the host, and on the GPU */

static bool is_on_gpu(const struct locator *locator)
{
    return locator->place.segment == SEGMENT_DEVICE;
}

static struct gpu_memory gpu_memory_of(const struct stage *stage)
{
    return (struct gpu_memory){stage->base, stage->locator.export.id};
}

static struct stage *make_stage(bool is_on_device)
{
    struct stage *stage = shmemi_allocate(1, sizeof *stage);
    if (!is_on_device) {
        stage->base = shmemi_own_take(2 * HOST_STAGE_BYTES);
        stage->locator.place = shmemi_own_place(stage->base);
        return stage;
    }
    const struct gpu_memory memory = loaded_gpu()->allocate(2 * DEVICE_STAGE_BYTES);
    if (!memory.base)
        shmemi_fail("the GPU has no room for %zu bytes of staging memory: free some",
                    2 * DEVICE_STAGE_BYTES);
    const char *refusal = shmemi_gpu_export(&memory, &stage->locator.export);
    if (refusal)
        shmemi_fail("CUDA reports \"%s\" on sharing GPU memory, as it could before", refusal);
    stage->base = memory.base;
    stage->locator.place = (struct place){SEGMENT_DEVICE, 0};
    return stage;
}

static void destroy_stage(struct stage *stage)
{
    if (is_on_gpu(&stage->locator))
        loaded_gpu()->release(gpu_memory_of(stage));
    else
        shmemi_own_give(stage->base);
    free(stage);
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
    wait_pause(waiter, NULL);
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
    if (stage && is_on_device && !loaded_gpu()->is_alive(gpu_memory_of(stage))) {
        destroy_stage(stage); /* the program has reset the GPU */
        stage = NULL;
    }
    return stage ? stage : make_stage(is_on_device);
}

void shmemi_stage_give(struct stage *stage, const struct channel *readers)
{
    struct stage **idle = &idle_stages[is_on_gpu(&stage->locator)];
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

const char *shmemi_locate(int local_rank, const struct locator *locator)
{
    return is_on_gpu(locator) ? shmemi_gpu_map(local_rank, &locator->export) + locator->place.offset
                              : local_address(local_rank, locator->place);
}

void shmemi_stages_release(void)
{
    for (int is_on_device = 0; is_on_device < 2; is_on_device++)
        for (struct stage *stage; (stage = idle_stages[is_on_device]); destroy_stage(stage))
            idle_stages[is_on_device] = stage->next_idle;
}
