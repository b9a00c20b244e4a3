/* The exact sum of each key's values, in travelling form. */
#include "arith/wide.h"
#include "kernel/keys.h"
#include "kernel/select.h"

enum {
    LONG_RUN = 128, /* from this length on, the vector kernel pays */
    ADDS_PER_CARRY = 1 << 30,
};

static void widen_long(enum elem_type type, struct window window, int64_t *wide, const void *x,
                       size_t count)
{
    struct accum accum = {0};
    shmemi_variant->array_exact(type, &accum, x, NULL, count);
    wide_clear(window, wide);
    wide_set_seen(window, wide, accum.flags);
    int limbs = window_limbs(window);
    if (limbs == 0)
        return;

    /* The sum is less than 2^63 times the window's top, so two more limbs hold all the rest. */
    accum_normalize(&accum);
    const int64_t *from = accum.limbs + (window.low - ACCUM_LOW);
    memcpy(wide, from, (size_t)limbs * sizeof *wide);
    wide[limbs] = (int64_t)((uint64_t)from[limbs] + ((uint64_t)from[limbs + 1] << LIMB_BITS));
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

/* The sums of all keys in one pass. Until the end, a key's last word holds its SEEN_* flags. */
__attribute__((always_inline)) static inline void widen_unsorted(struct format format,
                                                                 const struct key_groups *groups,
                                                                 struct window window,
                                                                 int64_t *wide)
{
    size_t words = wide_words(window), count = groups->count;
    const int32_t *keys = groups->keys;
    const void *values = groups->values;
    memset(wide, 0, groups->nkeys * words * sizeof *wide);
    for (size_t i = 0; i < count;) {
        for (size_t end = count - i < ADDS_PER_CARRY ? count : i + ADDS_PER_CARRY; i < end; i++) {
            int64_t *sum = wide + (size_t)keys[i] * words;
            struct term term = format_unpack(format, format_load(format, values, i));
            wide_add_term(window, sum, term);
            sum[words - 1] |= term.seen;
        }
        for (size_t k = 0; k < groups->nkeys; k++)
            wide_carry(window, wide + k * words);
    }
    for (size_t k = 0; k < groups->nkeys; k++, wide += words)
        wide_set_seen(window, wide, (unsigned)wide[words - 1]);
}

static void widen_all(const struct key_groups *groups, struct window window, int64_t *wide)
{
    if (float_else_double(groups->type))
        widen_unsorted(format_of(TYPE_FLOAT), groups, window, wide);
    else
        widen_unsorted(format_of(TYPE_DOUBLE), groups, window, wide);
}

static void widen_runs(const struct key_groups *groups, struct window window, int64_t *wide,
                       size_t first, size_t count)
{
    const char *runs = groups->scratch->runs;
    bool floats = float_else_double(groups->type);
    for (size_t k = first; k < first + count; k++, wide += wide_words(window)) {
        size_t start = groups->scratch->starts[k], end = groups->scratch->starts[k + 1];
        if (end - start >= LONG_RUN)
            widen_long(groups->type, window, wide, runs + start * elem_size(groups->type),
                       end - start);
        else if (floats)
            widen_short(format_of(TYPE_FLOAT), window, wide, runs, start, end);
        else
            widen_short(format_of(TYPE_DOUBLE), window, wide, runs, start, end);
    }
}

void shmemi_key_widen(const struct key_groups *groups, struct window window, int64_t *wide,
                      size_t first, size_t count)
{
    struct key_scratch *scratch = groups->scratch;
    size_t bytes_per_key = wide_words(window) * sizeof *wide;
    if (count == 0)
        return;

    if (scratch->holds != HOLDS_RUNS && count == groups->nkeys) {
        widen_all(groups, window, wide);
    } else if (scratch->holds != HOLDS_RUNS && groups->nkeys <= scratch->bytes / bytes_per_key) {
        if (scratch->holds != HOLDS_WIDE_SUMS || scratch->window.low != window.low ||
            scratch->window.high != window.high)
            widen_all(groups, window, scratch->memory);
        scratch->holds = HOLDS_WIDE_SUMS;
        scratch->window = window;
        memcpy(wide, (char *)scratch->memory + first * bytes_per_key, count * bytes_per_key);
    } else {
        shmemi_key_sort(groups);
        widen_runs(groups, window, wide, first, count);
    }
}
