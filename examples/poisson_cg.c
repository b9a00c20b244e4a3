/* Conjugate gradients for Poisson's equation on a square, with the same bits on any number of PEs.
 *
 *     oshcc poisson_cg.c -o poisson_cg
 *     SHMEM_REDUCE_MODE=ordered oshrun -n 3 ./poisson_cg [POINTS_PER_SIDE]
 *
 * Each PE owns a band of rows. The stencil and the vector updates do the same arithmetic at a point
 * whoever owns it, so only the dot products could depend on the number of PEs. A local sum followed
 * by shmem_double_sum_reduce would. shmemx_double_global_dot takes the values themselves, and in
 * ordered and exact mode it does not.
 *
 * To get the same bits from different compilers and processors too, add -ffp-contract=off. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <shmem.h>
#include <shmemx.h>

enum { DEFAULT_SIDE = 96, MAX_SIDE = 30000 };
static const double TOLERANCE = 1e-10; /* of the residual's norm, relative to the first */

struct band {
    size_t side; /* points in a row, and rows in the whole grid */
    size_t first_row;
    size_t rows;
    double *above, *below; /* symmetric copies of the neighbours' nearest rows; 0 at the border */
};

static void *or_exit(void *memory)
{
    if (!memory) {
        fprintf(stderr, "poisson_cg: out of memory\n");
        shmem_global_exit(EXIT_FAILURE);
    }
    return memory;
}

static struct band my_band(size_t side)
{
    size_t me = (size_t)shmem_my_pe();
    size_t pes = (size_t)shmem_n_pes();
    struct band band = {.side = side, .first_row = side * me / pes};
    band.rows = side * (me + 1) / pes - band.first_row;
    band.above = or_exit(shmem_calloc(side, sizeof(double)));
    band.below = or_exit(shmem_calloc(side, sizeof(double)));
    return band;
}

/* No barrier is needed before the puts: a dot product lies between two exchanges, and no PE leaves
 * it before all have finished with the old halos. */
static void exchange_halos(const struct band *band, const double *v)
{
    int me = shmem_my_pe();
    if (me > 0)
        shmem_double_put(band->below, v, band->side, me - 1);
    if (me < shmem_n_pes() - 1)
        shmem_double_put(band->above, v + (band->rows - 1) * band->side, band->side, me + 1);
    shmem_barrier_all();
}

/* result = A v, where A is the five-point stencil. */
static void apply_stencil(const struct band *band, double *result, const double *v)
{
    exchange_halos(band, v);
    size_t side = band->side;
    for (size_t i = 0; i < band->rows; i++) {
        const double *row = v + i * side;
        const double *north = i > 0 ? row - side : band->above;
        const double *south = i + 1 < band->rows ? row + side : band->below;
        for (size_t j = 0; j < side; j++) {
            double west = j > 0 ? row[j - 1] : 0;
            double east = j + 1 < side ? row[j + 1] : 0;
            result[i * side + j] = 4 * row[j] - north[j] - south[j] - west - east;
        }
    }
}

static double dot(const double *x, const double *y, size_t points)
{
    double result;
    shmemx_double_global_dot(SHMEM_TEAM_WORLD, &result, x, y, points);
    return result;
}

/* A lopsided source term, as a function of the position in the whole grid. */
static void set_source(const struct band *band, double *b)
{
    double h = 1.0 / (double)(band->side + 1);
    for (size_t i = 0; i < band->rows; i++)
        for (size_t j = 0; j < band->side; j++) {
            double y = (double)(band->first_row + i + 1) * h;
            double x = (double)(j + 1) * h;
            b[i * band->side + j] = h * h * (1 + 8 * x * y * y) / (0.1 + x);
        }
}

/* Solves A x = b, starting from x = 0. Returns the iterations, and sets the squared residual. */
static int solve(const struct band *band, double *x, double *squared_residual)
{
    size_t points = band->rows * band->side;
    double *r = or_exit(calloc(3 * points, sizeof *r));
    double *p = r + points;
    double *q = p + points;
    set_source(band, r);
    memcpy(p, r, points * sizeof *p);

    double rr = dot(r, r, points);
    double target = TOLERANCE * TOLERANCE * rr;
    int iterations = 0;
    for (; rr > target; iterations++) {
        apply_stencil(band, q, p);
        double alpha = rr / dot(p, q, points);
        for (size_t i = 0; i < points; i++) {
            x[i] += alpha * p[i];
            r[i] -= alpha * q[i];
        }
        double previous = rr;
        rr = dot(r, r, points);
        double beta = rr / previous;
        for (size_t i = 0; i < points; i++)
            p[i] = r[i] + beta * p[i];
    }

    free(r);
    *squared_residual = rr;
    return iterations;
}

static uint64_t bits_of(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* Hashes each point with its position. An integer sum of those does not depend on the bands. */
static uint64_t digest(const struct band *band, const double *x)
{
    static uint64_t sum;
    sum = 0;
    for (size_t i = 0; i < band->rows * band->side; i++) {
        uint64_t position = band->first_row * band->side + i;
        uint64_t hash = (bits_of(x[i]) + position * 0x9e3779b97f4a7c15U) * 0xbf58476d1ce4e5b9U;
        sum += hash ^ hash >> 29;
    }
    shmem_uint64_sum_reduce(SHMEM_TEAM_WORLD, &sum, &sum, 1);
    return sum;
}

int main(int argc, char **argv)
{
    shmem_init();
    char *rest = "";
    long side = argc > 1 ? strtol(argv[1], &rest, 10) : DEFAULT_SIDE;
    if (argc > 2 || *rest || side < shmem_n_pes() || side > MAX_SIDE) {
        if (shmem_my_pe() == 0)
            fprintf(stderr, "usage: poisson_cg [POINTS_PER_SIDE], from the number of PEs to %d\n",
                    MAX_SIDE);
        shmem_finalize();
        return EXIT_FAILURE;
    }

    struct band band = my_band((size_t)side);
    double *x = or_exit(calloc(band.rows * band.side, sizeof *x));
    double squared_residual;
    int iterations = solve(&band, x, &squared_residual);
    uint64_t solution = digest(&band, x);
    if (shmem_my_pe() == 0)
        printf("iterations %d residual %016" PRIx64 " digest %016" PRIx64 "\n", iterations,
               bits_of(squared_residual), solution);

    free(x);
    shmem_free(band.below);
    shmem_free(band.above);
    shmem_finalize();
    return EXIT_SUCCESS;
}
