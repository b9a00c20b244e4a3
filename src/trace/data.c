#include "trace/data.h"

#include <float.h>
#include <stdlib.h>

#include "arith/elements.h"

/* The x87 format fills 10 of a long double's 16 bytes. */
enum { IS_X87 = LDBL_MANT_DIG == 64, LONG_DOUBLE_BYTES = IS_X87 ? 10 : sizeof(long double) };

/* This many elements come from the GPU at once. */
enum { STAGED_COUNT = 128 * TRACE_DIGEST_BLOCK };

static uint64_t digest_long_doubles(uint64_t digest, const unsigned char *data, size_t count)
{
    unsigned char packed[TRACE_DIGEST_BLOCK * LONG_DOUBLE_BYTES];
    for (size_t i = 0; i < count; i++)
        memcpy(packed + i * LONG_DOUBLE_BYTES, data + i * sizeof(long double), LONG_DOUBLE_BYTES);
    return XXH3_64bits_withSeed(packed, count * LONG_DOUBLE_BYTES, digest);
}

uint64_t shmemi_trace_digest(uint64_t digest, enum elem_type type, const void *data, size_t count)
{
    size_t size = elem_size(type);
    for (size_t done = 0; done < count; done += TRACE_DIGEST_BLOCK) {
        const unsigned char *block = (const unsigned char *)data + done * size;
        size_t n = min_size(count - done, TRACE_DIGEST_BLOCK);
        if (type == TYPE_LONG_DOUBLE)
            digest = digest_long_doubles(digest, block, n);
        else
            digest = XXH3_64bits_withSeed(block, n * size, digest);
    }
    return digest;
}

static void start_result(struct trace_data *data, enum elem_type type, size_t count)
{
    const enum elem_type real = elem_real_type(type);
    data->count = count;
    data->reals = real == type ? count : 2 * count;
    data->format = real == TYPE_FLOAT    ? REAL_BINARY32
                   : real == TYPE_DOUBLE ? REAL_BINARY64
                   : IS_X87              ? REAL_X87
                                         : REAL_BINARY128;
    data->least = data->greatest = format_nan(format_of(type));
}

/* The order of the reals, with -0 below +0. */
ARITH_TEMPLATE int128 rank_of(struct format format, uint128 bits)
{
    return real_ordinal(format, bits) - real_is_negative(format, bits);
}

ARITH_TEMPLATE void summarize(struct trace_data *data, struct format format, const void *reals,
                              size_t count)
{
    const int128 beyond = (int128)(~(uint128)0 >> 1);
    const bool has_any = !real_is_nan(format, data->least);
    int128 least = has_any ? rank_of(format, data->least) : beyond;
    int128 greatest = has_any ? rank_of(format, data->greatest) : -beyond;
    uint64_t ordinals = 0;
    for (size_t i = 0; i < count; i++) {
        const uint128 bits = format_load(format, reals, i);
        if (UNLIKELY(real_is_nan(format, bits))) {
            data->nans++;
            continue;
        }
        const int128 rank = rank_of(format, bits);
        ordinals += (uint64_t)real_ordinal(format, bits);
        if (UNLIKELY(rank < least)) {
            least = rank;
            data->least = bits;
        }
        if (UNLIKELY(rank > greatest)) {
            greatest = rank;
            data->greatest = bits;
        }
    }
    data->ordinals += ordinals;
}

/* Takes the result's reals [first, first + count). Padding stays, since it is never written out. */
static void add_reals(struct trace_data *data, const void *reals, size_t first, size_t count)
{
    for (unsigned i = 0; i < min_size(data->reals, TRACE_MAX_VALUES); i++) {
        const size_t index = trace_value_index(data->reals, i);
        if (index >= first && index < first + count)
            data->values[i] = format_load(real_row_of(data->format)->format, reals, index - first);
    }
    if (data->reals <= TRACE_MAX_VALUES)
        return;
    if (data->format == REAL_BINARY32)
        summarize(data, (struct format)FLOAT_FORMAT, reals, count);
    else if (data->format == REAL_BINARY64)
        summarize(data, (struct format)DOUBLE_FORMAT, reals, count);
    else
        summarize(data, (struct format)LONG_DOUBLE_FORMAT, reals, count);
}

/* Takes elements [first, first + count), in host memory. */
typedef void piece_taker(struct trace_data *data, enum elem_type type, const void *piece,
                         size_t first, size_t count);

static void take_input(struct trace_data *data, enum elem_type type, const void *piece,
                       size_t first, size_t count)
{
    (void)first;
    data->input_digest = shmemi_trace_digest(data->input_digest, type, piece, count);
}

static void take_result(struct trace_data *data, enum elem_type type, const void *piece,
                        size_t first, size_t count)
{
    const size_t parts = data->reals / data->count;
    data->result_digest = shmemi_trace_digest(data->result_digest, type, piece, count);
    add_reals(data, piece, first * parts, count * parts);
}

static void read_in_pieces(struct trace_data *data, enum elem_type type, const char *x,
                           size_t count, piece_taker *take)
{
    if (count == 0)
        return;
    const size_t size = elem_size(type);
    char *staged = data->gpu ? malloc(min_size(count, STAGED_COUNT) * size) : NULL;
    data->lacks_memory |= data->gpu && !staged;
    for (size_t first = 0; first < count && !data->lacks_memory; first += STAGED_COUNT) {
        const size_t some = min_size(count - first, STAGED_COUNT);
        if (staged)
            data->gpu->copy(staged, x + first * size, some * size);
        take(data, type, staged ? staged : x + first * size, first, some);
    }
    free(staged);
}

void shmemi_trace_input(struct trace_data *data, enum elem_type type, const void *x, size_t count)
{
    read_in_pieces(data, type, x, count, take_input);
}

void shmemi_trace_result(struct trace_data *data, enum elem_type type, const void *x, size_t count)
{
    start_result(data, type, count);
    read_in_pieces(data, type, x, count, take_result);
}

static uint64_t digest_accums(struct accum *accums, size_t count)
{
    for (size_t i = 0; i < count; i++)
        accum_normalize(&accums[i]);
    return shmemi_trace_digest(0, TYPE_UINT8, accums, count * sizeof *accums);
}

void shmemi_trace_input_accums(struct trace_data *data, struct accum *accums, size_t count)
{
    data->input_digest = digest_accums(accums, count);
}

void shmemi_trace_result_accums(struct trace_data *data, struct accum *accums, size_t count)
{
    start_result(data, TYPE_DOUBLE, count);
    data->result_digest = digest_accums(accums, count);
    for (size_t i = 0; i < count; i++) {
        const uint64_t bits = (uint64_t)accum_round((struct format)DOUBLE_FORMAT, &accums[i]);
        add_reals(data, &bits, i, 1);
    }
}
