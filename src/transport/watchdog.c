#include "transport/watchdog.h"

#include <stdlib.h>
#include <sys/queue.h>

#include "base/thread.h"
#include "base/wait.h"
#include "job/timeout.h"

/* Time is counted in ticks, not read from a clock, so that it stands still while a scheduler has
 * the job suspended. */
enum { TICKS_PER_TIMEOUT = 8, TICKS_PER_HEARTBEAT = 2 };

struct greeting {
    LIST_ENTRY(greeting) link;
    struct net_op op;
    int pe, ticks;
    const char *routine;
};

struct ticker {
    pthread_t thread;
    bool is_running;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the list and is_running */
static pthread_cond_t stop_signal = PTHREAD_COND_INITIALIZER;
static LIST_HEAD(, greeting) greetings;

/* The judge has a thread to itself, because greeting a PE may block inside the kernel. */
static struct ticker judge, heart;
static void (*beat)(void);
static atomic_bool has_lost_a_pe; /* sequentially consistent */

struct net_op *shmemi_watchdog_expect(int pe)
{
    struct greeting *greeting = shmemi_allocate(1, sizeof *greeting);
    atomic_init(&greeting->op.unfinished, 1);
    greeting->pe = pe;
    greeting->routine = shmemi_routine;
    pthread_mutex_lock(&lock);
    LIST_INSERT_HEAD(&greetings, greeting, link);
    pthread_mutex_unlock(&lock);
    return &greeting->op;
}

/* With the lock held. Returns false if it is time to stop. */
static bool sleep_for_ticks(const struct ticker *ticker, int ticks)
{
    uint64_t tick = connect_timeout() / TICKS_PER_TIMEOUT;
    struct timespec deadline = timespec_of(monotonic_now() + (uint64_t)ticks * tick);
    while (ticker->is_running &&
           pthread_cond_clockwait(&stop_signal, &lock, CLOCK_MONOTONIC, &deadline) == 0)
        continue;
    return ticker->is_running;
}

_Noreturn static void give_up(const struct greeting *greeting)
{
    has_lost_a_pe = true;
    shmemi_routine = greeting->routine;
    shmemi_fail("PE %d has not answered for %g seconds: check the network and UCX_NET_DEVICES, or "
                "if that PE is only stopped or slow, raise SHMEM_CONNECT_TIMEOUT",
                greeting->pe, (double)connect_timeout() / SECOND);
}

bool shmemi_watchdog_has_lost_a_pe(void)
{
    return has_lost_a_pe;
}

static void *keep_judging(void *unused)
{
    pthread_mutex_lock(&lock);
    while (sleep_for_ticks(&judge, 1)) {
        for (struct greeting *greeting = LIST_FIRST(&greetings), *next; greeting; greeting = next) {
            next = LIST_NEXT(greeting, link);
            if (is_done(&greeting->op)) {
                LIST_REMOVE(greeting, link);
                free(greeting);
            } else if (++greeting->ticks > TICKS_PER_TIMEOUT) {
                pthread_mutex_unlock(&lock); /* the report needs new connections */
                give_up(greeting);
            }
        }
    }
    pthread_mutex_unlock(&lock);
    return unused;
}

/* The first beat connects, which would block the network module if the link were down by then. */
static void *keep_beating(void *unused)
{
    pthread_mutex_lock(&lock);
    do {
        pthread_mutex_unlock(&lock);
        beat();
        pthread_mutex_lock(&lock);
    } while (sleep_for_ticks(&heart, TICKS_PER_HEARTBEAT));
    pthread_mutex_unlock(&lock);
    return unused;
}

static bool start(struct ticker *ticker, const char *name, void *(*run)(void *),
                  struct problem *problem)
{
    pthread_mutex_lock(&lock);
    bool has_started = start_needed_thread(&ticker->thread, name, run, problem);
    ticker->is_running = has_started;
    pthread_mutex_unlock(&lock);
    return has_started;
}

static void stop(struct ticker *ticker)
{
    pthread_mutex_lock(&lock);
    bool was_running = ticker->is_running;
    ticker->is_running = false;
    pthread_cond_broadcast(&stop_signal);
    pthread_mutex_unlock(&lock);
    if (was_running)
        pthread_join(ticker->thread, NULL);
}

bool shmemi_watchdog_start(struct problem *problem)
{
    return start(&judge, "shmem-watchdog", keep_judging, problem);
}

void shmemi_watchdog_add_heartbeat(void (*heartbeat)(void))
{
    struct problem problem = {0};
    beat = heartbeat;
    if (!start(&heart, "shmem-heartbeat", keep_beating, &problem))
        shmemi_fail("%s", problem.text);
}

void shmemi_watchdog_stop(void)
{
    stop(&heart);
    stop(&judge);
}

void shmemi_watchdog_forget(void)
{
    for (struct greeting *greeting; (greeting = LIST_FIRST(&greetings));) {
        LIST_REMOVE(greeting, link);
        free(greeting);
    }
}
