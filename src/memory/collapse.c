/* A frame is the place of one huge page in the heap.
 *
 * What we rely on, of MADV_COLLAPSE on a memfd:
 * - It keeps the data, also while other processes use it, and refuses pages that are pinned.
 * - While one process collapses a frame, it fails for others, and mincore shows them pages as
 *   missing. So both are worth another try.
 * - It needs one page of the frame to exist, and commits the rest.
 * - The huge page goes on the NUMA node that has most of the small ones.
 * - Whoever maps the frame later gets the huge page, if the mapping is aligned. */
#include "memory/collapse.h"

#include <errno.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/utsname.h>

#include "base/thread.h"
#include "base/wait.h"
#include "job/job.h"
#include "memory/huge_method.h"
#include "memory/segment.h"

/* A heap with less in use gains too little to be worth a thread. */
#define LEAST_WATCHED (32 * MIB)

/* Each call may interrupt all processors of the node, so one does many frames. */
enum { FRAMES_PER_CALL = 32 };

/* The thread takes about one part in this many of a core's time, at most. */
enum { TIME_SHARE = 50 };

/* A page is of 4 KiB wherever a huge page is of 2 MiB. */
enum { SMALL_PAGE = 4096, PAGES_PER_FRAME = HUGE_PAGE / SMALL_PAGE };

/* A frame's state counts up with each failure: from 0 for this PE's own frame, and once that is
 * huge, from NEIGHBOURS_ARE_NEXT for the neighbours' frames. */
enum { MOST_FAILURES = 3, NEIGHBOURS_ARE_NEXT, SETTLED = NEIGHBOURS_ARE_NEXT + MOST_FAILURES };

static const struct extent *const heap = &shmemi_memory.segments[SEGMENT_HEAP];

/* Both relaxed: a stale value costs a needless call or a huge page, but never data. */
static atomic_uchar *states;
static atomic_size_t frames_watched;

static enum { NOT_STARTED, RUNNING, UNAVAILABLE } thread_state;
static pthread_t thread;
static sem_t must_stop;

static int state_of(size_t frame)
{
    return atomic_load_explicit(&states[frame], memory_order_relaxed);
}

static void set_states(size_t first, size_t end, int state)
{
    for (size_t frame = first; frame < end; frame++)
        atomic_store_explicit(&states[frame], (unsigned char)state, memory_order_relaxed);
}

static bool have_states(void)
{
    if (!states)
        states = calloc(heap->size / HUGE_PAGE + 1, sizeof *states);
    return states;
}

/* The frames that start below this offset. A last one that the heap does not fill is none. */
static size_t frames_below(size_t end)
{
    return min_size(round_up(end, HUGE_PAGE), heap->size) / HUGE_PAGE;
}

/* Returns false if the system has no huge page to spare, which it takes long to find out. */
static bool commit(size_t first, size_t end)
{
    for (size_t frame = first; frame < end; frame++)
        madvise(heap->base + frame * HUGE_PAGE, SMALL_PAGE, MADV_POPULATE_READ);
    return madvise(heap->base + first * HUGE_PAGE, (end - first) * HUGE_PAGE, MADV_COLLAPSE) == 0 ||
           (errno != ENOMEM && errno != EBUSY);
}

void shmemi_collapse_now(size_t offset, size_t bytes)
{
    if (!have_states())
        return;
    const size_t end = frames_below(offset + bytes);
    bool has_memory = true;
    for (size_t first = offset / HUGE_PAGE, next; first < end; first = next) {
        next = first + 1;
        if (state_of(first) == SETTLED)
            continue;
        while (next < end && next - first < FRAMES_PER_CALL && state_of(next) != SETTLED)
            next++;
        has_memory = has_memory && commit(first, next);
        set_states(first, next, SETTLED);
    }
}

/* Asking about one page first makes an untouched frame cheap. */
static bool is_filled(char *frame)
{
    unsigned char exists[PAGES_PER_FRAME];
    if (mincore(frame + HUGE_PAGE - SMALL_PAGE, SMALL_PAGE, exists) != 0 || !(exists[0] & 1) ||
        mincore(frame, HUGE_PAGE, exists) != 0)
        return false;
    for (int page = 0; page < PAGES_PER_FRAME; page++)
        if (!(exists[page] & 1))
            return false;
    return true;
}

