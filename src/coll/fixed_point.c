/* Fixed-point summation, or a superaccumulator cut to a window: each value is widened to integer
 * limbs, the limbs are reduced or scanned like any integers, and the sums are rounded once.
 *
 * For an exact sum whose terms are too many to bring to one PE, where estimates do not serve.
 *
 * Cost: that of an integer vector with 8 bytes for each 32 bits that the values span, plus 24, for
 * each element. Unless the vector is very short, a small allreduce first finds that span. */
#include "coll/fixed_point.h"

#include "coll/allreduce_algorithms.h"
#include "coll/choose.h"
#include "coll/scan_algorithms.h"

struct window shmemi_common_window(struct team *team, struct window own)
{
    if (team->members.size == 1)
        return own;
    /* Two integers need no choosing. */
    int64_t bounds[] = {-own.low, own.high};
    struct call on_host = host_call(team);
    struct reduction widest = reduction_on(team, bounds, bounds, 2, TYPE_INT64, OP_MAX);
    allreduce_as_chosen(
        &on_host,
        (struct choice){.structure = spans_nodes(team) ? HIERARCHICAL : NO_ALGORITHM,
                        .on_node = BUTTERFLY,
                        .between_nodes = RECURSIVE_DOUBLING},
        &widest);
    return (struct window){(int32_t)-bounds[0], (int32_t)bounds[1]};
}

void shmemi_sum_in_fixed_point(const struct call *call, struct choice choice,
                               const struct reduction *reduction, enum summed_ranks ranks)
{
    const struct engine *engine = call->space.engine;
    const struct window window =
        suits_full_window(reduction->type, reduction->count)
            ? full_window(reduction->type)
            : shmemi_common_window(call->team, engine->window_of(reduction->type, reduction->source,
                                                                 reduction->count));
    int64_t *words = shmemi_partials_take(call->space, SCRATCH_BYTES);
    for (size_t done = 0; done < reduction->count;) {
        struct reduction piece = part_of(reduction, done, wide_piece_count(window));
        struct reduction wide = reduction_on(call->team, words, words,
                                             piece.count * wide_words(window), TYPE_INT64, OP_SUM);
        engine->widen(piece.type, window, words, piece.source, piece.count);
        if (ranks == OVER_ALL)
            allreduce_as_chosen(call, choice, &wide);
        else
            scan_as_chosen(call, choice, &wide, ranks == UP_TO_ME);
        engine->narrow(piece.type, window, piece.dest, words, piece.count);
        done += piece.count;
    }
    shmemi_partials_give(call->space, words, SCRATCH_BYTES);
}
