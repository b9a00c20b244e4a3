/* The thread that serves other PEs while the program computes. It sleeps until UCX has work. */
#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/thread.h"
#include "transport/ucx/state.h"

/* While collectives poll the message plane, the thread only looks in this often, in case one of
 * them left an acknowledgement unsent. */
enum { GLANCE_MILLISECONDS = 10 };

static pthread_t thread;
static int wake_fd = -1;
static atomic_bool must_stop; /* sequentially consistent */

void shmemi_ucx_progress_wake(void)
{
    (void)eventfd_write(wake_fd, 1);
}

/* Returns whether the plane is idle and will signal its descriptor. */
static bool serve_one_sided(void)
{
    struct plane *plane = enter_plane(PLANE_ONE_SIDED);
    bool is_armed = !ucp_worker_progress(plane->worker) && ucp_worker_arm(plane->worker) == UCS_OK;
    leave_plane(plane);
    return is_armed;
}

static bool serve_messages(void)
{
    enum { MOST_POLLS = 64 };
    struct plane *plane = &shmemi_ucx.planes[PLANE_MESSAGES];
    if (pthread_mutex_trylock(&plane->lock) != 0)
        return false;
    bool is_armed = false;
    for (int polls = 0; polls < MOST_POLLS && !plane->was_used && !is_armed; polls++)
        is_armed = !ucp_worker_progress(plane->worker) && ucp_worker_arm(plane->worker) == UCS_OK;
    plane->was_used = false;
    leave_plane(plane);
    return is_armed;
}

static void *serve(void *unused)
{
    (void)unused;
    while (!must_stop) {
        bool has_answered = shmemi_ucx_answer_one();
        bool watches_messages = serve_messages();
        if (!serve_one_sided() || has_answered) {
            sched_yield();
            continue;
        }
        struct pollfd events[] = {
            {wake_fd, POLLIN, 0},
            {shmemi_ucx.planes[PLANE_ONE_SIDED].event_fd, POLLIN, 0},
            {shmemi_ucx.planes[PLANE_MESSAGES].event_fd, POLLIN, 0},
        };
        eventfd_t wakings;
        if (poll(events, watches_messages ? 3 : 2, watches_messages ? -1 : GLANCE_MILLISECONDS) >
                0 &&
            events[0].revents)
            (void)eventfd_read(wake_fd, &wakings);
    }
    return NULL;
}

int shmemi_ucx_progress_start(void)
{
    must_stop = false;
    wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (wake_fd < 0)
        return errno;
    int error = start_thread(&thread, "shmem-progress", serve);
    if (error) {
        close(wake_fd);
        wake_fd = -1;
    }
    return error;
}

void shmemi_ucx_progress_stop(void)
{
    if (wake_fd < 0)
        return;
    must_stop = true;
    shmemi_ucx_progress_wake();
    pthread_join(thread, NULL);
    close(wake_fd);
    wake_fd = -1;
}
