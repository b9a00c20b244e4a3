/* wrapped [sum|array]: a program, in C or C++, that reduces only through wrappers of its own. In
 * step 5 an argument puts the sum 3 ulps off, or one element of the long array 1000 ulps. The
 * results do not depend on the number of PEs, which must divide TERMS. */
#include <float.h>
#include <string.h>

#include <pshmem.h>
#include <shmemx.h>

enum { STEPS = 8, PLANTED_STEP = 5, TERMS = 12, COUNT = 100, UNSAMPLED = 51 };

/* Counting comes last, so that the wrappers make no tail call. */
int reductions;

__attribute__((noinline)) static double total(const double *terms)
{
    const size_t share = TERMS / (size_t)shmem_n_pes();
    const double *own = terms + (size_t)shmem_my_pe() * share;
    double sum;
    shmemx_global_sum(SHMEM_TEAM_WORLD, &sum, own, share); /* in the sum's wrapper */
    reductions++;
    return sum;
}

__attribute__((noinline)) static void add_up(double *array)
{
    pshmem_double_sum_reduce(SHMEM_TEAM_WORLD, array, array, COUNT); /* in the array's wrapper */
    reductions++;
}

int main(int argc, char **argv)
{
    static double terms[TERMS], array[COUNT];
    shmem_init();
    for (int step = 0; step < STEPS; step++) {
        const char *plant = step == PLANTED_STEP && argc > 1 ? argv[1] : "";
        terms[0] = 1 + step / 16.0;
        terms[TERMS - 1] = 0;
        total(terms); /* the sum that agrees */
        terms[TERMS - 1] = strcmp(plant, "sum") == 0 ? 3 * DBL_EPSILON : 0;
        total(terms); /* the sum that differs */

        for (int i = 0; i < COUNT; i++)
            array[i] = shmem_my_pe() == 0 ? 1 + i / 128.0 : 0;
        if (strcmp(plant, "array") == 0 && shmem_my_pe() == 0)
            array[UNSAMPLED] += 1000 * DBL_EPSILON;
        add_up(array); /* the array that differs */
    }
    shmem_finalize();
    return 0;
}
