/* The global routines: each member reduces its part of an array, and only partial results travel.
 * They are a value in fast mode, the subtrees that cover the part in ordered mode, and an
 * accumulator in exact mode.
 *
 * Cost: an allreduce of 8 bytes, 1 KiB or 1088 bytes for each array. Ordered mode first finds where
 * each part starts, by a scan. */
#include "coll/global.h"

#include <string.h>

#include "arith/accum.h"
#include "arith/tree.h"
#include "coll/thresholds.h"

struct batch_memory {
    union {
        struct tree_part parts[FIELDS_AT_ONCE];
        struct accum accums[FIELDS_AT_ONCE];
    };
    double values[FIELDS_AT_ONCE];
};
_Static_assert(sizeof(struct batch_memory) <= SCRATCH_BYTES, "a batch fits the scratch");

/* Arrays [first, first + count), whose results go to memory->values. */
struct array_batch {
    const struct call *call;
    const struct arrays *arrays;
    size_t first, count, size;
    struct batch_memory *memory;
};

const void *shmemi_array_at(const struct arrays *arrays, size_t index)
{
    if (arrays->nlocal == 0)
        return NULL;
    return arrays->xs ? arrays->xs[index]
                      : arrays->x + index * arrays->ld * elem_size(arrays->type);
}

static const void *x_of(const struct array_batch *batch, size_t i)
{
    return shmemi_array_at(batch->arrays, batch->first + i);
}

static const void *y_of(const struct array_batch *batch, size_t i)
{
    return batch->arrays->ys && batch->arrays->nlocal ? batch->arrays->ys[batch->first + i] : NULL;
}

static void *value_of(const struct array_batch *batch, size_t i)
{
    return (char *)batch->memory->values + i * batch->size;
}

static void combine(const struct array_batch *batch, void *partials, enum elem_type type)
{
    struct call call = host_call(batch->call->team);
    allreduce_in_place(&call, partials, batch->count, type, batch->arrays->op);
}

static void reduce_in_any_order(const struct array_batch *batch)
{
    const struct arrays *arrays = batch->arrays;
    for (size_t i = 0; i < batch->count; i++)
        batch->call->space.engine->array_fast(arrays->type, arrays->op, value_of(batch, i),
                                              x_of(batch, i), y_of(batch, i), arrays->nlocal);
    combine(batch, batch->memory->values, arrays->type);
}

static void sum_ordered(const struct array_batch *batch, uint64_t start)
{
    const struct arrays *arrays = batch->arrays;
    struct tree_part *parts = batch->memory->parts;
    for (size_t i = 0; i < batch->count; i++)
        batch->call->space.engine->array_ordered(arrays->type, &parts[i], start, x_of(batch, i),
                                                 y_of(batch, i), arrays->nlocal);
    combine(batch, parts, tree_part_type(arrays->type));
    for (size_t i = 0; i < batch->count; i++)
        tree_part_value(arrays->type, value_of(batch, i), &parts[i]);
}

static void sum_exactly(const struct array_batch *batch)
{
    const struct arrays *arrays = batch->arrays;
    struct accum *accums = memset(batch->memory->accums, 0, batch->count * sizeof *accums);
    for (size_t i = 0; i < batch->count; i++)
        batch->call->space.engine->array_exact(arrays->type, &accums[i], x_of(batch, i),
                                               y_of(batch, i), arrays->nlocal);
    combine(batch, accums, TYPE_ACCUM);
    for (size_t i = 0; i < batch->count; i++)
        accum_value(arrays->type, value_of(batch, i), &accums[i]);
}

/* Where this member's part starts in the joined array. */
static uint64_t joined_position(struct team *team, uint64_t nlocal)
{
    struct call call = host_call(team);
    struct reduction lengths = reduction_on(team, &nlocal, &nlocal, 1, TYPE_UINT64, OP_SUM);
    shmemi_scan(&call, &lengths, false);
    return nlocal;
}

void shmemi_global_reduce(const struct call *call, void *results, const struct arrays *arrays)
{
    enum reduce_mode mode = arrays->op == OP_SUM ? call->team->mode : MODE_FAST;
    uint64_t start = mode == MODE_ORDERED ? joined_position(call->team, arrays->nlocal) : 0;
    struct array_batch batch = {call,
                                arrays,
                                0,
                                0,
                                elem_size(arrays->type),
                                shmemi_scratch(SCRATCH_PARTIALS, sizeof(struct batch_memory))};
    if (arrays->count == 0)
        shmemi_barrier(call->team);
    for (; batch.first < arrays->count; batch.first += FIELDS_AT_ONCE) {
        batch.count = min_size(FIELDS_AT_ONCE, arrays->count - batch.first);
        if (mode == MODE_FAST)
            reduce_in_any_order(&batch);
        else if (mode == MODE_ORDERED)
            sum_ordered(&batch, start);
        else
            sum_exactly(&batch);
        call->space.engine->copy((char *)results + batch.first * batch.size, batch.memory->values,
                                 batch.count * batch.size);
    }
}
