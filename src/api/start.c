/* Starting and finalising the library. */
#include <stdio.h>
#include <unistd.h>

#include "config.h"

#include "api/check.h"
#include "api/lifetime.h"
#include "api/tracing.h"
#include "base/parse.h"
#include "base/settings.h"
#include "build_id.h"
#include "coll/coll.h"
#include "coll/scratch.h"
#include "job/launcher.h"
#include "kernel/fpenv.h"
#include "memory/descriptors.h"
#include "memory/own.h"
#include "memory/statics.h"
#include "team/link.h"
#include "transport/watchdog.h"

#define MACRO "-DSHMEM_REDUCTION_DETERMINISTIC"

struct last_job shmemi_last_job;

static pthread_mutex_t lifetime_lock = PTHREAD_MUTEX_INITIALIZER;
/* Both sequentially consistent. */
static atomic_int unmatched_starts;
static atomic_bool has_deterministic_file;

bool shmemi_must_be_deterministic(void)
{
    return has_deterministic_file || shmemi_job.deterministic_pe >= 0;
}

void shmemi_api_require_deterministic(routine_t routine)
{
    (void)routine;
    has_deterministic_file = true;
    if (unmatched_starts && shmemi_any_team_is_fast()) {
        shmemi_routine = NULL;
        shmemi_fail("a file compiled with " MACRO " was loaded into a job that is running in fast "
                    "mode: set SHMEM_REDUCE_MODE to ordered or exact");
    }
}

static enum reduce_mode choose_mode(struct problem *problem)
{
    const struct setting *asked = &shmemi_settings[VAR_REDUCE_MODE];
    uint64_t mode = asked->number;
    if (!asked->text)
        shmemi_parse_choice(DEFAULT_REDUCE_MODE, "fast ordered exact", &mode);
    if (mode != MODE_FAST || shmemi_job.deterministic_pe < 0)
        return (enum reduce_mode)mode;
    if (asked->text)
        shmemi_problem(problem,
                       "SHMEM_REDUCE_MODE is \"%s\" on PE %d, but PE %d's program was compiled "
                       "with " MACRO ": choose ordered or exact",
                       asked->text, asked->pe, shmemi_job.deterministic_pe);
    return MODE_ORDERED;
}

static void choose_kernels(struct problem *problem)
{
    static const char *const names[] = {"auto", "sse2", "avx2", "avx512", "neon"};
    const char *allowed = shmemi_kernel_select(names[setting_or(VAR_ISA, 0)]);
    if (allowed)
        shmemi_problem(problem, "SHMEM_ISA=\"%s\" is not valid on this processor: use one of: %s",
                       shmemi_settings[VAR_ISA].text, allowed);
}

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
                      "%s mode",
                      job->pes[job->pe].node, job->nodes, job->local_size, job->npes,
                      job->heap_bytes, shmemi_kernel_name(), shmemi_mode_name(mode));
}

/* Leaves shmemi_job filled in, unless it fails. */
static bool join_job(int *listener, struct problem *problem)
{
    int pe, npes;
    if (!shmemi_launcher_connect(&pe, &npes, problem)) {
        shmemi_report("%s", problem->text);
        return false;
    }
    shmemi_exit_prepare();
    if (shmemi_settings_read(pe, problem))
        choose_kernels(problem);
    struct introduction introduction = {shmemi_program_identity(), 0, has_deterministic_file};
    if (npes > 1)
        *listener = shmemi_descriptors_listen(&introduction.socket_name, problem);
    return shmemi_job_join(pe, npes, &introduction, problem);
}

/* Every PE takes each collective step, whatever has gone wrong on it. */
static bool start_services(int listener, struct problem *problem)
{
    enum reduce_mode mode = choose_mode(problem);
    if (shmemi_segments_map(listener, problem)) {
        shmemi_own_start();
        shmemi_heap_start();
        shmemi_teams_start(mode);
        shmemi_exit_watch(problem);
        shmemi_tracing_start(problem);
    }
    if (shmemi_job.nodes > 1) {
        shmemi_rma_start();
        shmemi_link_start();
        shmemi_net_start(shmemi_at_unload, problem);
    }
    if (!shmemi_job_agree(problem))
        return false;
    if (shmemi_net)
        shmemi_net_watch_links();
    announce(mode);
    return true;
}

