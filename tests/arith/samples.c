#include "samples.h"

#include <stdio.h>
#include <stdlib.h>

#include "../common/splitmix.h"

static _Thread_local uint64_t state;

void seed_random(uint64_t seed)
{
    state = seed;
}

uint64_t random_bits(void)
{
    return splitmix_next(&state);
}

size_t random_below(size_t limit)
{
    return (size_t)((uint128)random_bits() * limit >> 64);
}

size_t random_length(int max_log)
{
    return random_below((size_t)2 << random_below((size_t)max_log));
}

void random_bytes(void *array, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        ((unsigned char *)array)[i] = (unsigned char)random_bits();
}

void random_shuffle(void *array, size_t count, size_t size)
{
    char *bytes = array, held[16];
    for (size_t i = count; i > 1; i--) {
        char *last = bytes + (i - 1) * size, *other = bytes + random_below(i) * size;
        memcpy(held, last, size);
        memmove(last, other, size);
        memcpy(other, held, size);
    }
}

void *allocate(size_t bytes)
{
    void *memory = calloc(bytes > 0 ? bytes : 1, 1);
    if (!memory) {
        printf("Bail out! no memory for %zu bytes\n", bytes);
        exit(1);
    }
    return memory;
}

static bool one_in(size_t chances)
{
    return random_below(chances) == 0;
}

static int random_int(int limit)
{
    return (int)random_below((size_t)limit);
}

static uint128 random_fraction(void)
{
    uint128 high = random_bits();
    return high << 64 | random_bits();
}

static uint128 encode(struct format format, bool negative, int field, uint128 fraction)
{
    uint128 leading = (uint128)1 << (format.digits - 1);
    uint128 bits = fraction & (leading - 1);
    if (field > 0 && format.stored_digits == format.digits)
        bits |= leading;
    bits |= (uint128)field << format.stored_digits;
    return bits | (uint128)negative << (format.stored_digits + format.exponent_bits);
}

static int finite_field(struct format format, int field)
{
    int greatest = (1 << format.exponent_bits) - 2;
    return field < 0 ? 0 : field > greatest ? greatest : field;
}

/* A finite value with an exponent field in (top - spread, top]. */
static uint128 ordinary(struct format format, int top, int spread)
{
    bool negative = one_in(2);
    int field = finite_field(format, top - random_int(spread));
    return encode(format, negative, field, random_fraction());
}

static uint128 special(struct format format)
{
    int field = (1 << format.exponent_bits) - 1;
    bool negative = one_in(2);
    if (one_in(4))
        return encode(format, negative, field, random_fraction() | 1);
    return encode(format, negative, one_in(3) ? 0 : field, 0);
}

/* A value, half its last place, and perhaps something far smaller; the rest cancel in pairs. */
static uint128 tie_term(struct format format, int top, size_t i, size_t count, uint128 previous)
{
    bool negative = one_in(2);
    if (i == 0)
        return ordinary(format, top, 1);
    if (i == 1)
        return encode(format, negative, finite_field(format, top - format.digits), 0);
    if (i == 2 && !one_in(3))
        return ordinary(format, top - 2 * format.digits + 20, 200);
    if (i == 2 || (i % 2 == 1 && i + 1 == count))
        return 0;
    return i % 2 == 1 ? ordinary(format, top + 5, 30) : previous ^ encode(format, true, 0, 0);
}

