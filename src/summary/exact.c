#include "summary/exact.h"

#include "base/common.h"
#include "kernel/box_fields.h"
#include "kernel/fpenv.h"
#include "kernel/kernel.h"
#include "kernel/plain.h"
#include "kernel/select.h"

void shmemi_accumulate(const struct engine *engine, struct accum *accum,
                       const struct arrays *arrays, size_t index)
{
    if (arrays->box)
        shmemi_box_exact(arrays->box, arrays->first_field + index, accum);
    else
        engine->array_exact(arrays->type, accum, array_x(arrays, index), array_y(arrays, index),
                            arrays->nlocal);
}

OUT_OF_LINE static void estimate_through_accumulator(const struct engine *engine,
                                                     struct estimate *estimate,
                                                     const struct arrays *arrays, size_t index)
{
    struct accum accum = {0};
    shmemi_accumulate(engine, &accum, arrays, index);
    shmemi_estimate_accum(estimate, &accum);
}

/* What is under the mask must leave no flag behind. */
OUT_OF_LINE static void estimate_box(const struct engine *engine, struct estimate *estimates,
                                     const struct arrays *arrays)
{
    const struct fp_state caller = fp_isolate();
    bool trusts_weights = true;
    for (size_t i = 0; i < arrays->count; i++)
        if (!shmemi_variant->estimate_box(&estimates[i], arrays->box, arrays->first_field + i,
                                          &trusts_weights))
            estimate_through_accumulator(engine, &estimates[i], arrays, i);
    fp_restore(caller);
}

void shmemi_estimate_sums(const struct engine *engine, struct estimate *estimates,
                          const struct arrays *arrays)
{
    if (arrays->nlocal == 0) {
        memset(estimates, 0, arrays->count * sizeof *estimates);
    } else if (arrays->box) {
        estimate_box(engine, estimates, arrays);
    } else if (engine == &shmemi_host_engine) {
        shmemi_variant->estimate_arrays(estimates, arrays);
    } else {
        /* A GPU's exact sum runs at the speed of its memory, so it has no quicker way. */
        for (size_t i = 0; i < arrays->count; i++)
            estimate_through_accumulator(engine, &estimates[i], arrays, i);
    }
}

void shmemi_estimate_each(enum elem_type type, struct estimate *estimates, const void *values,
                          size_t count)
{
    shmemi_variant->estimate_values(type, estimates, values, count);
}

struct selection shmemi_decide_sums(enum elem_type type, void *results,
                                    const struct estimate *estimates, size_t count, int parts,
                                    uint32_t *room)
{
    trap_unless(parts <= ESTIMATE_MOST_PARTS);
    return (struct selection){room, shmemi_variant->round_estimates(type, results, room, estimates,
                                                                    count, ceil_log2(parts))};
}

void shmemi_accumulate_sums(const struct engine *engine, struct accum *accums,
                            const struct arrays *arrays, struct selection selection)
{
    memset(accums, 0, selection.count * sizeof *accums);
    for (size_t i = 0; i < selection.count; i++)
        shmemi_accumulate(engine, &accums[i], arrays, selection.indices[i]);
}

void shmemi_round_sums(enum elem_type type, void *results, const struct accum *accums,
                       struct selection selection)
{
    for (size_t i = 0; i < selection.count; i++)
        accum_value(type, (char *)results + selection.indices[i] * elem_size(type), &accums[i]);
}
