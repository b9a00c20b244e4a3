#include "trial.h"

#include <stdio.h>
#include <stdlib.h>

#include "../arith/expected.h"

struct recipe recipe_for_round(int round)
{
    const size_t nfields = random_below(25) == 0 ? 1000 + random_below(100)
                           : random_below(3)     ? 1 + random_below(4)
                                                 : random_length(6);
    const size_t most = random_below(3) ? 600 : 9000;
    return (struct recipe){.type = round % 2 ? TYPE_FLOAT : TYPE_DOUBLE,
                           .shape = round / 2 % (SHAPE_COUNT + 1),
                           .nfields = nfields,
                           .most = 1 + most / (nfields ? nfields : 1),
                           .has_weights = random_below(2),
                           .has_mask = random_below(4) != 0};
}

struct trial trial_create(struct recipe recipe, size_t nparts)
{
    struct trial trial = {recipe.type, recipe.nfields, .nparts = nparts};
    const bool cancels = random_below(4) == 0;
    uint64_t seeds[TRIAL_MOST_PARTS + 1];
    for (size_t p = 0; p <= nparts; p++)
        seeds[p] = random_bits();
    for (size_t p = 0; p < nparts; p++) {
        struct recipe own = recipe;
        seed_random(seeds[cancels ? p / 2 : p]);
        own.has_weights &= random_below(8) != 0;
        own.has_mask &= random_below(8) != 0;
        own.is_empty = random_below(6) == 0;
        own.is_negated = cancels && p % 2;
        trial.parts[p] = sample_create(own);
    }
    seed_random(seeds[nparts]);
    return trial;
}

void trial_destroy(const struct trial *trial)
{
    for (size_t p = 0; p < trial->nparts; p++)
        sample_destroy(trial->parts[p]);
}

void trial_result(const struct trial *trial, enum reduce_op op, size_t field, void *result)
{
    const size_t size = elem_size(trial->type);
    size_t room = 0, count = 0, used = 0;
    for (size_t p = 0; p < trial->nparts; p++)
        room += trial->parts[p].count;
    char *x = allocate(room * size), *y = allocate(room * size);
    for (size_t p = 0; p < trial->nparts; p++) {
        const struct sample *part = &trial->parts[p];
        for (size_t i = field * part->count; i < (field + 1) * part->count; i++) {
            if (part->is_used[i]) {
                memcpy(x + count * size, part->values + i * size, size);
                memcpy(y + count++ * size, part->weights + i * size, size);
                used++;
            } else if (op == OP_SUM) {
                store_real(trial->type, x, count, -0.0L);
                store_real(trial->type, y, count++, 1);
            }
        }
    }
    oracle_real(trial->type, op, result, x, op == OP_MAX || op == OP_MIN ? NULL : y,
                used ? count : 0);
    free(x);
    free(y);
}

bool trial_agrees(const struct trial *trial, enum reduce_op op, const void *results)
{
    const size_t size = elem_size(trial->type);
    for (size_t field = 0; field < trial->nfields; field++) {
        double wanted;
        trial_result(trial, op, field, &wanted);
        if (memcmp(&wanted, (const char *)results + field * size, size) != 0) {
            printf("# %s field %zu of %zu, operation %d, shape %d: %La instead of %La\n",
                   elem_name(trial->type), field, trial->nfields, op, trial->parts[0].recipe.shape,
                   real_at(trial->type, results, field), real_at(trial->type, &wanted, 0));
            return false;
        }
    }
    return true;
}

bool trial_has_values(const struct trial *trial, const void *results)
{
    for (size_t field = 0; field < trial->nfields; field++) {
        double wanted;
        trial_result(trial, OP_EXACT_SUM, field, &wanted);
        if (real_at(trial->type, results, field) != real_at(trial->type, &wanted, 0))
            return false;
    }
    return true;
}
