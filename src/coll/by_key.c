/* Sums by key: each member sums its own values for every key, and the team adds those. */
#include <stdlib.h>

#include "arith/sizes.h"
#include "base/message.h"
#include "coll/exact.h"
#include "coll/global.h"

static void add_members(const struct call *call, void *sums, const struct keyed_values *keyed,
                        bool follows_tree)
{
    shmemi_allreduce(call, &(struct reduction){sums, sums, keyed->nkeys, elem_size(keyed->type),
                                               keyed->type, OP_SUM, follows_tree});
}

static void sum_ordered(const struct call *call, void *dest, const struct keyed_values *keyed,
                        const struct key_groups *groups)
{
    struct call on_host = host_call(call->team);
    char *present = shmemi_allocate(keyed->nkeys, 1);
    call->engine->key_sums_ordered(groups, dest, (uint8_t *)present);
    add_members(call, dest, keyed, true);
    shmemi_allreduce(
        &on_host, &(struct reduction){present, present, keyed->nkeys, 1, TYPE_UINT8, OP_OR, false});
    call->engine->key_clear_absent(keyed->type, dest, (uint8_t *)present, keyed->nkeys);
    free(present);
}

static void sum_exactly(const struct call *call, char *dest, const struct keyed_values *keyed,
                        const struct key_groups *groups)
{
    struct call on_host = host_call(call->team);
    struct window window = shmemi_common_window(call, keyed->type, keyed->values, keyed->nlocal);
    for (size_t done = 0; done < keyed->nkeys;) {
        struct wide_piece wide = shmemi_wide_piece(window, keyed->nkeys - done);
        call->engine->key_widen(groups, window, wide.words, done, wide.count);
        shmemi_allreduce(&on_host, &wide.sum);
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
        add_members(call, dest, keyed, false);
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
