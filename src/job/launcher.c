#include "job/launcher.h"

#include <pmix.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/futex.h"
#include "base/mpi_progress.h"
#include "base/sanitizers.h"
#include "base/wait.h"
#include "job/report_mark.h"
#include "job/timeout.h"
#include "job/workarounds.h"

/* Ample for a launcher to end a job that a PE has aborted. Open MPI takes 2 seconds. */
#define TURN_TO_REPORT (3 * SECOND)

static pmix_proc_t me;
static uint32_t job_size = 1;
static bool is_connected;
static pid_t connected_process;
static int topics;
static char *pes_on_host;            /* their numbers, with commas between, or NULL */
static atomic_bool owes_report_mark; /* sequentially consistent */

bool shmemi_launcher_is_present(void)
{
    return shmemi_launcher_variable("PMIX_NAMESPACE") != NULL;
}

static void check(pmix_status_t status, const char *action)
{
    if (status != PMIX_SUCCESS)
        shmemi_fail("the launcher could not %s: %s", action, PMIx_Error_string(status));
}

/* A forked child lacks PMIx's thread, and would wait for it for ever. */
static bool can_call_pmix(void)
{
    return is_connected && getpid() == connected_process;
}

/* True also if the launcher does not tell. */
static bool has_other_hosts(void)
{
    uint32_t pes_here = 1;
    for (const char *next = pes_on_host; next && *next; next++)
        pes_here += *next == ',';
    return pes_here < job_size;
}

void shmemi_launcher_abort(int status)
{
    if (!can_call_pmix())
        return;
    shmemi_before_pmix_abort(has_other_hosts());
    PMIx_Abort(status, NULL, NULL, 0);
}

static void abort_job(void)
{
    if (can_call_pmix() && atomic_exchange(&owes_report_mark, false))
        shmemi_report_mark_set(me.nspace);
    shmemi_launcher_abort(EXIT_FAILURE);
}

/* The lowest PE of this host from that one on, or the job's size. */
static int next_on_host(int from)
{
    int lowest = (int)job_size;
    for (char *next = pes_on_host; next && *next;
         next += strcspn(next, ","), next += *next == ',') {
        const int pe = (int)strtol(next, NULL, 10);
        if (pe >= from)
            lowest = min_int(lowest, pe);
    }
    return lowest;
}

/* PEs often fail alike. Until they can ask each other they take turns, and the job is over before
 * the later ones speak: first PE 0, then PE 1, then the first PE of each host, and then the rest.
 */
static void await_turn_to_report(void)
{
    const int pe = (int)me.rank;
    const uint64_t turn = pe < 2 ? (uint64_t)pe : pe == next_on_host(0) ? 2 : 3;
    sleep_for(turn * TURN_TO_REPORT);
}

/* A PE can outlive an abort: Open MPI 5.0 overlooks those that it is still starting. PE 0 does
 * not ask, since the job could be killed meanwhile, and a second message is better than none. */
static bool claim_report(void)
{
    if (me.rank != 0 && can_call_pmix() && shmemi_report_mark_is_set(me.nspace))
        return false;
    owes_report_mark = true;
    return true;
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

/* Such a launcher would otherwise leave the user with many jobs of one PE each. It cannot be made
 * to end its tasks, so the first speaks for all, and the others give it the time. */
static bool check_for_foreign_launcher(void)
{
    static const struct {
        const char *size, *rank;
    } variables[] = {{"PMI_SIZE", "PMI_RANK"}, {"SLURM_STEP_NUM_TASKS", "SLURM_PROCID"}};
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
        const char *size = shmemi_launcher_variable(variables[i].size);
        const char *rank = getenv(variables[i].rank);
        if (!size || strtol(size, NULL, 10) <= 1)
            continue;
        if (rank && strtol(rank, NULL, 10) > 0)
            sleep_for(SECOND);
        else
            shmemi_report("%s=%s, but the launcher does not offer PMIx: use oshrun, Open MPI's "
                          "mpirun, or srun --mpi=pmix",
                          variables[i].size, size);
        return false;
    }
    return true;
}

/* PMIx finds the list by the host's name, which a batch job can inherit from another host. Without
 * a list that has this PE in it, no data stays on the host. */
static void read_job_properties(void)
{
    pmix_proc_t job = me;
    pmix_value_t *value;
    job.rank = PMIX_RANK_WILDCARD;
    check(PMIx_Get(&job, PMIX_JOB_SIZE, NULL, 0, &value), "give the job's size");
    job_size = value->data.uint32;
    free(value);
    if (PMIx_Get(&job, PMIX_LOCAL_PEERS, NULL, 0, &value) != PMIX_SUCCESS)
        return;
    pes_on_host = value->data.string;
    free(value);
    if (next_on_host((int)me.rank) != (int)me.rank) {
        free(pes_on_host);
        pes_on_host = NULL;
    }
}

