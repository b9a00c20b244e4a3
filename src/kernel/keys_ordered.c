/* The tree over each key's values. */
#include "arith/elements.h"
#include "kernel/keys.h"
#include "kernel/select.h"

/* Without a sort, each key has a row at each depth. Values fill the row at depth 0; the tree over a
 * full row goes to the row one deeper. A key's count of values, in base ROW, says how full each is.
 * There are as many depths as the scratch memory holds.
 */
enum { ROW = 16, LEAST_DEPTHS = 2 };

static void *first_row(const struct key_scratch *scratch)
{
    return (char *)scratch->memory + (0 - (uintptr_t)scratch->memory) % CACHE_LINE;
}

/* clang-format off */
#define DEFINE_KEY_TREES(real)                                                                     \
    /* For 0 < count <= ROW. A value without a partner moves up as it is. */                       \
    static real short_tree_##real(const real *x, size_t count)                                     \
    {                                                                                              \
        real sums[ROW / 2 + 1];                                                                    \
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
    /* Returns false if the key has too many values for the depths. */                             \
    ALWAYS_INLINE bool push_##real(real (*rows)[ROW], size_t nrows, size_t nkeys, size_t *counts,  \
                                   size_t row, real value)                                         \
    {                                                                                              \
        size_t position = counts[row]++;                                                           \
        rows[row][position % ROW] = value;                                                         \
        for (; position % ROW == ROW - 1; row += nkeys) {                                          \
            if (row + nkeys >= nrows)                                                              \
                return false;                                                                      \
            position /= ROW;                                                                       \
            rows[row + nkeys][position % ROW] = row_tree_##real(rows[row]);                        \
        }                                                                                          \
        return true;                                                                               \
    }                                                                                              \
                                                                                                   \
    static bool sum_by_rows_##real(const struct key_groups *groups, real *sums, size_t *counts)    \
    {                                                                                              \
        real (*rows)[ROW] = first_row(groups->scratch);                                            \
        const real *values = groups->values;                                                       \
        const int32_t *keys = groups->keys;                                                        \
        size_t nkeys = groups->nkeys, count = groups->count, i = 0;                                \
        size_t nrows = groups->scratch->bytes / sizeof *rows / nkeys * nkeys;                      \
        for (size_t end = key_prefetch_end(nkeys * sizeof *rows, count); i < end; i++) {           \
            size_t soon = (size_t)keys[i + KEY_AHEAD / 2];                                         \
            __builtin_prefetch(&counts[keys[i + KEY_AHEAD]], 1);                                   \
            __builtin_prefetch(&rows[soon][counts[soon] % ROW], 1);                                \
            if (!push_##real(rows, nrows, nkeys, counts, (size_t)keys[i], values[i]))              \
                return false;                                                                      \
        }                                                                                          \
        for (; i < count; i++) {                                                                   \
            if (!push_##real(rows, nrows, nkeys, counts, (size_t)keys[i], values[i]))              \
                return false;                                                                      \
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
        return true;                                                                               \
    }
/* clang-format on */

DEFINE_KEY_TREES(float)
DEFINE_KEY_TREES(double)

static bool sum_by_rows(const struct key_groups *groups, void *sums, uint8_t *present)
{
    if (groups->count / ROW / LEAST_DEPTHS < groups->nkeys)
        return false;
    size_t *counts = groups->scratch->starts;
    groups->scratch->holds = HOLDS_NOTHING;
    memset(counts, 0, groups->nkeys * sizeof *counts);
    if (!(float_else_double(groups->type) ? sum_by_rows_float(groups, sums, counts)
                                          : sum_by_rows_double(groups, sums, counts)))
        return false;
    for (size_t k = 0; k < groups->nkeys; k++)
        present[k] = counts[k] > 0;
    return true;
}

void shmemi_key_sums_ordered(const struct key_groups *groups, void *sums, uint8_t *present)
{
    if (!key_has_runs(groups) && sum_by_rows(groups, sums, present))
        return;
    for (size_t first = 0; first < groups->nkeys;) {
        struct key_runs runs = shmemi_key_next_runs(groups, first, groups->nkeys);
        shmemi_variant->run_trees(&runs, (char *)sums + first * elem_size(groups->type));
        for (size_t k = 0; k < runs.nkeys; k++)
            present[first++] = runs.starts[k + 1] > runs.starts[k];
    }
}
