/* Sums by key: a counting sort makes each key's values one array. */
#include "kernel/keys.h"

#include <stdlib.h>

#include "arith/sizes.h"
#include "kernel/kernel.h"

/* From these lengths on, a key's values are worth the vector kernels. */
enum { LONG_ORDERED = 256, LONG_EXACT = 128 };

struct key_groups {
    enum elem_type type;
    size_t nkeys;
    const char *values; /* sorted by key: the caller's own, or the copy */
    void *copy;
    size_t starts[]; /* key k has values [starts[k], starts[k + 1]) */
};

void shmemi_key_sums_fast(enum elem_type type, void *sums, size_t nkeys, const int32_t *keys,
                          const void *values, size_t count)
{
    if (nkeys == 0)
        return;
    memset(sums, 0, nkeys * elem_size(type));
    if (type == TYPE_FLOAT) {
        for (size_t i = 0; i < count; i++)
            ((float *)sums)[keys[i]] += ((const float *)values)[i];
    } else {
        for (size_t i = 0; i < count; i++)
            ((double *)sums)[keys[i]] += ((const double *)values)[i];
    }
    const void *itself = sums;
    shmemi_host_engine.fold(type, OP_SUM, sums, &itself, 1, nkeys); /* for canonical NaNs */
}

static inline void distribute(char *sorted, size_t *next, const int32_t *keys, const char *values,
                              size_t count, size_t size)
{
    for (size_t i = 0; i < count; i++)
        memcpy(sorted + next[keys[i]]++ * size, values + i * size, size);
}

struct key_groups *shmemi_key_group(enum elem_type type, size_t nkeys, const int32_t *keys,
                                    const void *values, size_t count)
{
    if (nkeys > SIZE_MAX / 2 / sizeof(size_t))
        return NULL;
    struct key_groups *groups = calloc(1, sizeof *groups + (nkeys + 2) * sizeof(size_t));
    if (!groups)
        return NULL;
    groups->type = type;
    groups->nkeys = nkeys;
    groups->values = values;

    size_t in_order = 1;
    while (in_order < count && keys[in_order - 1] <= keys[in_order])
        in_order++;
    size_t *starts = groups->starts;
    if (in_order >= count) {
        for (size_t i = 0; i < count; i++)
            starts[(size_t)keys[i] + 1] = i + 1;
        for (size_t k = 1; k <= nkeys; k++)
            starts[k] = starts[k] ? starts[k] : starts[k - 1];
        return groups;
    }

    groups->values = groups->copy = malloc(count * elem_size(type));
    if (!groups->copy) {
        free(groups);
        return NULL;
    }
    /* starts[k + 1] runs from key k's start to its end, which is where key k + 1 starts. */
    for (size_t i = 0; i < count; i++)
        starts[(size_t)keys[i] + 2]++;
    for (size_t k = 2; k <= nkeys; k++)
        starts[k] += starts[k - 1];
    if (type == TYPE_FLOAT)
        distribute(groups->copy, starts + 1, keys, values, count, sizeof(float));
    else
        distribute(groups->copy, starts + 1, keys, values, count, sizeof(double));
    return groups;
}

void shmemi_key_release(struct key_groups *groups)
{
    if (groups)
        free(groups->copy);
    free(groups);
}

/* The tree over fewer than LONG_ORDERED values. A value without a partner moves up as it is. */
#define DEFINE_SHORT_TREE(real)                                \
    static real short_tree_##real(const real *x, size_t count) \
    {                                                          \
        real sums[LONG_ORDERED / 2];                           \
        if (count == 0)                                        \
            return (real)-0.0;                                 \
        for (; count > 1; count = (count + 1) / 2, x = sums) { \
            real last = x[count - 1];                          \
            for (size_t i = 0; i < count / 2; i++)             \
                sums[i] = real##_add(x[2 * i], x[2 * i + 1]);  \
            if (count % 2)                                     \
                sums[count / 2] = last;                        \
        }                                                      \
        return real##_canonical(x[0]);                         \
    }

DEFINE_SHORT_TREE(float)
DEFINE_SHORT_TREE(double)

void shmemi_key_sums_ordered(const struct key_groups *groups, void *sums, uint8_t *present)
{
    size_t size = elem_size(groups->type);
    for (size_t k = 0; k < groups->nkeys; k++) {
        size_t count = groups->starts[k + 1] - groups->starts[k];
        const void *x = count ? groups->values + groups->starts[k] * size : NULL;
        present[k] = count > 0;
        if (count >= LONG_ORDERED) {
            struct tree_part part;
            shmemi_host_engine.array_ordered(groups->type, &part, 0, x, NULL, count);
            tree_part_value(groups->type, (char *)sums + k * size, &part);
        } else if (groups->type == TYPE_FLOAT) {
            ((float *)sums)[k] = short_tree_float(x, count);
        } else {
            ((double *)sums)[k] = short_tree_double(x, count);
        }
    }
}

static void widen_long(enum elem_type type, struct window window, int64_t *wide, const void *x,
                       size_t count)
{
    struct accum accum = {0};
    shmemi_host_engine.array_exact(type, &accum, x, NULL, count);
    wide_clear(window, wide);
    wide_set_seen(window, wide, accum.flags);
    int limbs = window_limbs(window);
    if (limbs == 0)
        return;

    /* The sum is less than 2^63 times the window's top, so two more limbs hold all the rest. */
    accum_normalize(&accum);
    const int64_t *from = accum.limbs + (window.low - ACCUM_LOW);
    memcpy(wide, from, (size_t)limbs * sizeof *wide);
    wide[limbs] = (int64_t)((uint64_t)from[limbs] | (uint64_t)from[limbs + 1] << LIMB_BITS);
}

__attribute__((always_inline)) static inline void widen_short(struct format format,
                                                              struct window window, int64_t *wide,
                                                              const void *values, size_t first,
                                                              size_t end)
{
    unsigned seen = 0;
    wide_clear(window, wide);
    for (size_t i = first; i < end; i++) {
        struct term term = format_unpack(format, format_load(format, values, i));
        wide_add_term(window, wide, term);
        seen |= term.seen;
    }
    wide_carry(window, wide);
    wide_set_seen(window, wide, seen);
}

void shmemi_key_widen(const struct key_groups *groups, struct window window, int64_t *wide,
                      size_t first, size_t count)
{
    for (size_t k = first; k < first + count; k++, wide += wide_words(window)) {
        size_t start = groups->starts[k], end = groups->starts[k + 1];
        if (end - start >= LONG_EXACT)
            widen_long(groups->type, window, wide, groups->values + start * elem_size(groups->type),
                       end - start);
        else if (groups->type == TYPE_FLOAT)
            widen_short(format_of(TYPE_FLOAT), window, wide, groups->values, start, end);
        else
            widen_short(format_of(TYPE_DOUBLE), window, wide, groups->values, start, end);
    }
}

void shmemi_key_clear_absent(enum elem_type type, void *sums, const uint8_t *present, size_t nkeys)
{
    for (size_t k = 0; k < nkeys; k++) {
        if (present[k])
            continue;
        if (type == TYPE_FLOAT)
            ((float *)sums)[k] = 0;
        else
            ((double *)sums)[k] = 0;
    }
}
