/* What a PE believes a collective call to be. Members compare these, so that a mismatch ends in a
 * message instead of a hang or a wrong result. */
#ifndef EXCHANGE_SIGNATURE_H
#define EXCHANGE_SIGNATURE_H

#include "arith/types.h"
#include "base/common.h"

enum collective {
    CALL_BARRIER = 1,
    CALL_REDUCE,
    CALL_INSCAN,
    CALL_EXSCAN,
    CALL_GLOBAL,
    CALL_DOTS,
    CALL_BOX,
    CALL_BY_KEY,
    CALL_ACCUM,
    CALL_BROADCAST,
    CALL_COLLECT,
    CALL_FCOLLECT,
    CALL_ALLTOALL,
    CALL_ALLOCATE,
    CALL_ALLOCATE_DEVICE,
    CALL_REALLOCATE,
    CALL_FREE,
    CALL_SPLIT,
    CALL_SET_MODE,
    CALL_FINALIZE,
};

struct signature {
    uint64_t call;     /* from the top: count (48 bits), kind (6), type (5), op (3), mode (2) */
    uint32_t argument; /* a root, or a hash of further arguments */
};

#define LARGEST_COUNT ((UINT64_C(1) << 48) - 1)

static inline struct signature signature_of(enum collective kind, size_t count, uint32_t argument)
{
    return (struct signature){min_size(count, LARGEST_COUNT) << 16 | kind << 10, argument};
}

static inline struct signature arithmetic_signature(enum collective kind, size_t count,
                                                    enum elem_type type, enum reduce_op op,
                                                    enum reduce_mode mode)
{
    return (struct signature){count << 16 | kind << 10 | type << 5 | op << 2 | mode, 0};
}

static inline enum collective kind_of(struct signature signature)
{
    return signature.call >> 10 & 63;
}

static inline bool same_signature(struct signature a, struct signature b)
{
    return a.call == b.call && a.argument == b.argument;
}

/* Such as "an inclusive scan". */
const char *shmemi_collective_name(enum collective kind);

enum { SIGNATURE_TEXT_BYTES = 160 };
/* The same with its arguments. The text may be used to hold it. */
const char *shmemi_describe_call(char text[SIGNATURE_TEXT_BYTES], struct signature signature);

/* These end the job. */
_Noreturn void shmemi_fail_mismatch(const char *team, struct signature mine, int other_pe,
                                    struct signature other);
/* departure says what the other PE has done instead. */
_Noreturn void shmemi_fail_absence(const char *team, struct signature mine, int other_pe,
                                   const char *departure);

#endif
