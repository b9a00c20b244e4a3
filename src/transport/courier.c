#include "transport/courier.h"

#include "base/futex.h"
#include "base/thread.h"
#include "job/job.h"
#include "memory/own.h"
#include "transport/net.h"

enum desk_state { DESK_FREE, DESK_TAKEN, ERRAND_WAITS, ERRAND_DONE, DESK_CLOSED };

/* A PE's desk holds one errand at a time. */
struct desk {
    /* A futex. Each change is released, and acquired by whoever acts on it, so the rest belongs to
     * the courier while an errand waits, and otherwise to the sender who has taken the desk. */
    atomic_uint state;
    struct bell has_changed; /* for senders */
    enum net_action action;
    size_t offset, bytes;
    _Alignas(CACHE_LINE) char data[COURIER_BYTES];
};

static struct desk *own_desk; /* NULL unless the courier runs */
static device_copier *copy_for_errand;
static pthread_t courier;

static void wake_courier(struct desk *desk, enum desk_state state)
{
    atomic_store_explicit(&desk->state, state, memory_order_release);
    futex_wake_all(&desk->state);
}

static void *run_errands(void *unused)
{
    struct desk *desk = own_desk;
    for (;;) {
        const unsigned state = atomic_load_explicit(&desk->state, memory_order_acquire);
        if (state == DESK_CLOSED)
            return unused;
        if (state == ERRAND_WAITS) {
            copy_for_errand(desk->action, desk->offset, desk->data, desk->bytes);
            atomic_store_explicit(&desk->state, ERRAND_DONE, memory_order_release);
            ring_bell(&desk->has_changed);
        } else {
            futex_wait(&desk->state, state, NULL);
        }
    }
}

bool shmemi_courier_start(device_copier *copier, struct problem *problem)
{
    if (own_desk)
        return true;
    copy_for_errand = copier;
    own_desk = shmemi_own_take(sizeof *own_desk);
    own_header(shmemi_job.local_rank)->courier_desk = shmemi_own_place(own_desk).offset;
    if (start_needed_thread(&courier, "shmem-courier", run_errands, problem))
        return true;
    shmemi_own_give(own_desk);
    own_desk = NULL;
    return false;
}

void shmemi_courier_stop(void)
{
    if (!own_desk)
        return;
    wake_courier(own_desk, DESK_CLOSED);
    pthread_join(courier, NULL);
    shmemi_own_give(own_desk);
    own_desk = NULL;
}

static void await_state(struct desk *desk, enum desk_state wanted)
{
    for (struct waiter waiter = {0};
         atomic_load_explicit(&desk->state, memory_order_acquire) != wanted;
         wait_pause(&waiter, &desk->has_changed))
        waiter.stays_awake = serve_other_nodes();
}

static void take_desk(struct desk *desk)
{
    unsigned free_state;
    do {
        await_state(desk, DESK_FREE);
        free_state = DESK_FREE;
    } while (!atomic_compare_exchange_weak_explicit(&desk->state, &free_state, DESK_TAKEN,
                                                    memory_order_acquire, memory_order_relaxed));
}

void shmemi_send_errand(int local_rank, enum net_action action, size_t offset, void *buffer,
                        size_t bytes)
{
    struct desk *desk = (struct desk *)(void *)local_address(
        local_rank, (struct place){SEGMENT_OWN, own_header(local_rank)->courier_desk});
    take_desk(desk);
    desk->action = action;
    desk->offset = offset;
    desk->bytes = bytes;
    if (action == NET_PUT)
        memcpy(desk->data, buffer, bytes);
    wake_courier(desk, ERRAND_WAITS);
    await_state(desk, ERRAND_DONE);
    if (action == NET_GET)
        memcpy(buffer, desk->data, bytes);
    atomic_store_explicit(&desk->state, DESK_FREE, memory_order_release);
    ring_bell(&desk->has_changed);
}
