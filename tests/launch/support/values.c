#include "values.h"

#include <math.h>
#include <string.h>

enum flavour random_flavour(struct random *random, shmemx_reduce_mode_t mode)
{
    return (enum flavour)random_below(random, mode == SHMEMX_REDUCE_FAST ? WHOLE_RANGE : FLAVOURS);
}

static real random_sign(struct random *random)
{
    return random_bits(random) & 1 ? -1 : 1;
}

static int random_between(struct random *random, int low, int high)
{
    return low + (int)random_below(random, (size_t)(high - low) + 1);
}

/* At least 2^low and below 2^high in magnitude, before rounding. */
static real random_value(struct random *random, const struct real_format *format, int low, int high)
{
    real mantissa = (real)(random_bits(random) | 1ULL << 63) * 0x1p-63L;
    mantissa += (real)random_bits(random) * 0x1p-128L;
    mantissa = rounded(format, mantissa);
    if (mantissa == 2)
        mantissa = 1;
    mantissa *= random_sign(random);
    return rounded(format, ldexpl(mantissa, random_between(random, low, high - 1)));
}

static real one_value(struct random *random, const struct real_format *format, enum flavour flavour)
{
    switch (flavour) {
    case SUBNORMAL:
        return random_value(random, format, format->min_exponent,
                            format->min_exponent + format->digits + 1);
    case WHOLE_RANGE:
        return random_value(random, format, format->min_exponent, format->max_exponent);
    case NEAR_OVERFLOW:
        return random_value(random, format, format->max_exponent - 2, format->max_exponent);
    case NEAR_ONE:
        return random_value(random, format, -1, 1);
    case WHOLE_NUMBERS:
        return random_between(random, -30000, 30000);
    case ZEROS:
        return -0.0L;
    default:
        return random_value(random, format, -10, 10);
    }
}

/* The values after the first `kept` come to nothing. */
static void cancel_all_but(real *values, size_t count, size_t kept)
{
    for (size_t i = kept; i < count; i += 2) {
        if (i + 1 < count)
            values[i + 1] = -values[i];
        else
            values[i] = 0;
    }
}

static void make_tie(struct random *random, const struct real_format *format, real *values,
                     size_t count)
{
    cancel_all_but(values, count, 3);
    int half_ulp = ilogbl(values[0]) - format->digits;
    if (count > 1)
        values[1] = ldexpl(random_sign(random), half_ulp);
    if (count > 2) {
        int depth = 1 + (int)random_size(random, (size_t)(half_ulp - 1 - format->min_exponent));
        values[2] = ldexpl(random_between(random, -1, 1), half_ulp - depth);
    }
}

static void sprinkle(struct random *random, const struct real_format *format, enum flavour flavour,
                     real *values, size_t count)
{
    static const real specials[] = {NAN, INFINITY, -INFINITY, INFINITY, -INFINITY, 0.0L, -0.0L};
    for (size_t left = 1 + random_below(random, 3); left > 0; left--) {
        real *value = &values[random_below(random, count)];
        *value = flavour == SPECIAL ? specials[random_below(random, LENGTH(specials))]
                                    : one_value(random, format, WHOLE_RANGE);
    }
}

void random_values(struct random *random, const struct real_format *format, enum flavour flavour,
                   real *values, size_t count)
{
    if (count == 0)
        return;
    for (size_t i = 0; i < count; i++)
        values[i] = one_value(random, format, flavour);

    bool heads = random_bits(random) & 1;
    if (flavour == SPECIAL || flavour == OUTLIERS) {
        sprinkle(random, format, flavour, values, count);
    } else if (flavour == ZEROS && heads) {
        values[random_below(random, count)] = 0;
    } else if (flavour == TIES) {
        make_tie(random, format, values, count);
        shuffle(random, values, NULL, count);
    } else if (flavour == CANCELLING ||
               (heads && (flavour == WHOLE_RANGE || flavour == NEAR_OVERFLOW))) {
        if (flavour == CANCELLING)
            values[0] = random_value(random, format, -70, -10);
        cancel_all_but(values, count, random_below(random, 3));
        shuffle(random, values, NULL, count);
    }
}

static void swap(real *values, size_t i, size_t j)
{
    real value = values[i];
    values[i] = values[j];
    values[j] = value;
}

void shuffle(struct random *random, real *x, real *y, size_t count)
{
    for (; count > 1; count--) {
        size_t other = random_below(random, count);
        swap(x, count - 1, other);
        if (y)
            swap(y, count - 1, other);
    }
}

void store_input(struct random *random, const struct real_format *format, void *bytes, real value)
{
    unsigned char *byte = bytes;
    uint64_t noise = random_bits(random);
    write_real(format, bytes, value);
    memset(byte + format->significant_bytes, 0x5a, format->size - format->significant_bytes);
    if (!isnan(value))
        return;
    int quiet_bit = format->digits - 2;
    byte[0] = (unsigned char)(noise | 1);
    if (noise & 0x100)
        byte[format->significant_bytes - 1] |= 0x80;
    if (noise & 0x200)
        byte[quiet_bit / 8] &= (unsigned char)~(1U << quiet_bit % 8);
}