/* Also undoes start_services, however far it got. */
static void stop_services(void)
{
    shmemi_exit_unwatch();
    shmemi_tracing_stop();
    if (shmemi_job.nodes > 1)
        shmemi_net_stop();
    shmemi_device_heap_detach();
    shmemi_teams_stop();
    for (struct waiter waiter = {0}; !shmemi_channel_reclaim();)
        wait_pause(&waiter);
    shmemi_device_heap_release();
    shmemi_gpu_stop();
    shmemi_scratch_free();
    shmemi_heap_stop();
    shmemi_own_stop();
    shmemi_segments_unmap();
}

/* A failure has been reported, by one PE for all. */
static bool start_library(void)
{
    struct problem problem = {0};
    int listener = -1;
    bool is_running = join_job(&listener, &problem);
    if (is_running && !start_services(listener, &problem)) {
        stop_services();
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

static bool start(routine_t routine)
{
    shmemi_routine = routine->name;
    pthread_mutex_lock(&lifetime_lock);
    /* PMIx and UCX compute with doubles, and the threads that start here inherit these controls. */
    struct fp_state controls = fp_isolate();
    bool is_running = unmatched_starts > 0 || start_library();
    fp_restore(controls);
    unmatched_starts += is_running;
    pthread_mutex_unlock(&lifetime_lock);
    return is_running;
}

void shmemi_api_init(routine_t routine)
{
    if (!start(routine))
        shmemi_end_job();
}

void shmemi_api_start_pes(routine_t routine, int npes)
{
    (void)npes;
    if (!unmatched_starts)
        shmemi_api_init(routine);
}

/* Full thread support costs nothing, so every program has it. */
int shmemi_api_init_thread(routine_t routine, int requested, int *provided)
{
    shmemi_routine = routine->name;
    if (requested < SHMEM_THREAD_SINGLE || requested > SHMEM_THREAD_MULTIPLE) {
        shmemi_report("requested is %d: use one of the SHMEM_THREAD_ constants", requested);
        return 1;
    }
    if (!start(routine))
        return 1;
    if (provided)
        *provided = SHMEM_THREAD_MULTIPLE;
    return 0;
}

void shmemi_api_query_initialized(routine_t routine, int *initialized)
{
    shmemi_routine = routine->name;
    check_not_null(initialized, "initialized");
    *initialized = unmatched_starts > 0;
}

/* On a team of its own, so that it cannot be taken for another PE's collective. */
static void take_leave(void)
{
    struct team *team = shmemi_predefined_teams[TEAM_OF_FINALIZE];
    rma_quiet(DEFAULT_CONTEXT);
    atomic_store_explicit(&own_header(shmemi_job.local_rank)->is_finalizing, true,
                          memory_order_release);
    team_begin(team, signature_of(CALL_FINALIZE, 0, 0));
    shmemi_barrier(team);
    shmemi_watchdog_stop(); /* the others no longer answer */
}

/* A call too many does nothing, since exit handlers often make one. */
void shmemi_api_finalize(routine_t routine)
{
    shmemi_routine = routine->name;
    if (!shmemi_last_job.npes)
        shmemi_fail_not_running();
    if (shmemi_is_past_finalizing())
        return;
    pthread_mutex_lock(&lifetime_lock);
    if (unmatched_starts > 1) {
        shmemi_api_barrier(routine, &(struct members){.team = SHMEM_TEAM_WORLD});
    } else if (unmatched_starts == 1) {
        struct fp_state controls = fp_isolate();
        take_leave();
        stop_services();
        shmemi_job_leave();
        fp_restore(controls);
    }
    unmatched_starts -= unmatched_starts > 0;
    pthread_mutex_unlock(&lifetime_lock);
}

void shmemi_finalize_at_exit(void)
{
    shmemi_routine = "exit";
    take_leave();
    shmemi_exit_unwatch();
    shmemi_tracing_stop();
    if (shmemi_job.nodes > 1)
        shmemi_net_stop();
    unmatched_starts = 0;
    shmemi_job.npes = 0;
}
