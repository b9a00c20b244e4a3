/* Who serves other PEs: a thread of the program while one polls, and otherwise the progress thread.
 *
 * That thread sleeps until UCX has work. If it wakes to find the program polling, it stands by: it
 * sleeps on a timer instead, so that traffic no longer wakes it. The program keeps putting the
 * timer back for as long as it polls and the traffic lasts. It never has to say that it has
 * stopped, which would cost each call a system call; the price is one wait of up to STANDBY after
 * it has.
 *
 * What we rely on:
 * - ucp_worker_arm may be called only when ucp_worker_progress has found nothing.
 * - On verbs it asks for an event at the next completion, so one that came just before raises none.
 *   One more ucp_worker_progress finds it.
 * - It covers only the transports then in use, and fails while shared memory has sends queued. So
 *   whoever makes an endpoint, leaves a send queued or uses the message worker has the thread arm
 *   again. Where UCX does either by itself, it is answering something that has raised an event. */
#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/thread.h"
#include "base/wait.h"
#include "transport/ucx/one_sided.h"

#define STANDBY (200 * MICROSECOND)
/* A program that has polled within this time is taken to be polling. */
#define POLL_GAP (100 * MICROSECOND)
/* Traffic is over once there has been none for this long. */
#define TRAFFIC_GAP MILLISECOND
/* How often the thread looks in on work that may raise no event. */
#define GLANCE (10 * MILLISECOND)
/* The same, for a worker that refuses to be armed. */
#define RETRY (50 * MICROSECOND)
#define FOR_EVER UINT64_MAX

static pthread_t thread;
static int timer_fd = -1;
static atomic_bool must_stop;        /* sequentially consistent */
static bool messages_have_signalled; /* the thread's own */

/* Times; standby_until is 0 unless the thread stands by. All relaxed: they only decide who polls,
 * and the thread never stands by without having set the timer itself. */
static _Atomic uint64_t last_poll, last_traffic, standby_until;

static uint64_t read_time(_Atomic uint64_t *time)
{
    return atomic_load_explicit(time, memory_order_relaxed);
}

static void write_time(_Atomic uint64_t *time, uint64_t value)
{
    atomic_store_explicit(time, value, memory_order_relaxed);
}

static bool has_traffic(uint64_t now)
{
    return now < read_time(&last_traffic) + TRAFFIC_GAP;
}

static void set_timer(uint64_t now)
{
    write_time(&standby_until, now + STANDBY);
    (void)timerfd_settime(timer_fd, 0, &(struct itimerspec){.it_value = timespec_of(STANDBY)},
                          NULL);
}

/* With the lock held. Returns whether anything happened, and gives the time. */
static bool progress_one_sided(struct worker *worker, uint64_t *now)
{
    after_receiving(); /* for the transfers that UCX itself serves */
    bool is_active = ucp_worker_progress(worker->handle) != 0;
    if (is_active)
        before_sending();
    is_active |= shmemi_ucx_dispatch();
    *now = monotonic_now();
    if (is_active) {
        write_time(&last_traffic, *now);
        ring_bell(shmemi_ucx.setup.bell);
    }
    return is_active;
}

/* Polls the one-sided worker, for a thread that holds its lock. Open batches stay open. */
static bool poll_locked(void)
{
    struct worker *worker = &shmemi_ucx.workers[WORKER_ONE_SIDED];
    uint64_t now, until = read_time(&standby_until);
    bool is_active = progress_one_sided(worker, &now);
    write_time(&last_poll, now);
    /* Setting the timer takes microseconds in a virtual machine. They are best spent just after a
     * send, when nothing can come back yet. */
    if (until && now + (worker->has_sent ? STANDBY / 2 : STANDBY / 8) > until && has_traffic(now))
        set_timer(now);
    worker->has_sent = false;
    return is_active;
}

bool shmemi_ucx_poll(enum net_worker which)
{
    struct worker *worker = try_worker(which);
    if (!worker)
        return false;
    worker->was_used = true;
    if (which == WORKER_ONE_SIDED)
        shmemi_ucx_close_batches();
    else
        have_worker_rearmed(which);
    bool is_active =
        which == WORKER_ONE_SIDED ? poll_locked() : ucp_worker_progress(worker->handle) != 0;
    leave_worker(worker);
    return is_active;
}

bool shmemi_ucx_submit(struct net_peer *peer, struct net_request *request)
{
    struct worker *worker = enter_worker(WORKER_ONE_SIDED);
    bool fills_batch = shmemi_ucx_queue(peer, request);
    /* Threads that pour out requests keep all others from the lock, so they take turns to poll. */
    if (request->bytes || fills_batch)
        poll_locked();
    else
        shmemi_ucx_dispatch();
    leave_worker(worker);
    return !request->bytes;
}

bool shmemi_ucx_serve(void)
{
    if (!has_traffic(monotonic_now()))
        return false;
    shmemi_ucx_poll(WORKER_ONE_SIDED);
    return true;
}

enum arming { ARMED, HAS_PROGRESSED, REFUSED };

/* With the message worker's lock held. */
static enum arming try_to_arm(struct worker *worker)
{
    if (ucp_worker_progress(worker->handle))
        return HAS_PROGRESSED;
    if (ucp_worker_arm(worker->handle) != UCS_OK)
        return REFUSED;
    return ucp_worker_progress(worker->handle) ? HAS_PROGRESSED : ARMED;
}

