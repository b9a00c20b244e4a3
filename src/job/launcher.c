#include "job/launcher.h"

#include <dlfcn.h>
#include <pmix.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/mpi_progress.h"
#include "base/wait.h"

static pmix_proc_t me;
static uint32_t job_size = 1;
static bool is_connected;
static int topics;

/* What a job without a launcher last published. */
static void *lone_copy;
static size_t lone_bytes;

bool shmemi_launcher_is_present(void)
{
    return getenv("PMIX_NAMESPACE") != NULL;
}

static void check(pmix_status_t status, const char *action)
{
    if (status != PMIX_SUCCESS)
        shmemi_fail("the launcher could not %s: %s", action, PMIx_Error_string(status));
}

static void abort_job(void)
{
    if (is_connected)
        PMIx_Abort(EXIT_FAILURE, NULL, NULL, 0);
}

static void on_lost_launcher(size_t id, pmix_status_t status, const pmix_proc_t *source,
                             pmix_info_t info[], size_t ninfo, pmix_info_t results[],
                             size_t nresults, pmix_event_notification_cbfunc_fn_t done, void *data)
{
    (void)id, (void)status, (void)source, (void)info, (void)ninfo;
    (void)results, (void)nresults, (void)done, (void)data;
    shmemi_inform("the launcher is gone, so this PE ends");
    _exit(EXIT_FAILURE);
}

static void on_registered(pmix_status_t status, size_t id, void *data)
{
    (void)status, (void)id, (void)data;
}

static void watch_launcher(void)
{
    static pmix_status_t events[] = {
#ifdef PMIX_ERR_LOST_CONNECTION
        PMIX_ERR_LOST_CONNECTION,
#endif
#ifdef PMIX_ERR_LOST_CONNECTION_TO_SERVER
        PMIX_ERR_LOST_CONNECTION_TO_SERVER,
#endif
    };
    PMIx_Register_event_handler(events, sizeof events / sizeof *events, NULL, 0, on_lost_launcher,
                                on_registered, NULL);
}

/* Open MPI 5 cannot start once somebody else has started PMIx. If the program links it, opening a
 * session lets it go first; MPI_Init may still follow. */
static void let_open_mpi_go_first(void)
{
    static void *session;
    int (*open_session)(void *info, void *on_error, void **session);
    *(void **)&open_session = dlsym(RTLD_DEFAULT, "PMPI_Session_init");
    void *no_info = dlsym(RTLD_DEFAULT, "ompi_mpi_info_null");
    void *return_errors = dlsym(RTLD_DEFAULT, "ompi_mpi_errors_return");
    if (open_session && no_info && return_errors && !PMIx_Initialized())
        (void)open_session(no_info, return_errors, &session);
}

/* Such a launcher would otherwise leave the user with many jobs of one PE each. */
static bool check_for_foreign_launcher(struct problem *problem)
{
    static const char *const sizes[] = {"PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        const char *size = getenv(sizes[i]);
        if (size && strtol(size, NULL, 10) > 1)
            return shmemi_problem(problem,
                                  "%s=%s, but the launcher does not offer PMIx: use oshrun, Open "
                                  "MPI's mpirun, or srun --mpi=pmix",
                                  sizes[i], size);
    }
    return true;
}

static bool connect_once(struct problem *problem)
{
    let_open_mpi_go_first();
    pmix_status_t status = PMIx_Init(&me, NULL, 0);
    if (status != PMIX_SUCCESS)
        return shmemi_problem(problem,
                              "cannot reach the launcher through PMIx (%s): launch with the Open "
                              "MPI that ReproSHMEM was built for, and check ulimit -n and -v",
                              PMIx_Error_string(status));
    is_connected = true;
    shmemi_message_start((int)me.rank, abort_job);
    watch_launcher();

    pmix_proc_t job = me;
    pmix_value_t *value;
    job.rank = PMIX_RANK_WILDCARD;
    check(PMIx_Get(&job, PMIX_JOB_SIZE, NULL, 0, &value), "give the job's size");
    job_size = value->data.uint32;
    free(value);
    return true;
}

