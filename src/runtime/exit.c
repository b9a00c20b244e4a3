#include "runtime/exit.h"

#include <stdlib.h>

#include "base/sanitizers.h"
#include "job/job.h"
#include "job/launcher.h"
#include "job/workarounds.h"
#include "kernel/fpenv.h"
#include "runtime/finalize.h"
#include "runtime/global_exit.h"
#include "runtime/state.h"
#include "runtime/streams.h"
#include "transport/net.h"

static int exit_status;

static void note_status(int status, void *unused)
{
    (void)unused;
    exit_status = status & 0xff;
}

static void ask_for_status_again(void *unused)
{
    (void)on_exit(note_status, unused);
}

/* glibc's hook for C++'s thread_local destructors, which exit runs before all handlers. */
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
int __cxa_thread_atexit_impl(void (*destructor)(void *), void *object, void *in_library);

/* A handler from a shared library's constructor runs after the destructors, which is too late. So
 * this thread asks once more if it comes to call exit. */
void shmemi_exit_prepare(void)
{
    if (!shmemi_pe_process) {
        if (on_exit(note_status, NULL) != 0)
            shmemi_fail("no memory for an exit handler");
        (void)__cxa_thread_atexit_impl(ask_for_status_again, NULL, &exit_status);
    }
    shmemi_pe_process = getpid();
}

/* A destructor, since the program's exit handlers may still use the library. After a failure the
 * PE waits for no other, and the launcher ends the job. */
__attribute__((destructor)) void shmemi_at_unload(void)
{
    static bool has_run;
    if (has_run || !is_pe_process())
        return;
    has_run = true;
    struct fp_state controls = fp_isolate();
    if (shmemi_is_in_global_exit()) {
        shmemi_global_exit_finish();
    } else if (shmemi_job.npes && exit_status != 0) {
        if (shmemi_net)
            shmemi_net->freeze();
        if (shmemi_failed_exit_must_abort()) {
            shmemi_flush_streams();
            shmemi_launcher_abort(exit_status);
        } else if (shmemi_job.machine_pes < shmemi_job.npes &&
                   shmemi_look_ups_endanger_launcher()) {
            shmemi_flush_streams();
            shmemi_let_look_ups_end();
        }
    } else {
        if (shmemi_job.npes)
            shmemi_finalize_at_exit();
        shmemi_launcher_disconnect();
    }
    /* UCX's destructors would race with its own thread, which only a teardown stops. */
    if (shmemi_net && shmemi_has_thread_sanitizer()) {
        shmemi_flush_streams();
        _exit(exit_status);
    }
    fp_restore(controls);
}
