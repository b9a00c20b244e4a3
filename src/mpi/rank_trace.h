/* This process's trace of its calls on communicators. There is no start-up, so the first traced
 * call opens it. All functions are thread-safe. */
#ifndef MPI_RANK_TRACE_H
#define MPI_RANK_TRACE_H

#include "reproshmem/mpi_calls.h"

#include "base/message.h"
#include "trace/trace.h"

/* A longer name is cut to this, which is still too long for a path. */
enum { TRACE_DIRECTORY_BYTES = PATH_MAX + 1 };

/* Both relaxed. The first says that there is a directory, which a lock guards. The second says that
 * a call went untraced, and only leads to a warning. */
extern HIDDEN atomic_bool shmemi_rank_wants_trace, shmemi_rank_has_missed_calls;

/* Reads SHMEM_REDUCE_TRACE, unless there is a directory already. */
void shmemi_rank_trace_configure(void);
/* Gives an empty text if there is none. */
void shmemi_rank_trace_directory(char directory[TRACE_DIRECTORY_BYTES]);

/* Takes this directory if there was none, and opens the trace unless that has been tried. */
void shmemi_rank_trace_open(struct refusal *refusal, const struct shmemi_mpi_calls *calls,
                            const struct shmemi_mpi_place *place, const char *directory);
void shmemi_rank_trace_write(struct refusal *refusal, const struct trace_record *record);

/* The table's watch, with a refusal if MPI fails. */
void shmemi_watch_comm(struct refusal *refusal, const struct shmemi_mpi_calls *calls, void *comm,
                       struct shmemi_mpi_watcher *watcher);

#endif