/* The program's thread takes the event itself, which saves waking the progress thread first. */
void shmemi_ucx_sleep_until_message(uint64_t longest)
{
    struct worker *worker = enter_worker(WORKER_MESSAGES);
    const enum arming arming = try_to_arm(worker);
    if (arming != HAS_PROGRESSED) {
        struct pollfd event = {worker->event_fd, POLLIN, 0};
        const struct timespec timeout = timespec_of(arming == ARMED ? longest : RETRY);
        worker->sleepers++;
        leave_worker(worker);
        (void)ppoll(&event, 1, &timeout, NULL);
        enter_worker(WORKER_MESSAGES)->sleepers--;
    }
    leave_worker(worker);
}

/* Returns whether the message worker will signal its descriptor. While collectives wait on it,
 * the thread leaves it alone. */
static bool arm_messages(void)
{
    enum { MOST_POLLS = 64 };
    struct worker *worker = try_worker(WORKER_MESSAGES);
    if (!worker)
        return false;
    if (messages_have_signalled || shmemi_ucx.is_closing)
        worker->is_watched = false;
    messages_have_signalled = false;
    bool is_left_alone = (worker->was_used || worker->sleepers) && !shmemi_ucx.is_closing;
    for (int polls = 0; polls < MOST_POLLS && !is_left_alone && !worker->is_watched; polls++)
        worker->is_watched = try_to_arm(worker) == ARMED;
    worker->was_used = false;
    bool is_watched = worker->is_watched;
    leave_worker(worker);
    return is_watched;
}

/* Sleeps until that descriptor, the message worker or another thread signals, or the time is up. */
static void sleep_on(int fd, uint64_t longest)
{
    struct worker *messages = &shmemi_ucx.workers[WORKER_MESSAGES];
    bool watches_messages = arm_messages();
    struct pollfd events[] = {
        {shmemi_ucx.wake_fd, POLLIN, 0},
        {fd, POLLIN, 0},
        {watches_messages ? messages->event_fd : -1, POLLIN, 0},
    };
    if (!watches_messages)
        longest = min_size(longest, GLANCE);
    struct timespec timeout = timespec_of(longest);
    if (ppoll(events, 3, longest == FOR_EVER ? NULL : &timeout, NULL) <= 0)
        return;
    eventfd_t wakings;
    if (events[0].revents)
        (void)eventfd_read(shmemi_ucx.wake_fd, &wakings);
    messages_have_signalled |= events[2].revents != 0;
}

static void stand_by(void)
{
    set_timer(monotonic_now());
    sleep_on(timer_fd, FOR_EVER);
    write_time(&standby_until, 0);
}

static void take_turn(void)
{
    struct worker *worker = try_worker(WORKER_ONE_SIDED);
    if (!worker && monotonic_now() < read_time(&last_poll) + POLL_GAP) {
        stand_by();
        return;
    }
    if (!worker)
        worker = enter_worker(WORKER_ONE_SIDED);
    uint64_t now = monotonic_now();
    bool is_relieved = now < read_time(&last_poll) + POLL_GAP;
    worker->is_watched = false;
    bool is_active = progress_one_sided(worker, &now);
    is_relieved &= has_traffic(now);
    if (!is_active && !is_relieved && ucp_worker_arm(worker->handle) == UCS_OK) {
        is_active = progress_one_sided(worker, &now);
        worker->is_watched = !is_active;
    }
    bool is_armed = worker->is_watched;
    leave_worker(worker);

    if (is_relieved)
        stand_by();
    else if (is_armed)
        sleep_on(worker->event_fd, shmemi_ucx_has_outstanding() ? GLANCE : FOR_EVER);
    else if (!is_active)
        sleep_on(-1, RETRY);
}

/* From Linux 6.12, a thread that asks for short time slices preempts those with longer ones when it
 * wakes. Older kernels ignore the request, and favour a thread that has slept. */
static void ask_for_short_slices(void)
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attributes = {0};
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0 ||
        attributes.policy != SCHED_OTHER)
        return;
    attributes.runtime = 100 * MICROSECOND;
    (void)syscall(SYS_sched_setattr, 0, &attributes, 0);
}

/* It never yields: a program that computes on its core would keep that for a whole time slice. */
static void *run(void *unused)
{
    ask_for_short_slices();
    while (!must_stop) {
        while (shmemi_ucx_answer_one())
            continue;
        take_turn();
    }
    return unused;
}

static void close_descriptors(void)
{
    if (shmemi_ucx.wake_fd >= 0)
        close(shmemi_ucx.wake_fd);
    if (timer_fd >= 0)
        close(timer_fd);
    shmemi_ucx.wake_fd = timer_fd = -1;
}

int shmemi_ucx_progress_start(void)
{
    must_stop = false;
    shmemi_ucx.wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    int error = shmemi_ucx.wake_fd < 0 || timer_fd < 0
                    ? errno
                    : start_thread(&thread, "shmem-progress", run);
    if (error)
        close_descriptors();
    return error;
}

void shmemi_ucx_progress_stop(void)
{
    if (shmemi_ucx.wake_fd < 0)
        return;
    must_stop = true;
    wake_progress_thread();
    pthread_join(thread, NULL);
    close_descriptors();
}
