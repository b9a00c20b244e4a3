/* Writes the record of floating-point reductions that SHMEM_REDUCE_TRACE asks for. */
#ifndef TRACE_TRACE_H
#define TRACE_TRACE_H

#include <limits.h>
#include <sys/types.h>

#include "trace/callers.h"
#include "trace/data.h"

/* One file. It starts as zeros, and only error is for others to read. */
struct trace {
    char error[1024]; /* a sentence for the user, after a failure */
    bool is_open;
    int fd;
    pid_t owner; /* a forked child must not write the parent's end mark */
    char directory[PATH_MAX];
    char path[PATH_MAX + 32]; /* absolute, since the program may change directory */
    uint64_t records, bytes;
    int nobjects;
    struct code_object objects[TRACE_MAX_OBJECTS];
    size_t length;
    char line[TRACE_LINE_SIZE];
};

/* As PEs or ranks of the world. */
struct trace_members {
    int start, stride, size;
    bool is_irregular; /* they are no arithmetic progression, so only size counts */
};

struct trace_record {
    const char *team; /* the same on all members and in every run */
    struct trace_members members;
    uint64_t sequence; /* counts this team's traced calls from 0 */
    const char *routine;
    enum reduce_mode mode;
    const void *call_site; /* these two are for shmemi_find_callers */
    binding_t binding;
    const struct trace_data *data;
};

/* These return 0 or -1, and are thread-safe. A process may open its trace again after closing it,
 * and then continues it. Once a write has failed, all later ones do. */
int shmemi_trace_open(struct trace *trace, const char *directory, const char *stem, int pe,
                      int npes);
int shmemi_trace_write(struct trace *trace, const struct trace_record *record);
int shmemi_trace_close(struct trace *trace);

#endif