static bool connect_once(void)
{
    shmemi_begin_ignoring_leaks(); /* PMIx never frees some of its settings */
    shmemi_before_pmix_init();
    pmix_status_t status = PMIx_Init(&me, NULL, 0);
    shmemi_end_ignoring_leaks();
    if (status != PMIX_SUCCESS) {
        shmemi_report("cannot reach the launcher through PMIx (%s): launch with the Open MPI that "
                      "ReproSHMEM was built for, and check ulimit -n and -v",
                      PMIx_Error_string(status));
        return false;
    }
    is_connected = true;
    connected_process = getpid();
    shmemi_message_start((int)me.rank, abort_job, await_turn_to_report, claim_report);
    watch_launcher();
    read_job_properties();
    return true;
}

bool shmemi_launcher_connect(int *pe, int *npes)
{
    if (!is_connected && shmemi_launcher_is_present()) {
        if (!connect_once())
            return false;
    } else if (!is_connected) {
        shmemi_message_start(0, NULL, NULL, NULL);
        if (!check_for_foreign_launcher())
            return false;
    }
    *pe = (int)me.rank;
    *npes = (int)job_size;
    return true;
}

/* PMIx counts its users, and an MPI library may still be one of them. */
void shmemi_launcher_disconnect(void)
{
    enum { MOST_USERS = 16 };
    for (int user = 0; user < MOST_USERS && is_connected && PMIx_Initialized(); user++)
        PMIx_Finalize(NULL, 0);
    is_connected = false;
}

int shmemi_launcher_first_on_host(void)
{
    return next_on_host(0);
}

struct fence {
    pmix_status_t status;
    atomic_uint is_over; /* a futex, released by PMIx's thread and acquired by the one that waits */
};

static void on_fence_over(pmix_status_t status, void *data)
{
    struct fence *fence = data;
    fence->status = status;
    atomic_store_explicit(&fence->is_over, true, memory_order_release);
    futex_wake_all(&fence->is_over);
}

static _Noreturn void give_up_on_absent_pes(void)
{
    shmemi_fail("not all of the job's %u processes have called shmem_init after %g seconds: check "
                "that none has exited or runs another program, or if one is only slow, raise "
                "SHMEM_CONNECT_TIMEOUT on every node",
                job_size, (double)connect_timeout() / SECOND);
}

/* A long gap between two looks at the clock means that the job was suspended, and does not count.
 * A PE may be late because it waits for an MPI message from this one. */
static void await_fence(struct fence *fence, uint64_t limit)
{
    const uint64_t tick = 100 * MILLISECOND;
    const struct timespec longest = timespec_of(tick);
    uint64_t waited = 0, before = monotonic_now();
    shmemi_look_for_mpi();
    for (struct waiter waiter = {0};
         !atomic_load_explicit(&fence->is_over, memory_order_acquire);) {
        if (waited >= limit)
            give_up_on_absent_pes();
        if (program_has_mpi())
            shmemi_wait_yield(&waiter, NULL);
        else
            futex_wait(&fence->is_over, false, &longest);
        const uint64_t now = monotonic_now();
        waited += min_size(now - before, 2 * tick);
        before = now;
    }
}

static void fence(bool collects, const char *action)
{
    static bool have_all_come;
    const pmix_info_t info = {
        .key = PMIX_COLLECT_DATA,
        .value = {.type = PMIX_BOOL, .data.flag = collects},
    };
    struct fence fence = {0};
    const pmix_status_t status = PMIx_Fence_nb(NULL, 0, &info, 1, on_fence_over, &fence);
    if (status != PMIX_OPERATION_SUCCEEDED) {
        check(status, action);
        await_fence(&fence, have_all_come ? UINT64_MAX : connect_timeout());
        check(fence.status, action);
    }
    have_all_come = true;
}

/* A key is never used twice, since some launchers would return its first value. */
static void name_topic(pmix_key_t key, int topic)
{
    (void)snprintf(key, sizeof(pmix_key_t), "reproshmem.%d", topic);
}

int shmemi_launcher_new_topic(void)
{
    return ++topics;
}

/* What stays on the host adds nothing to any exchange between hosts. */
void shmemi_launcher_publish(int topic, int reader, const void *data, size_t bytes)
{
    pmix_key_t key;
    name_topic(key, topic);
    pmix_value_t value = {.type = PMIX_BYTE_OBJECT, .data.bo = {(char *)data, bytes}};
    const bool stays = reader != ANY_PE && next_on_host(reader) == reader;
    check(PMIx_Put(stays ? PMIX_LOCAL : PMIX_GLOBAL, key, &value), "take this PE's data");
    check(PMIx_Commit(), "take this PE's data");
}

void shmemi_launcher_exchange(void)
{
    fence(true, "exchange data between the PEs");
}

void *shmemi_launcher_read(int topic, int pe, size_t *bytes)
{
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
    if (bytes)
        *bytes = value->data.bo.size;
    free(value);
    return data;
}

void shmemi_launcher_barrier(void)
{
    if (is_connected)
        fence(shmemi_fence_must_collect(), "synchronise the PEs");
}
