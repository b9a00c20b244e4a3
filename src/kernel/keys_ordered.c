/* The tree over each key's values. */
#include "arith/elements.h"
#include "kernel/keys.h"
#include "kernel/select.h"

enum {
    LONG_RUN = 256, /* from this length on, the vector kernel pays */
    ROW_LOG = 4,
    ROW = 1 << ROW_LOG,
};

/* Without a sort, each key has a row at each depth. Values fill the row at depth 0; the tree over a
 * full row goes to the row one deeper. A key's count of values, in base ROW, says how full each is.
 */
static size_t depth_for(size_t count)
{
    return (size_t)floor_log2(count) / ROW_LOG + 1;
}

size_t shmemi_key_tree_bytes(const struct key_groups *groups)
{
    if (groups->count / ROW <= groups->nkeys)
        return 0;
    return depth_for(groups->count) * groups->nkeys * ROW * elem_size(groups->type);
}

/* clang-format off */
#define DEFINE_KEY_TREES(real)                                                                     \
    /* For 0 < count < LONG_RUN. A value without a partner moves up as it is. */                   \
    static real short_tree_##real(const real *x, size_t count)                                     \
    {                                                                                              \
        real sums[LONG_RUN / 2];                                                                   \
        for (; count > 2; count = (count + 1) / 2, x = sums) {                                     \
            real last = x[count - 1];                                                              \
            for (size_t i = 0; i < count / 2; i++)                                                 \
                sums[i] = x[2 * i] + x[2 * i + 1];                                                 \
            sums[count / 2] = last; /* unused if count is even */                                  \
        }                                                                                          \
        return real##_canonical(count == 2 ? x[0] + x[1] : x[0]);                                  \
    }                                                                                              \
                                                                                                   \
    static real row_tree_##real(const real x[ROW])                                                 \
    {                                                                                              \
        return (((x[0] + x[1]) + (x[2] + x[3])) + ((x[4] + x[5]) + (x[6] + x[7]))) +               \
               (((x[8] + x[9]) + (x[10] + x[11])) + ((x[12] + x[13]) + (x[14] + x[15])));          \
    }                                                                                              \
                                                                                                   \
    static void sum_by_rows_##real(const struct key_groups *groups, real *sums, size_t *counts)    \
    {                                                                                              \
        real (*rows)[ROW] = groups->scratch->memory;                                               \
        const real *values = groups->values;                                                       \
        const int32_t *keys = groups->keys;                                                        \
        size_t nkeys = groups->nkeys, count = groups->count;                                       \
        for (size_t i = 0; i < count; i++) {                                                       \
            size_t row = (size_t)keys[i], position = counts[row]++;                                \
            rows[row][position % ROW] = values[i];                                                 \
            for (; position % ROW == ROW - 1; row += nkeys) {                                      \
                position /= ROW;                                                                   \
                rows[row + nkeys][position % ROW] = row_tree_##real(rows[row]);                    \
            }                                                                                      \
        }                                                                                          \
        /* What is left at one depth ends the row at the next. Adding -0 changes nothing. */       \
        for (size_t k = 0; k < nkeys; k++) {                                                       \
            real sum = (real)-0.0;                                                                 \
            for (size_t left = counts[k], row = k; left > 0; left /= ROW, row += nkeys) {          \
                rows[row][left % ROW] = sum;                                                       \
                sum = short_tree_##real(rows[row], left % ROW + 1);                                \
            }                                                                                      \
            sums[k] = sum;                                                                         \
        }                                                                                          \
    }
/* clang-format on */

DEFINE_KEY_TREES(float)
DEFINE_KEY_TREES(double)

static void sum_by_rows(const struct key_groups *groups, void *sums, uint8_t *present)
{
    size_t *counts = groups->scratch->starts;
    groups->scratch->holds = HOLDS_NOTHING;
    memset(counts, 0, groups->nkeys * sizeof *counts);
    if (float_else_double(groups->type))
        sum_by_rows_float(groups, sums, counts);
    else
        sum_by_rows_double(groups, sums, counts);
    for (size_t k = 0; k < groups->nkeys; k++)
        present[k] = counts[k] > 0;
}

void shmemi_key_sums_ordered(const struct key_groups *groups, void *sums, uint8_t *present)
{
    const struct key_scratch *scratch = groups->scratch;
    if (scratch->holds != HOLDS_RUNS && shmemi_key_tree_bytes(groups) > 0) {
        sum_by_rows(groups, sums, present);
        return;
    }

    shmemi_key_sort(groups);
    size_t size = elem_size(groups->type);
    bool floats = float_else_double(groups->type);
    for (size_t k = 0; k < groups->nkeys; k++) {
        size_t start = scratch->starts[k], count = scratch->starts[k + 1] - start;
        present[k] = count > 0;
        if (count >= LONG_RUN) {
            struct tree_part part;
            shmemi_variant->array_ordered(groups->type, &part, 0, scratch->runs + start * size,
                                          NULL, count);
            tree_part_value(groups->type, (char *)sums + k * size, &part);
        } else if (floats) {
            const float *runs = (const void *)scratch->runs;
            ((float *)sums)[k] = count > 0 ? short_tree_float(runs + start, count) : -0.0F;
        } else {
            const double *runs = (const void *)scratch->runs;
            ((double *)sums)[k] = count > 0 ? short_tree_double(runs + start, count) : -0.0;
        }
    }
}
