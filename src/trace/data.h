/* What a record says of a call's data: two digests, and the values of the result. Only integer
 * arithmetic is used, so the floating-point controls and flags play no part. */
#ifndef TRACE_DATA_H
#define TRACE_DATA_H

#include "arith/engine.h"
#include "base/common.h"
#include "trace/format.h"
#include "trace/reals.h"

/* It starts as zeros, but for gpu. */
struct trace_data {
    const struct engine *gpu; /* of a device that has been entered; NULL for host memory */
    bool lacks_memory;        /* for a copy from the GPU, so the rest is void */
    uint64_t input_digest, result_digest;
    size_t count, reals; /* of the result */
    enum real_format format;
    uint128 values[TRACE_MAX_VALUES];
    /* Only if there are more reals than that. */
    uint128 least, greatest;
    size_t nans;
    uint64_t ordinals;
};

enum { TRACE_DIGEST_BLOCK = 1024 };

/* Extends a digest, which starts at 0, by count host elements of an integer or floating type.
 * Padding bytes do not count. An array given in pieces has the digest of the whole if all pieces
 * but the last are multiples of TRACE_DIGEST_BLOCK elements. */
uint64_t shmemi_trace_digest(uint64_t digest, enum elem_type type, const void *data, size_t count);

/* Extends the input's digest. */
void shmemi_trace_input(struct trace_data *data, enum elem_type type, const void *x, size_t count);
/* Takes the whole result, of a floating type. */
void shmemi_trace_result(struct trace_data *data, enum elem_type type, const void *x, size_t count);

/* These normalize the accumulators, so that equal sums have equal bytes. */
void shmemi_trace_input_accums(struct trace_data *data, struct accum *accums, size_t count);
void shmemi_trace_result_accums(struct trace_data *data, struct accum *accums, size_t count);

#endif
