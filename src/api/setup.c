/* Starting, finalising and leaving. */
#include "api/check.h"
#include "runtime/finalize.h"
#include "runtime/global_exit.h"
#include "runtime/mode.h"
#include "runtime/start.h"
#include "runtime/state.h"

void shmemi_api_init(routine_t routine)
{
    shmemi_routine = routine->name;
    if (!shmemi_start())
        shmemi_end_job();
}

void shmemi_api_start_pes(routine_t routine, int npes)
{
    (void)npes;
    if (!shmemi_unmatched_starts)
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
    if (!shmemi_start())
        return 1;
    if (provided)
        *provided = SHMEM_THREAD_MULTIPLE;
    return 0;
}

void shmemi_api_query_initialized(routine_t routine, int *initialized)
{
    shmemi_routine = routine->name;
    check_not_null(initialized, "initialized");
    *initialized = shmemi_unmatched_starts > 0;
}

void shmemi_api_finalize(routine_t routine)
{
    shmemi_routine = routine->name;
    if (!shmemi_last_job.npes)
        shmemi_fail_not_running();
    shmemi_finalize();
}

void shmemi_api_global_exit(routine_t routine, int status)
{
    shmemi_routine = routine->name;
    shmemi_global_exit(status);
}

void shmemi_api_require_deterministic(routine_t routine)
{
    (void)routine;
    shmemi_note_deterministic_file();
}