bool shmemi_launcher_connect(int *pe, int *npes, struct problem *problem)
{
    bool is_ready =
        is_connected || (shmemi_launcher_is_present() ? connect_once(problem)
                                                      : check_for_foreign_launcher(problem));
    *pe = (int)me.rank;
    *npes = (int)job_size;
    return is_ready;
}

/* PMIx counts its users, and an MPI library may still be one of them. */
void shmemi_launcher_disconnect(void)
{
    enum { MOST_USERS = 16 };
    for (int user = 0; user < MOST_USERS && is_connected && PMIx_Initialized(); user++)
        PMIx_Finalize(NULL, 0);
    is_connected = false;
}

struct fence {
    pmix_status_t status;
    atomic_bool is_over; /* released by PMIx's thread, and acquired by the one that waits */
};

static void on_fence_over(pmix_status_t status, void *data)
{
    struct fence *fence = data;
    fence->status = status;
    atomic_store_explicit(&fence->is_over, true, memory_order_release);
}

/* A PE may be late because it waits for an MPI message from this one. */
static pmix_status_t fence_and_drive_mpi(const pmix_info_t *info)
{
    struct fence fence = {0};
    const pmix_status_t status = PMIx_Fence_nb(NULL, 0, info, 1, on_fence_over, &fence);
    if (status != PMIX_SUCCESS)
        return status == PMIX_OPERATION_SUCCEEDED ? PMIX_SUCCESS : status;
    for (struct waiter waiter = {0}; !atomic_load_explicit(&fence.is_over, memory_order_acquire);)
        shmemi_wait_yield(&waiter, NULL);
    return fence.status;
}

static pmix_status_t fence(bool collects)
{
    pmix_info_t info = {
        .key = PMIX_COLLECT_DATA,
        .value = {.type = PMIX_BOOL, .data.flag = collects},
    };
    shmemi_look_for_mpi();
    return program_has_mpi() ? fence_and_drive_mpi(&info) : PMIx_Fence(NULL, 0, &info, 1);
}

/* A key is never used twice, since some launchers would return its first value. */
static void name_topic(pmix_key_t key, int topic)
{
    (void)snprintf(key, sizeof(pmix_key_t), "reproshmem.%d", topic);
}

int shmemi_launcher_exchange(const void *data, size_t bytes)
{
    if (!is_connected) {
        free(lone_copy);
        lone_copy = memcpy(shmemi_allocate(bytes, 1), data, bytes);
        lone_bytes = bytes;
        return 0;
    }
    pmix_key_t key;
    name_topic(key, ++topics);
    pmix_value_t value = {.type = PMIX_BYTE_OBJECT, .data.bo = {(char *)data, bytes}};
    check(PMIx_Put(PMIX_GLOBAL, key, &value), "take this PE's data");
    check(PMIx_Commit(), "take this PE's data");
    check(fence(true), "exchange data between the PEs");
    return topics;
}

void *shmemi_launcher_read(int topic, int pe)
{
    if (!is_connected)
        return memcpy(shmemi_allocate(lone_bytes, 1), lone_copy, lone_bytes);
    pmix_key_t key;
    name_topic(key, topic);
    pmix_proc_t owner = me;
    pmix_value_t *value;
    owner.rank = (pmix_rank_t)pe;
    pmix_status_t status = PMIx_Get(&owner, key, NULL, 0, &value);
    if (status != PMIX_SUCCESS)
        shmemi_fail("the launcher has no data from PE %d (%s): every process of the job must call "
                    "shmem_init",
                    pe, PMIx_Error_string(status));
    void *data = value->data.bo.bytes;
    free(value);
    return data;
}

void shmemi_launcher_barrier(void)
{
    if (is_connected)
        check(fence(false), "synchronise the PEs");
}

/* PMIx lets a fence end without a PE that has died, but its neighbours then find no data from it.
 */
void shmemi_launcher_roll_call(const int *neighbours, int count)
{
    int topic = shmemi_launcher_exchange("", 1);
    for (int i = 0; i < count; i++)
        free(shmemi_launcher_read(topic, neighbours[i]));
    shmemi_launcher_barrier();
}
