/* Sums by key: each member sums its own values for every key, and the team adds those. */
#include <stdlib.h>

#include "arith/sizes.h"
#include "base/message.h"
#include "coll/exact.h"
#include "coll/global.h"
#include "memory/gpu.h"

/* The engines' sums by key have canonical NaNs already, so a team of one has nothing to do. */
static void combine(const struct call *call, void *data, size_t count, enum elem_type type,
                    enum reduce_op op)
{
    bool follows_tree = op == OP_SUM && call->team->mode == MODE_ORDERED;
    if (call->team->members.size > 1)
        shmemi_allreduce(
            call, &(struct reduction){data, data, count, elem_size(type), type, op, follows_tree});
}

static void sum_ordered(const struct call *call, void *dest, const struct keyed_values *keyed,
                        const struct key_groups *groups)
{
    uint8_t *on_host = call->device == NO_DEVICE ? shmemi_allocate(keyed->nkeys, 1) : NULL;
    uint8_t *present = on_host ? on_host : loaded_gpu()->scratch(keyed->nkeys);
    call->engine->key_sums_ordered(groups, dest, present);
    combine(call, dest, keyed->nkeys, keyed->type, OP_SUM);
    combine(call, present, keyed->nkeys, TYPE_UINT8, OP_OR);
    call->engine->key_clear_absent(keyed->type, dest, present, keyed->nkeys);
    free(on_host);
}

static void sum_exactly(const struct call *call, char *dest, const struct keyed_values *keyed,
                        const struct key_groups *groups)
{
    struct window window = shmemi_common_window(call, keyed->type, keyed->values, keyed->nlocal);
    for (size_t done = 0; done < keyed->nkeys;) {
        struct wide_piece wide = shmemi_wide_piece(call, window, keyed->nkeys - done);
        call->engine->key_widen(groups, window, wide.words, done, wide.count);
        combine(&wide.call, wide.words, wide.sum.count, TYPE_INT64, OP_SUM);
        call->engine->narrow(keyed->type, window, dest + done * elem_size(keyed->type), wide.words,
                             wide.count);
        done += wide.count;
    }
}

void shmemi_sum_by_key(const struct call *call, void *dest, const struct keyed_values *keyed)
{
    const struct engine *engine = call->engine;
    if (keyed->nkeys == 0) {
        shmemi_barrier(call->team);
        return;
    }
    if (call->team->mode == MODE_FAST) {
        engine->key_sums_fast(keyed->type, dest, keyed->nkeys, keyed->keys, keyed->values,
                              keyed->nlocal);
        combine(call, dest, keyed->nkeys, keyed->type, OP_SUM);
        return;
    }
    struct key_groups *groups =
        engine->key_group(keyed->type, keyed->nkeys, keyed->keys, keyed->values, keyed->nlocal);
    if (!groups)
        shmemi_fail("no memory to sort nlocal = %zu values among nkeys = %zu keys: free some",
                    keyed->nlocal, keyed->nkeys);
    if (call->team->mode == MODE_ORDERED)
        sum_ordered(call, dest, keyed, groups);
    else
        sum_exactly(call, dest, keyed, groups);
    engine->key_release(groups);
}
