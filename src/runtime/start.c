#include "runtime/start.h"

#include <stdio.h>
#include <unistd.h>

#include "config.h"
#include "shmem_types.h"

#include "base/settings.h"
#include "build_id.h"
#include "coll/tuning.h"
#include "job/job.h"
#include "job/launcher.h"
#include "kernel/fpenv.h"
#include "memory/descriptors.h"
#include "memory/gpu.h"
#include "memory/huge_pages.h"
#include "memory/mapping.h"
#include "memory/own.h"
#include "memory/statics.h"
#include "runtime/exit.h"
#include "runtime/failure.h"
#include "runtime/finalize.h"
#include "runtime/global_exit.h"
#include "runtime/heap.h"
#include "runtime/isa.h"
#include "runtime/mode.h"
#include "runtime/state.h"
#include "runtime/thread_exit.h"
#include "runtime/tracing.h"
#include "team/network.h"
#include "transport/device_access.h"
#include "transport/net.h"

static void announce(enum reduce_mode mode)
{
    const struct job *job = &shmemi_job;
    if (job->pe == 0) {
        shmemi_settings_warn_of_typos();
        if (setting_or(VAR_VERSION, 0) || setting_or(VAR_INFO, 0))
            printf(PACKAGE_STRING " (OpenSHMEM %d.%d), build " BUILD_ID "\n", SHMEM_MAJOR_VERSION,
                   SHMEM_MINOR_VERSION);
        if (setting_or(VAR_INFO, 0))
            shmemi_settings_print(stdout);
        if (setting_or(VAR_VERSION, 0) || setting_or(VAR_INFO, 0))
            (void)fflush(stdout);
    }
    if (setting_or(VAR_DEBUG, 0))
        shmemi_inform("debug: node %d of %d, with %d of the %d PEs; heap of %zu bytes; %s kernels; "
                      "%s mode; %s",
                      job->pes[job->pe].node, job->nodes, job->local_size, job->npes,
                      job->heap_bytes, shmemi_kernel_name(), reduce_mode_name(mode),
                      shmemi_huge_pages_description());
}

/* Leaves shmemi_job filled in, unless it fails. */
static bool join_job(int *listener, struct problem *problem)
{
    int pe, npes;
    if (!shmemi_launcher_connect(&pe, &npes))
        return false;
    shmemi_descriptors_raise_limit(npes);
    shmemi_exit_prepare();
    shmemi_global_exit_prepare();
    shmemi_failure_prepare();
    if (shmemi_settings_read(pe, problem))
        shmemi_choose_isa(problem);
    struct introduction introduction = {shmemi_program_identity(), 0,
                                        shmemi_has_deterministic_file()};
    if (npes > 1)
        *listener = shmemi_descriptors_listen(&introduction.socket_name, problem);
    return shmemi_job_join(pe, npes, &introduction, problem);
}

static bool start_network(struct problem *problem)
{
    shmemi_answer_device_questions();
    shmemi_answer_team_questions();
    shmemi_net_start(shmemi_at_unload, problem);
    if (!shmemi_job_agree(problem))
        return false;
    shmemi_net_join();
    return true;
}

/* Every PE takes each collective step, whatever has gone wrong on it. */
static bool start_services(int listener, struct problem *problem)
{
    enum reduce_mode mode = shmemi_choose_mode(problem);
    if (shmemi_segments_map(listener, problem)) {
        shmemi_own_start();
        shmemi_look_for_gpu_driver();
        shmemi_heap_start();
        shmemi_teams_start(mode);
        shmemi_tuning_start();
        shmemi_global_exit_watch(problem);
        shmemi_tracing_start(problem);
    }
    /* UCX has files in /dev/shm while it starts, so a job that is ending must not get there. */
    if (!shmemi_job_agree(problem) || (shmemi_job.nodes > 1 && !start_network(problem)))
        return false;
    shmemi_failure_arbitrate();
    announce(mode);
    return true;
}

/* A failure has been reported, by one PE for all. */
static bool start_library(void)
{
    struct problem problem = {0};
    int listener = -1;
    bool is_running = join_job(&listener, &problem);
    if (is_running && !start_services(listener, &problem)) {
        shmemi_stop_services();
        is_running = false;
    }
    if (listener >= 0)
        close(listener);
    if (is_running)
        shmemi_last_job = (struct last_job){shmemi_job.pe, shmemi_job.npes};
    else
        shmemi_job_leave();
    return is_running;
}

bool shmemi_start(void)
{
    shmemi_count_this_thread();
    pthread_mutex_lock(&shmemi_lifetime_lock);
    /* PMIx and UCX compute with doubles, and the threads that start here inherit these controls. */
    struct fp_state controls = fp_isolate();
    bool is_running = shmemi_unmatched_starts > 0 || start_library();
    fp_restore(controls);
    shmemi_unmatched_starts += is_running;
    pthread_mutex_unlock(&shmemi_lifetime_lock);
    return is_running;
}

void shmemi_reach_launcher(void)
{
    int pe, npes;
    if (!shmemi_launcher_is_present() || pthread_mutex_trylock(&shmemi_lifetime_lock) != 0)
        return;
    struct fp_state controls = fp_isolate();
    shmemi_launcher_connect(&pe, &npes);
    fp_restore(controls);
    pthread_mutex_unlock(&shmemi_lifetime_lock);
}
