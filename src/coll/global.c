#include "coll/global.h"

#include <string.h>

#include "arith/sizes.h"
#include "coll/scratch.h"

/* The partial results of this many arrays travel together. */
enum { BATCH = 1024 };

struct batch_memory {
    union {
        struct tree_part parts[BATCH];
        struct accum accums[BATCH];
    };
    double values[BATCH];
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

static void combine(const struct array_batch *batch, void *partials, enum elem_type type,
                    bool follows_tree)
{
    struct call call = host_call(batch->call->team);
    shmemi_allreduce(&call, &(struct reduction){partials, partials, batch->count, elem_size(type),
                                                type, batch->arrays->op, follows_tree});
}

static void reduce_in_any_order(const struct array_batch *batch)
{
    const struct arrays *arrays = batch->arrays;
    for (size_t i = 0; i < batch->count; i++)
        batch->call->engine->array_fast(arrays->type, arrays->op, value_of(batch, i),
                                        x_of(batch, i), y_of(batch, i), arrays->nlocal);
    combine(batch, batch->memory->values, arrays->type, false);
}

static void sum_ordered(const struct array_batch *batch, uint64_t start)
{
    const struct arrays *arrays = batch->arrays;
    struct tree_part *parts = batch->memory->parts;
    for (size_t i = 0; i < batch->count; i++)
        batch->call->engine->array_ordered(arrays->type, &parts[i], start, x_of(batch, i),
                                           y_of(batch, i), arrays->nlocal);
    combine(batch, parts, arrays->type == TYPE_FLOAT ? TYPE_TREE_FLOAT : TYPE_TREE_DOUBLE, true);
    for (size_t i = 0; i < batch->count; i++)
        tree_part_value(arrays->type, value_of(batch, i), &parts[i]);
}

static void sum_exactly(const struct array_batch *batch)
{
    const struct arrays *arrays = batch->arrays;
    struct accum *accums = memset(batch->memory->accums, 0, batch->count * sizeof *accums);
    for (size_t i = 0; i < batch->count; i++)
        batch->call->engine->array_exact(arrays->type, &accums[i], x_of(batch, i), y_of(batch, i),
                                         arrays->nlocal);
    combine(batch, accums, TYPE_ACCUM, false);
    for (size_t i = 0; i < batch->count; i++) {
        if (arrays->type == TYPE_FLOAT)
            *(float *)value_of(batch, i) = accum_to_float(&accums[i]);
        else
            *(double *)value_of(batch, i) = accum_to_double(&accums[i]);
    }
}

/* Where this member's part starts in the joined array. */
static uint64_t joined_position(struct team *team, uint64_t nlocal)
{
    struct call call = host_call(team);
    char *position = (char *)&nlocal;
    shmemi_scan(
        &call,
        &(struct reduction){position, position, 1, sizeof nlocal, TYPE_UINT64, OP_SUM, false},
        false);
    return nlocal;
}

void shmemi_global_reduce(const struct call *call, void *results, const struct arrays *arrays)
{
    enum reduce_mode mode = arrays->op == OP_SUM ? call->team->mode : MODE_FAST;
    uint64_t start = mode == MODE_ORDERED ? joined_position(call->team, arrays->nlocal) : 0;
    struct array_batch batch = {
        call, arrays, 0, 0, elem_size(arrays->type), shmemi_scratch(SCRATCH_PARTIALS)};
    if (arrays->count == 0)
        shmemi_barrier(call->team);
    for (; batch.first < arrays->count; batch.first += BATCH) {
        batch.count = min_size(BATCH, arrays->count - batch.first);
        if (mode == MODE_FAST)
            reduce_in_any_order(&batch);
        else if (mode == MODE_ORDERED)
            sum_ordered(&batch, start);
        else
            sum_exactly(&batch);
        call->engine->copy((char *)results + batch.first * batch.size, batch.memory->values,
                           batch.count * batch.size);
    }
}