/* Before Linux 6.6, a process that has used a frame's small pages goes on mapping it in small
 * pieces, until it asks for the collapse itself. */
static bool neighbours_must_ask(void)
{
    struct utsname system;
    return uname(&system) == 0 && strverscmp(system.release, "6.6") < 0;
}

/* The heap is symmetric, so the neighbours have probably collapsed the same frame by now.
 * Returns false if one of them is left to do. */
static bool remap_neighbours(size_t frame)
{
    bool is_done = true;
    for (int local_rank = 0; local_rank < shmemi_job.local_size; local_rank++) {
        char *start = local_address(local_rank, (struct place){SEGMENT_HEAP, frame * HUGE_PAGE});
        if (local_rank != shmemi_job.local_rank)
            is_done &= is_filled(start) && madvise(start, HUGE_PAGE, MADV_COLLAPSE) == 0;
    }
    return is_done;
}

static void visit(size_t frame, int state_after_success)
{
    char *start = heap->base + frame * HUGE_PAGE;
    const int state = state_of(frame);
    if (state >= NEIGHBOURS_ARE_NEXT && state < SETTLED) {
        set_states(frame, frame + 1, remap_neighbours(frame) ? SETTLED : state + 1);
    } else if (state < MOST_FAILURES && is_filled(start)) {
        bool is_huge = madvise(start, HUGE_PAGE, MADV_COLLAPSE) == 0;
        set_states(frame, frame + 1, is_huge ? state_after_success : state + 1);
    }
}

/* Rests in proportion to the work, and then until a whole second of the wall clock. All PEs so lose
 * the same moments, where they would otherwise hold up each other's collectives in turn. Returns
 * false if the thread must stop. */
static bool rest(uint64_t worked)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const struct timespec until = {
        .tv_sec = now.tv_sec + (time_t)max_size((worked * TIME_SHARE + SECOND / 2) / SECOND, 1)};
    while (sem_timedwait(&must_stop, &until) != 0)
        if (errno != EINTR)
            return true;
    return false;
}

static uint64_t processor_time(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (uint64_t)used.tv_sec * SECOND + (uint64_t)used.tv_nsec;
}

static void *watch(void *unused)
{
    const int state_after_success = neighbours_must_ask() ? NEIGHBOURS_ARE_NEXT : SETTLED;
    size_t frame = 0;
    for (uint64_t worked = 0; rest(worked);) {
        const size_t frames = atomic_load_explicit(&frames_watched, memory_order_relaxed);
        const uint64_t start = processor_time();
        worked = 0;
        for (size_t visits = 0; visits < frames && worked < SECOND / TIME_SHARE; visits++) {
            visit(frame, state_after_success);
            frame = (frame + 1) % frames;
            worked = processor_time() - start;
        }
    }
    return unused;
}

void shmemi_collapse_once_filled(size_t end)
{
    if (end < LEAST_WATCHED ||
        frames_below(end) <= atomic_load_explicit(&frames_watched, memory_order_relaxed))
        return;
    atomic_store_explicit(&frames_watched, frames_below(end), memory_order_relaxed);
    if (thread_state == NOT_STARTED) {
        sem_init(&must_stop, 0, 0);
        bool runs = have_states() && start_thread(&thread, "shmem-huge", watch) == 0;
        thread_state = runs ? RUNNING : UNAVAILABLE;
    }
}

void shmemi_collapse_forget(size_t offset, size_t bytes)
{
    if (states)
        set_states(offset / HUGE_PAGE, frames_below(offset + bytes), 0);
}

void shmemi_collapse_stop(void)
{
    if (thread_state == RUNNING) {
        sem_post(&must_stop);
        pthread_join(thread, NULL);
    }
    if (thread_state != NOT_STARTED)
        sem_destroy(&must_stop);
    thread_state = NOT_STARTED;
    atomic_store_explicit(&frames_watched, 0, memory_order_relaxed);
    free(states);
    states = NULL;
}
