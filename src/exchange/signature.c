#include "exchange/signature.h"

#include <stdio.h>

#include "arith/elements.h"
#include "base/message.h"

static const char *const op_names[OP_COUNT] = {
    [OP_AND] = "and", [OP_OR] = "or",   [OP_XOR] = "xor",   [OP_MAX] = "max",
    [OP_MIN] = "min", [OP_SUM] = "sum", [OP_PROD] = "prod",
};

static const struct {
    const char *name, *count; /* what its count is, if it has one */
    bool has_arithmetic;      /* a type, an operation and a mode */
} kinds[] = {
    [CALL_BARRIER] = {"a barrier or sync", NULL, false},
    [CALL_REDUCE] = {"a reduction", "count", true},
    [CALL_INSCAN] = {"an inclusive scan", "count", true},
    [CALL_EXSCAN] = {"an exclusive scan", "count", true},
    [CALL_GLOBAL] = {"a global reduction", "nfields", true},
    [CALL_DOTS] = {"a global dot product", "ndots", true},
    [CALL_BOX] = {"a global reduction of a box", "nfields", true},
    [CALL_BY_KEY] = {"a sum by key", "nkeys", true},
    [CALL_ACCUM] = {"a reduction of accumulators", "count", false},
    [CALL_BROADCAST] = {"a broadcast", "bytes", false},
    [CALL_COLLECT] = {"a collect", NULL, false},
    [CALL_FCOLLECT] = {"an fcollect", "bytes", false},
    [CALL_ALLTOALL] = {"an alltoall", "bytes", false},
    [CALL_ALLOCATE] = {"an allocation", "size", false},
    [CALL_ALLOCATE_DEVICE] = {"a device allocation", "size", false},
    [CALL_REALLOCATE] = {"a reallocation", "size", false},
    [CALL_FREE] = {"shmem_free", "heap offset", false},
    [CALL_SPLIT] = {"a team split", NULL, false},
    [CALL_SET_MODE] = {"a change of mode", NULL, false},
    [CALL_FINALIZE] = {"shmem_finalize", NULL, false},
};

const char *shmemi_collective_name(enum collective kind)
{
    return kinds[kind].name;
}

const char *shmemi_describe_call(char text[SIGNATURE_TEXT_BYTES], struct signature signature)
{
    enum collective kind = kind_of(signature);
    const char *name = kinds[kind].name, *unit = kinds[kind].count;
    const char *mode = reduce_mode_name(signature.call & 3);
    size_t count = signature.call >> 16;
    if (kinds[kind].has_arithmetic)
        (void)snprintf(text, SIGNATURE_TEXT_BYTES, "%s (%s %zu, type %s, operation %s, mode %s)",
                       name, unit, count, elem_name(signature.call >> 5 & 31),
                       op_names[signature.call >> 2 & 7], mode);
    else if (kind == CALL_BROADCAST)
        (void)snprintf(text, SIGNATURE_TEXT_BYTES, "%s (%s %zu, root %u)", name, unit, count,
                       signature.argument);
    else if (kind == CALL_SET_MODE)
        (void)snprintf(text, SIGNATURE_TEXT_BYTES, "%s (mode %s)", name, mode);
    else if (unit)
        (void)snprintf(text, SIGNATURE_TEXT_BYTES, "%s (%s %zu)", name, unit, count);
    else
        return name;
    return text;
}

void shmemi_fail_mismatch(const char *team, struct signature mine, int other_pe,
                          struct signature other)
{
    char my_text[SIGNATURE_TEXT_BYTES], other_text[SIGNATURE_TEXT_BYTES];
    bool looks_alike = mine.call == other.call && kind_of(mine) != CALL_BROADCAST;
    shmemi_fail("on team %s this PE is in %s, but PE %d is in %s%s: all members must make the same "
                "collective calls, with the same arguments",
                team, shmemi_describe_call(my_text, mine), other_pe,
                shmemi_describe_call(other_text, other),
                looks_alike ? " with other arguments" : "");
}

void shmemi_fail_absence(const char *team, struct signature mine, int other_pe,
                         const char *departure)
{
    char text[SIGNATURE_TEXT_BYTES];
    shmemi_fail("on team %s this PE is in %s, but PE %d has %s: all members must make the same "
                "collective calls",
                team, shmemi_describe_call(text, mine), other_pe, departure);
}