void fill_sample(struct format format, enum shape shape, void *array, size_t count)
{
    int fields = (1 << format.exponent_bits) - 1;
    int top = one_in(4) ? random_int(fields) : fields / 2 + random_int(40) - 10;
    int spread = 1 + (int)random_length(9) % 400;
    bool negative = one_in(2);
    int used_bits = 1 + format.exponent_bits + format.stored_digits;
    uint128 bits = 0;

    for (size_t i = 0; i < count; i++) {
        uint128 previous = bits;
        switch (shape) {
        case SHAPE_SPREAD:
            bits = ordinary(format, top, spread);
            break;
        case SHAPE_DRIFTING:
            top += one_in(700) ? random_int(81) - 40 : 0;
            bits = ordinary(format, top, 8);
            break;
        case SHAPE_FULL_RANGE:
            bits = ordinary(format, fields - 1, fields);
            break;
        case SHAPE_TINY:
            bits = one_in(2) ? ordinary(format, spread % 70, 80)
                             : encode(format, negative, 0, random_below(4));
            break;
        case SHAPE_HUGE:
            bits = ordinary(format, fields - spread % 16, 3);
            break;
        case SHAPE_ALL_ONES:
            bits = encode(format, negative, finite_field(format, top), ~(uint128)0);
            break;
        case SHAPE_CANCELLING:
            bits = i % 2 == 1 && !one_in(count) ? previous ^ encode(format, true, 0, 0)
                                                : ordinary(format, top, spread);
            break;
        case SHAPE_TIES:
            bits = tie_term(format, top, i, count, previous);
            break;
        case SHAPE_ZEROS:
            bits = encode(format, !one_in(2 * count), 0, 0);
            break;
        case SHAPE_MASKED:
            negative ^= one_in(count / 3 + 1);
            bits = negative ? encode(format, spread % 2, 0, 0) : ordinary(format, top, 20);
            break;
        case SHAPE_SPECIAL:
            bits = one_in(count / 2 + 2) ? special(format) : ordinary(format, top, 20);
            break;
        default:
            bits = ordinary(format, top, 20);
        }
        uint128 stored = used_bits == 80 ? bits | random_fraction() << 80 : bits;
        memcpy((char *)array + i * (size_t)format.bytes, &stored, (size_t)format.bytes);
    }
    if (shape == SHAPE_CANCELLING || shape == SHAPE_TIES)
        random_shuffle(array, count, (size_t)format.bytes);
}

void fill_factors(struct format format, void *array, size_t count)
{
    if (!one_in(3)) {
        enum shape shape = one_in(2) ? SHAPE_ALIKE : (enum shape)random_below(SHAPE_COUNT);
        fill_sample(format, shape, array, count);
        return;
    }
    /* One factor for all keeps the ties and the cancellation of the other operand. */
    int fields = (1 << format.exponent_bits) - 1;
    int field = one_in(2) ? random_int(fields) : fields / 2;
    uint128 factor = encode(format, false, field, one_in(2) ? random_fraction() : 0);
    for (size_t i = 0; i < count; i++)
        memcpy((char *)array + i * (size_t)format.bytes, &factor, (size_t)format.bytes);
}

struct sources sources_create(size_t nsources, size_t count, size_t size)
{
    struct sources sources = {nsources, allocate(nsources * sizeof(void *)),
                              allocate(nsources * sizeof(void *))};
    for (size_t s = 0; s < nsources; s++) {
        /* Each array ends where its allocation does, so that a sanitizer sees any overrun. */
        size_t offset = random_below(8) * size;
        sources.allocations[s] = allocate(offset + count * size);
        sources.arrays[s] = (char *)sources.allocations[s] + offset;
    }
    return sources;
}

void sources_fill(struct sources sources, struct format format, enum shape shape, size_t count)
{
    size_t size = (size_t)format.bytes;
    char *column = allocate(sources.nsources * size);
    for (size_t i = 0; i < count; i++) {
        /* An odd one out makes lanes of one vector take different paths. */
        enum shape own = one_in(50) ? (enum shape)random_below(SHAPE_COUNT) : shape;
        fill_sample(format, own, column, sources.nsources);
        for (size_t s = 0; s < sources.nsources; s++)
            memcpy((char *)sources.arrays[s] + i * size, column + s * size, size);
    }
    free(column);
}

void sources_column(struct sources sources, size_t index, size_t size, void *column)
{
    for (size_t s = 0; s < sources.nsources; s++)
        memcpy((char *)column + s * size, (char *)sources.arrays[s] + index * size, size);
}

void sources_destroy(struct sources sources)
{
    for (size_t s = 0; s < sources.nsources; s++)
        free(sources.allocations[s]);
    free(sources.allocations);
    free(sources.arrays);
}
