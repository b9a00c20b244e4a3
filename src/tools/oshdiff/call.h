/* One traced reduction, as a record gives it. */
#ifndef TOOLS_OSHDIFF_CALL_H
#define TOOLS_OSHDIFF_CALL_H

#include "trace/format.h"
#include "trace/reals.h"

/* The team, the epoch and the sequence number name a call in any run. */
struct call_id {
    char team[TRACE_NAME_SIZE];
    uint64_t epoch; /* how often the library had been finalized before */
    uint64_t sequence;
    int start, stride, size; /* of the members; start is -1 if only their number is known */
    uint64_t line;
};

struct caller {
    int object; /* indexes the reader's objects; -1 if unknown */
    uint64_t address;
};

/* What a record holds of the result itself. */
struct values {
    enum real_format format;
    uint64_t reals;
    uint128 samples[TRACE_MAX_VALUES];
    uint128 least, greatest; /* this line and the next: only if is_sampled */
    uint64_t nans, ordinals;
};

struct call {
    struct call_id id;
    char routine[TRACE_NAME_SIZE];
    uint64_t count;
    enum reduce_mode mode;
    int ncallers;
    struct caller callers[TRACE_MAX_CALLERS]; /* the innermost first */
    uint64_t input, result;
    bool has_values; /* version 1 has none */
    struct values values;
};

static inline bool is_same_call(const struct call_id *a, const struct call_id *b)
{
    return a->sequence == b->sequence && a->epoch == b->epoch && strcmp(a->team, b->team) == 0;
}

static inline uint64_t team_hash(const struct call_id *id)
{
    return XXH3_64bits_withSeed(id->team, strlen(id->team), id->epoch);
}

static inline bool has_known_members(const struct call_id *id)
{
    return id->start >= 0;
}

static inline int call_member(const struct call_id *id, int index)
{
    return id->start + index * id->stride;
}

static inline bool may_be_member(const struct call_id *id, int pe)
{
    if (!has_known_members(id) || pe == id->start)
        return true;
    int offset = pe - id->start;
    return id->size > 1 && offset % id->stride == 0 && offset / id->stride > 0 &&
           offset / id->stride < id->size;
}

static inline bool is_scan(const struct call *call)
{
    return strstr(call->routine, "scan");
}

/* A standard routine sees one value from each PE, where ours see the terms. */
static inline bool is_standard(const char *routine)
{
    return strncmp(routine, "shmemx_", 7) != 0;
}

static inline bool is_sampled(const struct values *values)
{
    return values->reals > TRACE_MAX_VALUES;
}

static inline unsigned sample_count(const struct values *values)
{
    return is_sampled(values) ? TRACE_MAX_VALUES : values->reals;
}

#endif
