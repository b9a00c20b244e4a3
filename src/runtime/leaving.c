#include "runtime/leaving.h"

#include "base/settings.h"
#include "base/thread.h"
#include "coll/coll.h"
#include "exchange/stall.h"
#include "kernel/fpenv.h"
#include "memory/gpu.h"
#include "runtime/global_exit.h"
#include "runtime/state.h"
#include "transport/rma.h"
#include "transport/watchdog.h"

/* With a device heap, every PE makes one more barrier on its way out. One that lingers makes it on
 * a thread, so that it can stop waiting. */
static enum { NO_DEVICE_HEAP, BARRIER_IS_DUE, THREAD_MAKES_BARRIER } heap_barrier;
static pthread_t barrier_thread;

static void set_departure(enum departure departure)
{
    rma_quiet(DEFAULT_CONTEXT);
    atomic_store_explicit(&own_header(shmemi_job.local_rank)->departure, departure,
                          memory_order_release);
}

/* On a team of its own, so that it cannot be taken for another PE's collective. */
static void meet(void)
{
    struct team *team = shmemi_predefined_teams[TEAM_OF_FINALIZE];
    team_begin(team, signature_of(CALL_FINALIZE, 0, 0));
    shmemi_barrier(team);
}

void shmemi_take_leave(void)
{
    set_departure(FINALIZES);
    if (heap_barrier == BARRIER_IS_DUE)
        meet();
    /* Only this thread may be allowed to keep the program's MPI going. */
    for (struct waiter waiter = {0};
         heap_barrier == THREAD_MAKES_BARRIER && pthread_tryjoin_np(barrier_thread, NULL) != 0;)
        wait_pause(&waiter, NULL);
    heap_barrier = NO_DEVICE_HEAP;
    meet();
    shmemi_watchdog_stop(); /* the others no longer answer */
}

static void *meet_at_exit(void *unused)
{
    shmemi_routine = "exit";
    meet();
    shmemi_end_lingering(shmemi_job.local_rank);
    return unused;
}

static void linger(void)
{
    struct problem problem = {0};
    shmemi_routine = "exit";
    set_departure(LINGERS);
    if (!start_needed_thread(&barrier_thread, "shmem-exit", meet_at_exit, &problem))
        shmemi_fail("%s", problem.text);
    heap_barrier = THREAD_MAKES_BARRIER;

    /* Another PE may be waiting, in a way that we cannot see, for an exit handler of this one's. */
    const uint64_t limit = setting_or(VAR_EXIT_TIMEOUT, 60 * SECOND);
    struct own_header *header = own_header(shmemi_job.local_rank);
    for (struct waiter waiter = {0};
         atomic_load_explicit(&header->departure, memory_order_acquire) == LINGERS &&
         waiter.waited < limit;)
        wait_pause(&waiter, NULL);
    atomic_store_explicit(&header->has_left_device_heap, true, memory_order_relaxed);
}

/* After a failure the PE waits for nobody, and the launcher ends the job. */
static void before_cuda_exits(int status)
{
    if ((status & 0xff) != 0 || !is_pe_process() || shmemi_is_in_global_exit() ||
        heap_barrier != BARRIER_IS_DUE || !has_device_chunks())
        return;
    struct fp_state controls = fp_isolate();
    linger();
    fp_restore(controls);
}

void shmemi_keep_device_heap_at_exit(void)
{
    heap_barrier = BARRIER_IS_DUE;
    shmemi_gpu_at_exit(before_cuda_exits);
}
