#include "cuts.h"

#include <stdlib.h>

#include "support/controls.h"

void run_trials(void (*check)(struct trial *), int repeats)
{
    shmem_team_t reversed = strided_team(SHMEM_TEAM_WORLD, n_pes - 1, -1, n_pes);
    shmem_team_t teams[] = {SHMEM_TEAM_WORLD, reversed, SHMEM_TEAM_WORLD, SHMEMX_TEAM_SELF};
    FOR_EACH_MODE (mode) {
        for (size_t i = 0; i < LENGTH(teams); i++)
            shmemx_team_set_reduce_mode(teams[i], mode);
        for (int i = 0; i < 2 * repeats * (thorough ? 10 : 1); i++) {
            struct trial trial = {
                .group = group_of_team(teams[random_below(&agreed, LENGTH(teams))]),
                .format = i % 2 ? &float_format : &double_format,
                .random = {random_bits(&agreed)},
            };
            if (mode != SHMEMX_REDUCE_FAST && random_below(&own, 2))
                trial.controls = (unsigned)random_below(&own, CONTROL_COMBINATIONS);
            check(&trial);
        }
    }
    shmem_team_destroy(reversed);
}

static int compare_sizes(const void *a, const void *b)
{
    size_t x = *(const size_t *)a;
    size_t y = *(const size_t *)b;
    return (x > y) - (x < y);
}

void cut(struct trial *trial, size_t max_total)
{
    struct random *random = &trial->random;
    size_t members = (size_t)trial->group.size;
    size_t total = trial->total = random_size(random, max_total);
    size_t style = random_below(random, 4);
    for (size_t rank = 1; rank < members; rank++) {
        size_t bound = random_below(random, total + 1);
        if (style == 0)
            bound = total * rank / members;
        else if (style == 1)
            bound &= ~(size_t)0 << random_below(random, 10);
        else if (style == 2 && random_below(random, 3))
            bound = trial->bounds[rank - 1];
        trial->bounds[rank] = bound;
    }
    trial->bounds[members] = total;
    qsort(trial->bounds, members, sizeof *trial->bounds, compare_sizes);
    trial->first = trial->bounds[trial->group.rank];
    trial->count = trial->bounds[trial->group.rank + 1] - trial->first;
}

real *whole_array(struct trial *trial, enum flavour flavour)
{
    real *values = allocate(trial->total, sizeof *values);
    random_values(&trial->random, trial->format, flavour, values, trial->total);
    return values;
}

void store_part(const struct trial *trial, void *part, const real *values)
{
    for (size_t i = 0; i < trial->count; i++)
        store_input(&own, trial->format, (char *)part + i * trial->format->size,
                    values[trial->first + i]);
}

void expect_answer(const struct trial *trial, const char *what, const void *result,
                   struct answer answer)
{
    if (!is_answer(trial->format, result, answer))
        FAIL("%s of %zu %ss, %s, member %d of %d with %zu from %zu, controls %u: %a, not %a", what,
             trial->total, trial->format == &float_format ? "float" : "double",
             mode_names[trial->group.mode], trial->group.rank, trial->group.size, trial->count,
             trial->first, trial->controls, (double)read_real(trial->format, result),
             (double)answer.value);
}

void settle(const struct trial *trial, const void *results, size_t count)
{
    size_t bytes = count * trial->format->size;
    if (trial->group.mode == SHMEMX_REDUCE_FAST)
        expect_same_on_team(trial->group.team, results, bytes);
    else
        add_to_digest(results, bytes);
}
