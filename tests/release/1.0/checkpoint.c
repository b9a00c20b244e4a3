/* Accumulators in a file. Use nothing newer than release 1.0 here.
 *
 *   checkpoint save FILE     writes accumulators in every state that one can have
 *   checkpoint resume FILE   prints their values, goes on adding, and prints the outcome
 */
#include <inttypes.h>
#include <math.h>
#include <shmemx.h>
#include <stdio.h>
#include <string.h>

#include "../../common/splitmix.h"

enum { COUNT = 5000 };
enum { EMPTY, ONE_BY_ONE, FLOATS, ARRAY, DOT, MERGED, ZERO, INFINITE, NOT_A_NUMBER, STATES };

static shmemx_accum_t accums[STATES];
static double x[COUNT], y[COUNT];

static void fill(void)
{
    uint64_t state = 1;
    for (int i = 0; i < COUNT; i++) {
        x[i] = ldexp((double)(int64_t)splitmix_next(&state), i % 60 - 90);
        y[i] = ldexp((double)(int64_t)splitmix_next(&state), i % 2000 - 1130);
    }
}

static int save(FILE *file)
{
    for (int i = 0; i < COUNT; i++) {
        shmemx_double_accum_add(&accums[ONE_BY_ONE], y[i]);
        shmemx_float_accum_add(&accums[FLOATS], (float)x[i]);
    }
    shmemx_double_accum_add_array(&accums[ARRAY], x, COUNT, 1);
    shmemx_double_accum_add_dot(&accums[DOT], x, y, COUNT);
    shmemx_accum_merge(&accums[MERGED], &accums[DOT]);
    shmemx_double_accum_add(&accums[ZERO], -0.0);
    shmemx_double_accum_add(&accums[INFINITE], -INFINITY);
    shmemx_double_accum_add(&accums[NOT_A_NUMBER], NAN);
    return fwrite(accums, sizeof accums, 1, file) != 1;
}

static void print_values(const shmemx_accum_t *accum)
{
    printf("%a %a\n", shmemx_double_accum_value(accum), shmemx_float_accum_value(accum));
}

static int resume(FILE *file)
{
    if (fread(accums, sizeof accums, 1, file) != 1)
        return 1;
    const int prints = shmem_my_pe() == 0;
    for (int i = 0; i < STATES; i++) {
        if (prints)
            print_values(&accums[i]);
        shmemx_double_accum_add(&accums[i], x[shmem_my_pe()]);
        shmemx_double_accum_add_dot(&accums[i], x, x, COUNT);
    }
    /* This leaves the normal form, in which equal sums have equal bytes. */
    shmemx_accum_reduce(SHMEM_TEAM_WORLD, accums, STATES);
    for (int i = 0; i < STATES && prints; i++) {
        for (size_t word = 0; word < sizeof accums[i].words / sizeof(uint64_t); word++)
            printf("%" PRIx64 " ", accums[i].words[word]);
        print_values(&accums[i]);
    }
    return 0;
}

int main(int argc, char **argv)
{
    const int saves = argc == 3 && strcmp(argv[1], "save") == 0;
    FILE *file = argc == 3 ? fopen(argv[2], saves ? "wb" : "rb") : NULL;
    if (!file) {
        fprintf(stderr, "usage: checkpoint save|resume FILE\n");
        return 2;
    }
    shmem_init();
    fill();
    const int status = saves ? save(file) : resume(file);
    shmem_finalize();
    return fclose(file) != 0 || status;
}
