#include "mpi/rank_trace.h"

#include <pthread.h>

#include "base/settings.h"

atomic_bool shmemi_rank_wants_trace, shmemi_rank_has_missed_calls;

static struct trace trace;

/* It is never held during a call of MPI, which may hold locks of its own when it calls back. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct { /* all guarded by lock */
    char directory[TRACE_DIRECTORY_BYTES];
    enum { UNOPENED, OPEN, ENDED, FAILED } state;
    int rank, size; /* in MPI_COMM_WORLD */
} own;

static void set_directory(const char *directory, size_t length)
{
    memcpy(own.directory, directory, min_size(length, sizeof own.directory - 1));
    atomic_store_explicit(&shmemi_rank_wants_trace, true, memory_order_relaxed);
}

void shmemi_rank_trace_configure(void)
{
    size_t length;
    const char *directory = shmemi_setting_peek_text(VAR_REDUCE_TRACE, &length);
    pthread_mutex_lock(&lock);
    if (directory && !own.directory[0])
        set_directory(directory, length);
    pthread_mutex_unlock(&lock);
}

void shmemi_rank_trace_directory(char directory[TRACE_DIRECTORY_BYTES])
{
    pthread_mutex_lock(&lock);
    memcpy(directory, own.directory, sizeof own.directory);
    pthread_mutex_unlock(&lock);
}

static int open_file(void)
{
    return shmemi_trace_open(&trace, own.directory, TRACE_RANK_STEM, own.rank, own.size);
}

static void unlock_and_report(struct refusal *refusal)
{
    const bool has_failed = own.state == FAILED;
    pthread_mutex_unlock(&lock);
    if (has_failed)
        shmemi_refuse(refusal, FAULT_OTHER, "%s", trace.error);
}

/* No communicator is left whose handler could be told of a failure. */
static void end_trace(struct shmemi_mpi_watcher *watcher)
{
    (void)watcher;
    shmemi_routine = "MPI_Finalize";
    pthread_mutex_lock(&lock);
    if (own.state != OPEN) {
        pthread_mutex_unlock(&lock);
        return;
    }
    own.state = shmemi_trace_close(&trace) == 0 ? ENDED : FAILED;
    unlock_and_report(&(struct refusal){.rank = own.rank});
}

void shmemi_watch_comm(struct refusal *refusal, const struct shmemi_mpi_calls *calls, void *comm,
                       struct shmemi_mpi_watcher *watcher)
{
    const int error = calls->watch(comm, watcher);
    if (error)
        shmemi_refuse(refusal, FAULT_OTHER,
                      "SHMEM_REDUCE_TRACE: MPI cannot set an attribute, and gives error %d: run "
                      "without a trace",
                      error);
}

void shmemi_rank_trace_open(struct refusal *refusal, const struct shmemi_mpi_calls *calls,
                            const struct shmemi_mpi_place *place, const char *directory)
{
    static struct shmemi_mpi_watcher finalization = {end_trace};
    pthread_mutex_lock(&lock);
    const bool is_first = own.state == UNOPENED;
    if (!own.directory[0])
        set_directory(directory, strlen(directory));
    if (is_first) {
        own.rank = place->world_rank;
        own.size = place->world_size;
        own.state = open_file() == 0 ? OPEN : FAILED;
    }
    unlock_and_report(refusal);
    if (!is_first || is_refused(refusal))
        return;
    if (atomic_load_explicit(&shmemi_rank_has_missed_calls, memory_order_relaxed))
        shmemi_warn("SHMEM_REDUCE_TRACE reached this rank only now, so its trace lacks its earlier "
                    "calls: give the variable to every rank, as with mpirun -x");
    shmemi_watch_comm(refusal, calls, NULL, &finalization);
}

/* The program's own hooks may reduce after ours has run in MPI_Finalize. Any may be the last. */
static int write_after_end(const struct trace_record *record)
{
    return open_file() || shmemi_trace_write(&trace, record) || shmemi_trace_close(&trace);
}

void shmemi_rank_trace_write(struct refusal *refusal, const struct trace_record *record)
{
    pthread_mutex_lock(&lock);
    const bool has_ended = own.state == ENDED;
    pthread_mutex_unlock(&lock);
    if ((has_ended ? write_after_end(record) : shmemi_trace_write(&trace, record)) == 0)
        return;
    pthread_mutex_lock(&lock);
    own.state = FAILED;
    unlock_and_report(refusal);
}
