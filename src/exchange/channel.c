#include "exchange/channel.h"

#include <stdlib.h>

#include "exchange/round.h"
#include "exchange/stall.h"
#include "job/job.h"

/* A queue of channels that are closed here, but perhaps still being read by others. */
static struct channel *oldest_closed, **end_of_closed = &oldest_closed;
static pthread_mutex_t closed_lock = PTHREAD_MUTEX_INITIALIZER;

/* Returns whether all have been found. */
static bool find_blocks(struct channel *channel, struct stall *stall)
{
    const struct call_log *log = channel->log;
    struct late_pes late = {0};
    for (struct member *member = channel->members; member < channel->members + channel->size;
         member++) {
        const enum departure departure = shmemi_departure_of(member->local_rank, log->current);
        if (!member->block)
            member->block =
                (struct control_block *)shmemi_own_find(member->local_rank, log->team_id);
        if (!member->block) {
            shmemi_miss_member(log, member->pe, departure);
            shmemi_late_pes_add(&late, member->pe);
        }
    }
    shmemi_stall_warn(stall, log->team_name, &late);
    return late.count == 0;
}

struct channel *shmemi_channel_open(const struct call_log *log, const struct member *members,
                                    int size, bool is_whole_team)
{
    struct channel *channel = shmemi_allocate(1, sizeof *channel + (size_t)size * sizeof *members);
    channel->log = log;
    channel->size = size;
    channel->is_whole_team = is_whole_team;
    channel->sources = shmemi_allocate((size_t)size, sizeof(void *));
    for (int i = 0; i < size; i++) {
        channel->members[i] = members[i];
        if (members[i].pe == shmemi_job.pe)
            channel->me = i;
    }
    size_t levels = (size_t)top_bit((uint64_t)size - 1) / RADIX_BITS + 1;
    struct control_block *mine =
        shmemi_own_take(sizeof *mine + levels * sizeof mine->long_payloads[0]);
    shmemi_own_publish(&mine->entry, log->team_id);
    for (int i = 0; i < size; i++)
        ring_bell(&shmemi_bells[members[i].local_rank]);

    struct stall stall = {0};
    for (struct waiter waiter = {0}; !find_blocks(channel, &stall);) {
        shmemi_wait_yield(&waiter, own_bell());
        stall.waited = waiter.waited;
    }
    /* Now all have found this block, so the directory never grows with the number of teams. */
    shmemi_channel_sync(channel);
    shmemi_own_withdraw(&mine->entry);
    return channel;
}

/* With the queue locked. */
static void enqueue_closed(struct channel *channel)
{
    channel->next_closed = NULL;
    *end_of_closed = channel;
    end_of_closed = &channel->next_closed;
}

/* With the queue locked, and not empty. One that is still in use goes to the back. */
static bool reclaim_oldest(void)
{
    struct channel *channel = oldest_closed;
    struct control_block *mine = channel->members[channel->me].block;
    oldest_closed = channel->next_closed;
    if (!oldest_closed)
        end_of_closed = &oldest_closed;
    if (atomic_load_explicit(&mine->departed, memory_order_acquire) < channel->size) {
        enqueue_closed(channel);
        return false;
    }
    shmemi_own_give(mine);
    free(channel->sources);
    free(channel);
    return true;
}

void shmemi_channel_leave(const struct channel *channel)
{
    atomic_store_explicit(&channel->members[channel->me].block->is_closed, true,
                          memory_order_release);
    for (int i = 0; i < channel->size; i++)
        atomic_fetch_add_explicit(&channel->members[i].block->departed, 1, memory_order_release);
}

void shmemi_channel_close(struct channel *channel)
{
    /* Bounds the work, and still passes channels that are stuck faster than new ones come. */
    enum { MOST_IN_USE = 2 };
    shmemi_channel_leave(channel);
    pthread_mutex_lock(&closed_lock);
    enqueue_closed(channel);
    for (int in_use = 0; oldest_closed && in_use < MOST_IN_USE;)
        in_use += !reclaim_oldest();
    pthread_mutex_unlock(&closed_lock);
}

void shmemi_channels_stop(void)
{
    pthread_mutex_lock(&closed_lock);
    for (struct waiter waiter = {0}; oldest_closed;)
        if (!reclaim_oldest())
            wait_pause(&waiter, NULL);
    pthread_mutex_unlock(&closed_lock);
}
