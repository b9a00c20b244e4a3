/* The inputs: a tile of values with full mantissas, spread over 2^20 in magnitude, repeated along
 * the array and scaled by a power of two that changes with each call. */
#include "reduce.h"

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { TILE = 512 };

static _Alignas(64) double double_tile[TILE];
static _Alignas(64) float float_tile[TILE];
static double expected[TILE], tolerance[TILE];
static volatile uint64_t sink;

static double input(const struct workload *work, int pe, int index)
{
    unsigned short state[3] = {(unsigned short)pe, (unsigned short)index, 1};
    for (int i = 0; i < 4; i++)
        nrand48(state);
    double fraction = erand48(state);
    fraction += 0x1p-48 * erand48(state);
    double value = ldexp(fraction - 0.5, (int)(nrand48(state) % 21));
    return work->is_float ? (float)value : value;
}

void data_init(const struct workload *work)
{
    double epsilon = work->is_float ? FLT_EPSILON : DBL_EPSILON;
    for (int i = 0; i < TILE; i++) {
        long double sum = 0;
        double max = -INFINITY, magnitude = 0;
        for (int pe = 0; pe < work->npes; pe++) {
            double value = input(work, pe, i);
            sum += value;
            max = fmax(max, value);
            magnitude += fabs(value);
        }
        expected[i] = work->is_max ? max : (double)sum;
        tolerance[i] = work->is_max ? 0 : work->npes * epsilon * magnitude;
        double_tile[i] = input(work, work->pe, i);
        float_tile[i] = (float)double_tile[i];
    }
}

static float scale_of(unsigned call)
{
    return (float)(1 << call % 16);
}

VECTORISED static void write_tiles(const struct workload *work, void *source, float scale)
{
    size_t count = work->is_float ? work->bytes / sizeof(float) : work->bytes / sizeof(double);
    for (size_t start = 0; start < count; start += TILE) {
        size_t length = count - start < TILE ? count - start : TILE;
        if (work->is_float)
            for (size_t i = 0; i < length; i++)
                ((float *)source)[start + i] = scale * float_tile[i];
        else
            for (size_t i = 0; i < length; i++)
                ((double *)source)[start + i] = scale * double_tile[i];
    }
}

void data_write(const struct workload *work, void *source, unsigned call)
{
    write_tiles(work, source, scale_of(call));
}

VECTORISED static uint64_t mix_words(const void *dest, size_t bytes)
{
    uint64_t mixed = 0;
    for (size_t i = 0; i < bytes / sizeof mixed; i++) {
        uint64_t word;
        memcpy(&word, (const char *)dest + i * sizeof word, sizeof word);
        mixed ^= word;
    }
    return mixed;
}

void data_read(const struct workload *work, const void *dest)
{
    sink = mix_words(dest, work->bytes);
}

bool data_is_right(const struct workload *work, const void *dest, unsigned call)
{
    double scale = scale_of(call);
    size_t count = work->is_float ? work->bytes / sizeof(float) : work->bytes / sizeof(double);
    for (size_t i = 0; i < count; i++) {
        double result = work->is_float ? ((const float *)dest)[i] : ((const double *)dest)[i];
        if (!(fabs(result - scale * expected[i % TILE]) <= scale * tolerance[i % TILE]))
            return false;
    }
    return true;
}
