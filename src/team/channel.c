/* Opening and closing channels. */
#include "team/channel.h"

#include <pthread.h>
#include <stdlib.h>

#include "job/job.h"
#include "memory/gpu.h"
#include "memory/own.h"
#include "team/vigil.h"

/* Closed here, but perhaps still being read by others. */
static struct channel *closed_channels;
static pthread_mutex_t closed_lock = PTHREAD_MUTEX_INITIALIZER;

/* Returns whether all have been found. */
static bool find_stations(struct channel *channel, uint64_t label, struct vigil *vigil)
{
    struct absentees absentees = {0};
    for (struct member *member = channel->members; member < channel->members + channel->size;
         member++) {
        const char *departure = shmemi_departure_of(member->local_rank, *channel->signature);
        if (!member->station)
            member->station = shmemi_own_find(member->local_rank, label);
        if (!member->station && departure)
            shmemi_fail_absence(channel->team_name, *channel->signature, member->pe, departure);
        if (!member->station)
            shmemi_absentees_add(&absentees, member->pe);
    }
    shmemi_vigil_warn(vigil, channel->team_name, &absentees);
    return absentees.count == 0;
}

struct channel *shmemi_channel_open(uint64_t label, const int *pes, int size, const char *team_name,
                                    const struct signature *signature)
{
    struct channel *channel =
        shmemi_allocate(1, sizeof *channel + (size_t)size * sizeof(struct member));
    channel->team_name = team_name;
    channel->signature = signature;
    channel->size = size;
    channel->sources = shmemi_allocate((size_t)size, sizeof(void *));
    for (int i = 0; i < size; i++) {
        channel->members[i] =
            (struct member){.pe = pes[i], .local_rank = shmemi_job.pes[pes[i]].local_rank};
        if (pes[i] == shmemi_job.pe)
            channel->me = i;
    }
    size_t levels = (size_t)top_bit((uint64_t)size - 1) / RADIX_BITS + 1;
    channel->members[channel->me].station =
        shmemi_own_publish(label, sizeof(struct station) + levels * sizeof(struct mailbox[2]));

    struct vigil vigil = {0};
    for (struct waiter waiter = {0}; !find_stations(channel, label, &vigil);) {
        shmemi_wait_yield(&waiter);
        vigil.waited = waiter.waited;
    }
    return channel;
}

static void drop_device_stage(struct member *member, bool is_mine)
{
    const struct gpu_module *gpu = loaded_gpu();
    if (!member->device_stage)
        return;
    shmemi_gpu_enter_home();
    (is_mine ? gpu->release : gpu->close_memory)(member->device_stage);
    gpu->leave();
}

void shmemi_channel_close(struct channel *channel)
{
    struct member *self = &channel->members[channel->me];
    atomic_store_explicit(&self->station->is_closed, true, memory_order_release);
    for (struct member *member = channel->members; member < channel->members + channel->size;
         member++) {
        if (member != self)
            drop_device_stage(member, false);
        atomic_fetch_add_explicit(&member->station->departed, 1, memory_order_release);
    }
    pthread_mutex_lock(&closed_lock);
    channel->next_closed = closed_channels;
    closed_channels = channel;
    pthread_mutex_unlock(&closed_lock);
    shmemi_channel_reclaim();
}

bool shmemi_channel_reclaim(void)
{
    pthread_mutex_lock(&closed_lock);
    for (struct channel **link = &closed_channels, *channel; (channel = *link);) {
        struct member *self = &channel->members[channel->me];
        if (atomic_load_explicit(&self->station->departed, memory_order_acquire) < channel->size) {
            link = &channel->next_closed;
            continue;
        }
        *link = channel->next_closed;
        drop_device_stage(self, true);
        if (channel->host_stage)
            shmemi_own_give(channel->host_stage);
        shmemi_own_withdraw(self->station);
        free(channel->sources);
        free(channel);
    }
    bool is_empty = !closed_channels;
    pthread_mutex_unlock(&closed_lock);
    return is_empty;
}
