#include "runtime/finalize.h"

#include "exchange/scratch.h"
#include "exchange/stage.h"
#include "kernel/fpenv.h"
#include "memory/gpu_sharing.h"
#include "memory/mapping.h"
#include "memory/own.h"
#include "runtime/device_heap.h"
#include "runtime/failure.h"
#include "runtime/global_exit.h"
#include "runtime/heap.h"
#include "runtime/key_plans.h"
#include "runtime/leaving.h"
#include "runtime/state.h"
#include "runtime/thread_exit.h"
#include "runtime/tracing.h"
#include "runtime/world.h"
#include "team/team.h"
#include "transport/device_access.h"

void shmemi_stop_services(void)
{
    shmemi_global_exit_unwatch();
    shmemi_tracing_stop();
    shmemi_failure_stop_arbitrating();
    shmemi_net_stop();
    shmemi_device_access_stop();
    shmemi_gpu_sharing_stop();
    shmemi_teams_stop();
    shmemi_channels_stop(); /* after which no neighbour maps this PE's GPU memory */
    shmemi_stages_release();
    shmemi_device_heap_stop();
    shmemi_gpu_release_sample();
    shmemi_plans_stop();
    shmemi_gpu_stop();
    shmemi_scratch_free();
    shmemi_heap_stop();
    shmemi_own_stop();
    shmemi_segments_unmap();
}

/* A call too many does nothing, since exit handlers often make one. */
void shmemi_finalize(void)
{
    if (shmemi_is_in_global_exit() || !is_pe_process())
        return;
    shmemi_count_this_thread();
    pthread_mutex_lock(&shmemi_lifetime_lock);
    if (shmemi_unmatched_starts > 1) {
        world_barrier(signature_of(CALL_BARRIER, 0, 0));
    } else if (shmemi_unmatched_starts == 1) {
        struct fp_state controls = fp_isolate();
        shmemi_take_leave();
        shmemi_stop_services();
        shmemi_job_leave();
        fp_restore(controls);
    }
    shmemi_unmatched_starts -= shmemi_unmatched_starts > 0;
    pthread_mutex_unlock(&shmemi_lifetime_lock);
}

void shmemi_finalize_at_exit(void)
{
    shmemi_routine = "exit";
    shmemi_take_leave();
    shmemi_global_exit_unwatch();
    shmemi_tracing_stop();
    shmemi_failure_stop_arbitrating();
    shmemi_net_stop();
    /* A neighbour in shmem_finalize waits until this PE has let go of its memory. */
    shmemi_gpu_sharing_stop();
    shmemi_teams_leave();
    shmemi_unmatched_starts = 0;
    shmemi_job.npes = 0;
}
