/* Each workaround names the versions in which its cause was seen. */
#include "job/workarounds.h"

#include <dlfcn.h>
#include <pmix.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "base/wait.h"

/* Whether that process was started with the variable, and unless value is NULL, with that value. */
static bool started_with(long pid, const char *name, const char *value)
{
    char path[64], *entry = NULL;
    size_t capacity = 0;
    const size_t length = strlen(name);
    (void)snprintf(path, sizeof path, "/proc/%ld/environ", pid);
    FILE *stream = fopen(path, "re");
    if (!stream)
        return false;
    bool is_found = false;
    while (!is_found && getdelim(&entry, &capacity, '\0', stream) > 0)
        is_found = strncmp(entry, name, length) == 0 && entry[length] == '=' &&
                   (!value || strcmp(entry + length + 1, value) == 0);
    free(entry);
    (void)fclose(stream);
    return is_found;
}

/* Slurm 22.05 to 25.11 gives SLURM_UMASK to every task of srun, and removes it for a batch script.
 */
static bool is_batch_script(long pid)
{
    return started_with(pid, "SLURM_PROCID", "0") && started_with(pid, "ENVIRONMENT", "BATCH") &&
           !started_with(pid, "SLURM_UMASK", NULL);
}

/* sbatch hands its whole environment to the script. Called from a task, that includes what the
 * task's launcher has set. */
const char *shmemi_launcher_variable(const char *name)
{
    const char *value = getenv(name), *task = getenv("SLURM_TASK_PID");
    if (!value || !task)
        return value;
    const long pid = strtol(task, NULL, 10);
    return is_batch_script(pid) && started_with(pid, name, value) ? NULL : value;
}

static bool namespace_starts_with(const char *prefix)
{
    const char *namespace = getenv("PMIX_NAMESPACE");
    return namespace && strncmp(namespace, prefix, strlen(prefix)) == 0;
}

static bool is_under_srun(void)
{
    return namespace_starts_with("slurm.pmix.");
}

/* Open MPI 5.0 cannot start once somebody else has started PMIx. If the program links it, opening a
 * session lets it go first; MPI_Init may still follow. */
void shmemi_before_pmix_init(void)
{
    static void *session;
    int (*open_session)(void *info, void *on_error, void **session);
    *(void **)&open_session = dlsym(RTLD_DEFAULT, "PMPI_Session_init");
    void *no_info = dlsym(RTLD_DEFAULT, "ompi_mpi_info_null");
    void *return_errors = dlsym(RTLD_DEFAULT, "ompi_mpi_errors_return");
    if (open_session && no_info && return_errors && !PMIx_Initialized())
        (void)open_session(no_info, return_errors, &session);
}

/* Slurm 22.05: any other fence returns once the PEs of one node have come. */
bool shmemi_fence_must_collect(void)
{
    return is_under_srun();
}

/* Open MPI 5.0.11 with PMIx 5.0.8: a look-up travels to the other node, whatever was collected. If
 * the job fails meanwhile, the launcher uses freed memory for the answer, and may never exit. */
bool shmemi_look_ups_endanger_launcher(void)
{
    return namespace_starts_with("prte");
}

/* By then the other PEs have usually come to wait for this one, and make no more first contacts. */
void shmemi_let_look_ups_end(void)
{
    sleep_for(300 * MILLISECOND);
}

static bool has_unread_output(int fd)
{
    struct stat status;
    int bytes;
    return fstat(fd, &status) == 0 && S_ISFIFO(status.st_mode) &&
           ioctl(fd, FIONREAD, &bytes) == 0 && bytes > 0;
}

/* Slurm 22.05: after an abort, srun drops the output that has not reached it. Only the first step
 * of the way there can be watched. */
static void let_output_reach_srun(void)
{
    enum { MOST_LOOKS = 200 };
    for (int look = 0; look < MOST_LOOKS &&
                       (has_unread_output(STDOUT_FILENO) || has_unread_output(STDERR_FILENO));
         look++)
        sleep_for(10 * MILLISECOND);
    sleep_for(300 * MILLISECOND);
}

void shmemi_before_pmix_abort(bool has_other_hosts)
{
    if (has_other_hosts && shmemi_look_ups_endanger_launcher())
        shmemi_let_look_ups_end();
    if (is_under_srun())
        let_output_reach_srun();
}

/* Slurm 22.05 to 25.11: a PE that leaves without PMIx_Finalize gets the others killed, and srun
 * prefers any task's signal to any task's status. It prefers an abort's status to both. */
bool shmemi_failed_exit_must_abort(void)
{
    return is_under_srun();
}

/* The same versions: with srun -K, the first PE to exit with a failure gets the others a SIGTERM.
 */
void shmemi_protect_exit_status(void)
{
    if (is_under_srun())
        (void)signal(SIGTERM, SIG_IGN);
}
