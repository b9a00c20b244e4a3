/* Seeded inputs. They are built from bits, so every machine makes the same ones. */
#ifndef TESTS_ARITH_SAMPLES_H
#define TESTS_ARITH_SAMPLES_H

#include <stddef.h>
#include <stdint.h>

#include "arith/format.h"

enum shape {
    SHAPE_ALIKE,      /* magnitudes within 2^20 of each other */
    SHAPE_SPREAD,     /* within some other factor, up to 2^400 */
    SHAPE_DRIFTING,   /* alike, around a magnitude that jumps now and then */
    SHAPE_FULL_RANGE, /* every finite exponent */
    SHAPE_TINY,       /* subnormals and their neighbours */
    SHAPE_HUGE,       /* overflow on the way */
    SHAPE_ALL_ONES,   /* one sign and exponent, with every significand bit set */
    SHAPE_CANCELLING, /* most values meet their negation */
    SHAPE_TIES,       /* sums at, just above and just below halfway points */
    SHAPE_ZEROS,      /* -0, sometimes with a +0 */
    SHAPE_MASKED,     /* runs of zeros among ordinary values */
    SHAPE_SPECIAL,    /* a few infinities, NaNs and zeros among ordinary values */
    SHAPE_COUNT
};

void seed_random(uint64_t seed);
uint64_t random_bits(void);
size_t random_below(size_t limit);
/* Below 2^max_log, with every order of magnitude equally likely. */
size_t random_length(int max_log);
void random_bytes(void *array, size_t bytes);
void random_shuffle(void *array, size_t count, size_t size);

/* Values whose sum is interesting. Padding is filled with rubbish. */
void fill_sample(struct format format, enum shape shape, void *array, size_t count);
/* The second operands of a dot product. */
void fill_factors(struct format format, void *array, size_t count);

/* Sources for a fold, aligned to no more than they need. The values at one index are
 * one sample. */
struct sources {
    size_t nsources;
    void **arrays, **allocations;
};
struct sources sources_create(size_t nsources, size_t count, size_t size);
void sources_fill(struct sources sources, struct format format, enum shape shape, size_t count);
void sources_column(struct sources sources, size_t index, size_t size, void *column);
void sources_destroy(struct sources sources);

/* Ends the program if memory runs out. */
void *allocate(size_t bytes);

#endif
