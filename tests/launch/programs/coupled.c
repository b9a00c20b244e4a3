/* Built twice, with different static data, to run as two executables in one job.
 * Usage: coupled [trespass] */
#include <stdio.h>

#include "support/testing.h"

enum { COUNT = 30000 };

static struct {
    char padding[MODEL * 12344];
    double field[COUNT];
    int model;
} statics = {.model = MODEL};

int main(int argc, char **argv)
{
    (void)argv;
    shmem_init();
    learn_pe_numbers();
    int *model = allocate_symmetric(1, sizeof *model);
    *model = MODEL;
    shmem_barrier_all();

    int sum = 0;
    for (int pe = 0; pe < n_pes; pe++) {
        int its_model = shmem_int_g(model, pe);
        bool is_alike = its_model == MODEL;
        sum += its_model;
        EXPECT(shmem_addr_accessible(model, pe));
        EXPECT(shmem_pe_accessible(pe) == is_alike);
        EXPECT(shmem_addr_accessible(&statics.model, pe) == is_alike);
        EXPECT(is_alike || !shmem_ptr(&statics.model, pe));
        if (is_alike || argc > 1)
            EXPECT(shmem_int_g(&statics.model, pe) == its_model);
    }

    /* A lock in static data must live on a PE of this executable. */
    static long locks[8];
    for (size_t i = 0; i < LENGTH(locks); i++) {
        shmem_set_lock(&locks[i]);
        EXPECT(shmem_test_lock(&locks[i]) == 1);
        shmem_clear_lock(&locks[i]);
    }

    /* In a collective, static data are just local memory. */
    for (size_t count = COUNT; count > 0; count /= 100) {
        for (size_t i = 0; i < count; i++)
            statics.field[i] = (double)i * MODEL;
        shmem_double_sum_reduce(SHMEM_TEAM_WORLD, statics.field, statics.field, count);
        for (size_t i = 0; i < count; i++)
            EXPECT(statics.field[i] == (double)i * sum);
        statics.field[count - 1] = my_pe;
        shmem_double_broadcast(SHMEM_TEAM_WORLD, statics.field, statics.field, count, n_pes - 1);
        EXPECT(statics.field[count - 1] == n_pes - 1);
    }
    shmem_finalize();
    printf("PE %d done\n", my_pe);
    return 0;
}
