/* Area-weighted means of several fields over the ocean points of a grid that is cut in two
 * dimensions, as in a climate model.
 *
 *     oshcc masked_mean.c -o masked_mean
 *     SHMEM_REDUCE_MODE=exact oshrun -n 6 ./masked_mean [PES_ACROSS]
 *
 * A 2-D decomposition changes the order of the points, not only where they are cut, so ordered mode
 * repeats only on the same grid of PEs. Exact mode gives the same bits on every grid. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include <shmem.h>
#include <shmemx.h>

enum { NX = 144, NY = 90, STEPS = 5 };
enum field { TEMPERATURE, SALINITY, HEAT_FLUX, FIELDS };
static const char *const field_names[FIELDS] = {"temperature", "salinity", "heat_flux"};

/* A PE's part of the grid, which is periodic in both directions. */
struct tile {
    int x0, y0, nx, ny;
    int west, east, south, north; /* the neighbouring PEs */
    int width, height;            /* of the array that holds a field: the same on every PE */
    double *fields;               /* symmetric */
    double *areas;                /* of a cell in each row */
    bool *is_ocean;               /* for the tile's own points */
};

static void *or_exit(void *memory)
{
    if (!memory) {
        fprintf(stderr, "masked_mean: out of memory\n");
        shmem_global_exit(EXIT_FAILURE);
    }
    return memory;
}

/* The tile's own points are at 0 <= i < nx and 0 <= j < ny. The halo surrounds them. */
static double *at(const struct tile *tile, int field, int i, int j)
{
    return &tile->fields[(field * tile->height + j + 1) * tile->width + i + 1];
}

static struct tile my_tile(int across)
{
    int down = shmem_n_pes() / across;
    int column = shmem_my_pe() % across;
    int row = shmem_my_pe() / across;
    struct tile tile = {
        .x0 = NX * column / across,
        .y0 = NY * row / down,
        .west = row * across + (column + across - 1) % across,
        .east = row * across + (column + 1) % across,
        .south = (row + down - 1) % down * across + column,
        .north = (row + 1) % down * across + column,
        .width = (NX + across - 1) / across + 2,
        .height = (NY + down - 1) / down + 2,
    };
    tile.nx = NX * (column + 1) / across - tile.x0;
    tile.ny = NY * (row + 1) / down - tile.y0;
    tile.fields = or_exit(shmem_calloc((size_t)FIELDS * tile.width * tile.height, sizeof(double)));
    return tile;
}

static bool is_ocean(int x, int y)
{
    return (x - 40) * (x - 40) + 2 * (y - 55) * (y - 55) > 900 && y > 6;
}

static double cell_area(int y)
{
    double latitude = (2.0 * y + 1) / NY - 1;
    return 1 - latitude * latitude;
}

static void set_fields(struct tile *tile)
{
    tile->areas = or_exit(calloc((size_t)tile->ny, sizeof(double)));
    tile->is_ocean = or_exit(calloc((size_t)tile->nx * tile->ny, sizeof(bool)));
    for (int j = 0; j < tile->ny; j++)
        for (int i = 0; i < tile->nx; i++) {
            int x = tile->x0 + i;
            int y = tile->y0 + j;
            double eddy = (x * 37 + y * y * 11) % 101 / 101.0 - 0.5;
            tile->areas[j] = cell_area(y);
            tile->is_ocean[j * tile->nx + i] = is_ocean(x, y);
            *at(tile, TEMPERATURE, i, j) = 271 + 30 * cell_area(y) + eddy;
            *at(tile, SALINITY, i, j) = 35 + eddy / 3;
            *at(tile, HEAT_FLUX, i, j) = 400 * eddy; /* nearly cancels, so its sum is delicate */
        }
}

/* Tiles differ in size, so only a neighbour's west and south edges are at an address that we know.
 * Each PE therefore makes both transfers across its east edge, and both across its north edge. */
static void fill_halos(const struct tile *tile, int field)
{
    ptrdiff_t width = tile->width;
    size_t nx = (size_t)tile->nx;
    size_t ny = (size_t)tile->ny;
    shmem_barrier_all();
    shmem_double_iput(at(tile, field, -1, 0), at(tile, field, tile->nx - 1, 0), width, width, ny,
                      tile->east);
    shmem_double_iget(at(tile, field, tile->nx, 0), at(tile, field, 0, 0), width, width, ny,
                      tile->east);
    shmem_double_put(at(tile, field, 0, -1), at(tile, field, 0, tile->ny - 1), nx, tile->north);
    shmem_double_get(at(tile, field, 0, tile->ny), at(tile, field, 0, 0), nx, tile->north);
    shmem_barrier_all();
}

static void diffuse(const struct tile *tile, int field)
{
    fill_halos(tile, field);
    double *next = or_exit(calloc((size_t)tile->nx * tile->ny, sizeof *next));
    for (int j = 0; j < tile->ny; j++)
        for (int i = 0; i < tile->nx; i++) {
            double around = *at(tile, field, i - 1, j) + *at(tile, field, i + 1, j) +
                            *at(tile, field, i, j - 1) + *at(tile, field, i, j + 1);
            next[j * tile->nx + i] = 0.6 * *at(tile, field, i, j) + 0.1 * around;
        }
    for (int j = 0; j < tile->ny; j++)
        for (int i = 0; i < tile->nx; i++)
            *at(tile, field, i, j) = next[j * tile->nx + i];
    free(next);
}

/* A box describes the ocean points where they lie, without land and halos. A stride of 0 repeats an
 * area along its row, and gives every field the same areas and the same mask. */
static void ocean_means(const struct tile *tile, double means[FIELDS])
{
    shmemx_double_box_t box = {
        .ndims = 2,
        .extents = {(size_t)tile->nx, (size_t)tile->ny},
        .values = {at(tile, 0, 0, 0), {1, tile->width}, (ptrdiff_t)tile->width * tile->height},
        .weights = {tile->areas, {0, 1}, 0},
        .mask = {tile->is_ocean, {1, tile->nx}, 0, sizeof(bool)},
    };
    shmemx_double_global_sum_box(SHMEM_TEAM_WORLD, means, &box, FIELDS);

    double ocean_area;
    box.values = box.weights;
    box.weights.first = NULL;
    shmemx_double_global_sum_box(SHMEM_TEAM_WORLD, &ocean_area, &box, 1);
    for (int field = 0; field < FIELDS; field++)
        means[field] /= ocean_area;
}

int main(int argc, char **argv)
{
    shmem_init();
    int pes = shmem_n_pes();
    char *rest = "";
    long across = argc > 1 ? strtol(argv[1], &rest, 10) : 1;
    if (argc > 2 || *rest || across < 1 || across > NX || pes % across || pes / across > NY) {
        if (shmem_my_pe() == 0)
            fprintf(stderr,
                    "usage: masked_mean [PES_ACROSS], a divisor of the number of PEs\n"
                    "that makes a grid of at most %d by %d\n",
                    NX, NY);
        shmem_finalize();
        return EXIT_FAILURE;
    }

    struct tile tile = my_tile((int)across);
    set_fields(&tile);
    for (int step = 0; step < STEPS; step++)
        for (int field = 0; field < FIELDS; field++)
            diffuse(&tile, field);

    double means[FIELDS];
    ocean_means(&tile, means);
    if (shmem_my_pe() == 0)
        for (int field = 0; field < FIELDS; field++)
            printf("%-12s %-24.17g %a\n", field_names[field], means[field], means[field]);

    free(tile.areas);
    free(tile.is_ocean);
    shmem_free(tile.fields);
    shmem_finalize();
    return EXIT_SUCCESS;
}
