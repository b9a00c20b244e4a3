/* Exact sums a value at a time: for a few values, and for the vector code to fall back on. */
#include "arith/wide.h"
#include "kernel/plain.h"

/* Calls an inline function with a constant format, which makes it several times as fast. */
#define WITH_FORMAT(type, function, ...)                                             \
    ((type) == TYPE_LONG_DOUBLE ? function(format_of(TYPE_LONG_DOUBLE), __VA_ARGS__) \
     : float_else_double(type)  ? function(format_of(TYPE_FLOAT), __VA_ARGS__)       \
                                : function(format_of(TYPE_DOUBLE), __VA_ARGS__))
#define SPECIALIZED __attribute__((flatten))

/* Enough for the full window of binary128. */
enum { MAX_WIDE_WORDS = 1028 + WIDE_EXTRA_WORDS };

static inline struct term term_at(struct format format, const void *x, size_t index)
{
    return format_unpack(format, format_load(format, x, index));
}

static inline void exact_element(struct format format, void *dest, const void *const *sources,
                                 size_t nsources, size_t index)
{
    struct window window = empty_window();
    unsigned seen = 0;
    for (size_t s = 0; s < nsources; s++) {
        struct term term = term_at(format, sources[s], index);
        window = window_union(window, term_window(format, term));
        seen |= term.seen;
    }

    int64_t wide[MAX_WIDE_WORDS];
    wide_clear(window, wide);
    for (size_t s = 0; s < nsources; s++)
        wide_add_term(window, wide, term_at(format, sources[s], index));
    wide_set_seen(window, wide, seen);
    format_store(format, dest, index, wide_round(format, window, wide));
}

SPECIALIZED void shmemi_exact_element(enum elem_type type, void *dest, const void *const *sources,
                                      size_t nsources, size_t index)
{
    WITH_FORMAT(type, exact_element, dest, sources, nsources, index);
}

static inline void add_terms(struct format format, struct accum *accum, const char *x,
                             const char *y, size_t count)
{
    for (size_t done = 0; done < count;) {
        size_t batch = count - done < ACCUM_MAX_PENDING ? count - done : ACCUM_MAX_PENDING;
        unsigned seen = 0;
        for (size_t end = done + batch; done < end; done++) {
            uint64_t bits = (uint64_t)format_load(format, x, done);
            if (!y && __builtin_expect(accum_add_if_normal(format, accum, bits), 1)) {
                seen |= SEEN_ORDINARY;
                continue;
            }
            struct term term = format_unpack(format, bits);
            if (y)
                term = term_product(term, term_at(format, y, done));
            limbs_add_term(accum->limbs, ACCUM_LOW, term);
            seen |= term.seen;
        }
        accum_record(accum, (uint32_t)batch, seen);
    }
}

SPECIALIZED void shmemi_accum_add_plain(enum elem_type type, struct accum *accum, const void *x,
                                        const void *y, size_t count)
{
    if (float_else_double(type) && y)
        add_terms(format_of(TYPE_FLOAT), accum, x, y, count);
    else if (float_else_double(type))
        add_terms(format_of(TYPE_FLOAT), accum, x, NULL, count);
    else if (y)
        add_terms(format_of(TYPE_DOUBLE), accum, x, y, count);
    else
        add_terms(format_of(TYPE_DOUBLE), accum, x, NULL, count);
}

static inline struct window window_of(struct format format, const void *x, size_t count)
{
    struct window window = empty_window();
    for (size_t i = 0; i < count; i++)
        window = window_union(window, term_window(format, term_at(format, x, i)));
    return window;
}

SPECIALIZED struct window shmemi_window_of_plain(enum elem_type type, const void *x, size_t count)
{
    return WITH_FORMAT(type, window_of, x, count);
}

static inline void widen(struct format format, struct window window, int64_t *wide, const void *x,
                         size_t count)
{
    for (size_t i = 0; i < count; i++)
        wide_from_term(window, wide + i * wide_words(window), term_at(format, x, i));
}

SPECIALIZED void shmemi_widen_plain(enum elem_type type, struct window window, int64_t *wide,
                                    const void *x, size_t count)
{
    WITH_FORMAT(type, widen, window, wide, x, count);
}

static inline void narrow(struct format format, struct window window, void *dest,
                          const int64_t *wide, size_t count)
{
    for (size_t i = 0; i < count; i++)
        format_store(format, dest, i, wide_round(format, window, wide + i * wide_words(window)));
}

SPECIALIZED void shmemi_narrow_plain(enum elem_type type, struct window window, void *dest,
                                     const int64_t *wide, size_t count)
{
    WITH_FORMAT(type, narrow, window, dest, wide, count);
}
