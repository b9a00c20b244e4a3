/* The exact sum of each key's values, in travelling form. */
#include "arith/wide.h"
#include "kernel/keys.h"
#include "kernel/select.h"

enum { ADDS_PER_CARRY = 1 << 30 };

/* The sums of all keys in one pass. Until the end, a key's last word holds its SEEN_* flags. */
ALWAYS_INLINE void widen_unsorted(struct format format, const struct key_groups *groups,
                                  struct window window, int64_t *wide)
{
    size_t words = wide_words(window), count = groups->count;
    const int32_t *keys = groups->keys;
    const void *values = groups->values;
    size_t prefetch_end = key_prefetch_end(groups->nkeys * words * sizeof *wide, count);
    memset(wide, 0, groups->nkeys * words * sizeof *wide);
    for (size_t i = 0; i < count;) {
        for (size_t end = count - i < ADDS_PER_CARRY ? count : i + ADDS_PER_CARRY; i < end; i++) {
            if (i < prefetch_end) {
                const int64_t *later = wide + (size_t)keys[i + KEY_AHEAD] * words;
                __builtin_prefetch(later, 1);
                __builtin_prefetch(later + words - 1, 1);
            }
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
    for (size_t end = first + count; first < end;) {
        struct key_runs runs = shmemi_key_next_runs(groups, first, end);
        shmemi_variant->widen_runs(&runs, window, wide);
        first += runs.nkeys;
        wide += runs.nkeys * wide_words(window);
    }
}

struct window shmemi_key_window(const struct key_groups *groups)
{
    struct window window = empty_window();
    if (groups->plan && groups->scratch->holds == HOLDS_NOTHING)
        shmemi_key_plan_deal(groups, &window);
    else if (groups->count > 0)
        window = shmemi_variant->window_of(groups->type, groups->values, groups->count);
    return window;
}

void shmemi_key_widen(const struct key_groups *groups, struct window window, int64_t *wide,
                      size_t first, size_t count)
{
    struct key_scratch *scratch = groups->scratch;
    size_t bytes_per_key = wide_words(window) * sizeof *wide;
    if (count == 0)
        return;

    if (!key_has_runs(groups) && count == groups->nkeys) {
        widen_all(groups, window, wide);
    } else if (!key_has_runs(groups) && groups->nkeys <= scratch->bytes / bytes_per_key) {
        if (scratch->holds != HOLDS_WIDE_SUMS || scratch->window.low != window.low ||
            scratch->window.high != window.high)
            widen_all(groups, window, scratch->memory);
        scratch->holds = HOLDS_WIDE_SUMS;
        scratch->window = window;
        memcpy(wide, (char *)scratch->memory + first * bytes_per_key, count * bytes_per_key);
    } else {
        widen_runs(groups, window, wide, first, count);
    }
}
