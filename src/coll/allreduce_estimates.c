/* Exact allreduce by estimates: each value becomes an estimate (arith/estimate.h), and those are
 * reduced in any order. They decide nearly every sum, and the same ones on all members. The others
 * are packed together and summed in fixed point.
 *
 * For floats and doubles whose terms are too many to bring to one PE. Only the host makes
 * estimates. A member with GPU memory declines, and the team then sums in fixed point, which keeps
 * that data on the GPU. It counts as a failure, so such a team seldom tries.
 *
 * Cost: that of a vector with 32 bytes for each element, however widely the values are spread. */
#include "coll/allreduce_algorithms.h"
#include "coll/fixed_point.h"
#include "summary/exact.h"

enum { PIECE_COUNT = SCRATCH_BYTES / sizeof(struct estimate) };

/* Beside the SEEN_* flags, whose union a merge takes. */
enum { SEEN_DECLINED = 1 << 8 };

struct undecided_memory {
    uint32_t indices[PIECE_COUNT];
    double values[PIECE_COUNT];
};

/* The piece is in host memory. Even in place, it still has the values of the undecided sums. */
static void sum_undecided(const struct call *call, struct choice choice,
                          const struct reduction *piece, struct selection undecided, char *values)
{
    const size_t size = piece->size;
    for (size_t i = 0; i < undecided.count; i++)
        memcpy(values + i * size, piece->source + undecided.indices[i] * size, size);
    struct reduction packed = *piece;
    packed.source = packed.dest = values;
    packed.count = undecided.count;
    shmemi_sum_in_fixed_point(call, choice, &packed, OVER_ALL);
    for (size_t i = 0; i < undecided.count; i++)
        memcpy(piece->dest + undecided.indices[i] * size, values + i * size, size);
}

/* Returns false, with nothing written, if a member has declined. */
static bool sum_piece(const struct call *call, struct choice choice, const struct reduction *piece,
                      struct backoff *backoff)
{
    struct team *team = call->team;
    struct estimate *estimates = shmemi_scratch(SCRATCH_PARTIALS, SCRATCH_BYTES);
    if (is_host_space(call->space)) {
        shmemi_estimate_each(piece->type, estimates, piece->source, piece->count);
    } else {
        memset(estimates, 0, piece->count * sizeof *estimates);
        estimates[0].seen = SEEN_DECLINED;
    }
    const struct call on_host = host_call(team);
    const struct reduction merging =
        reduction_on(team, estimates, estimates, piece->count, TYPE_ESTIMATE, OP_SUM);
    allreduce_as_chosen(&on_host, choice, &merging);
    if (estimates[0].seen & SEEN_DECLINED) {
        record_verdict(backoff, piece->count, piece->count);
        return false;
    }

    struct undecided_memory *memory = shmemi_scratch(SCRATCH_UNDECIDED, sizeof *memory);
    struct selection undecided = shmemi_decide_sums(
        piece->type, piece->dest, estimates, piece->count, team->members.size, memory->indices);
    record_verdict(backoff, piece->count, undecided.count);
    if (undecided.count)
        sum_undecided(call, choice, piece, undecided, (char *)memory->values);
    return true;
}

void shmemi_allreduce_by_estimates(const struct call *call, struct choice choice,
                                   const struct reduction *reduction)
{
    struct backoff *backoff = &call->team->history.elementwise[call_class(reduction->count)];
    size_t done = 0;
    while (done < reduction->count && takes_turn_to_estimate(backoff)) {
        const struct reduction piece = part_of(reduction, done, PIECE_COUNT);
        if (!sum_piece(call, choice, &piece, backoff))
            break;
        done += piece.count;
    }
    if (done < reduction->count) {
        const struct reduction rest = part_of(reduction, done, SIZE_MAX);
        shmemi_sum_in_fixed_point(call, choice, &rest, OVER_ALL);
    }
}
