/* The per-PE record of floating-point reductions that SHMEM_REDUCE_TRACE asks for. */
#ifndef TRACE_TRACE_H
#define TRACE_TRACE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "arith/types.h"

struct trace_record {
    /* The same on all members and in every run: "world", "shared", "self", "set:START:STRIDE:SIZE",
     * or the parent's name, a dot and the number of the split (with "x" or "y" for a 2-D one). */
    const char *team;
    int team_start, team_stride, team_size; /* the members, as world PEs */
    uint64_t sequence;                      /* counts this team's traced calls from 0 */
    const char *routine;
    size_t count; /* elements of the result */
    enum reduce_mode mode;
    const void *call_site; /* the return address into the program */
    uint64_t input_digest, result_digest;
};

/* These return 0, or -1 with a sentence for the user in shmemi_trace_error(). A process may open
 * its trace again after closing it, and then continues it. shmemi_trace_write is thread-safe. */
int shmemi_trace_open(const char *directory, int pe, int npes);
int shmemi_trace_write(const struct trace_record *record);
int shmemi_trace_close(void);
const char *shmemi_trace_error(void);

enum { TRACE_DIGEST_BLOCK = 1024 };

/* Extends a digest, which starts at 0, by count host elements of an integer or floating type.
 * Padding bytes do not count. An array given in pieces has the digest of the whole if all pieces
 * but the last are multiples of TRACE_DIGEST_BLOCK elements. */
uint64_t shmemi_trace_digest(uint64_t digest, enum elem_type type, const void *data, size_t count);

#endif
