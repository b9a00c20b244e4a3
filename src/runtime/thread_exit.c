#include "runtime/thread_exit.h"

#include "base/mpi_progress.h"
#include "job/launcher.h"
#include "kernel/fpenv.h"
#include "runtime/state.h"

/* The main thread counts from the start, whichever thread loads the library. */
static atomic_int living_threads = 1; /* sequentially consistent */
static pthread_key_t is_counted;
static bool has_key;

static void at_thread_exit(void *unused)
{
    (void)unused;
    if (--living_threads > 0 || !is_pe_process())
        return;
    pthread_mutex_lock(&shmemi_lifetime_lock);
    struct fp_state controls = fp_isolate();
    if (living_threads == 0 && !shmemi_unmatched_starts && !program_has_mpi())
        shmemi_launcher_disconnect();
    fp_restore(controls);
    pthread_mutex_unlock(&shmemi_lifetime_lock);
}

void shmemi_count_this_thread(void)
{
    if (has_key && !pthread_getspecific(is_counted) &&
        pthread_setspecific(is_counted, &is_counted) == 0 && gettid() != getpid())
        living_threads++;
}

__attribute__((constructor)) static void watch_main_thread(void)
{
    has_key = pthread_key_create(&is_counted, at_thread_exit) == 0;
    if (gettid() == getpid())
        shmemi_count_this_thread();
}
