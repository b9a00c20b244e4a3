/* A program as they were written before OpenSHMEM 1.2, with all their habits. */
#include <mpp/shmem.h>
#include <stdio.h>

#include "support/testing.h"

#if _SHMEM_MAJOR_VERSION < 1 || SHMEM_MINOR_VERSION < 2
#error "the version macros must work in #if"
#endif

enum { COUNT = 1000, STATIC_BYTES = 200 << 20, HEAP_BYTES = 1 << 30 };

long pSync[_SHMEM_REDUCE_SYNC_SIZE + _SHMEM_BCAST_SYNC_SIZE];
double pWrk[_SHMEM_REDUCE_MIN_WRKDATA_SIZE];
char table[STATIC_BYTES];
int tickets;

/* As another library's constructor may, before ours has moved the static data. */
static void write_early(void)
{
    table[STATIC_BYTES / 4] = 'w';
}
__attribute__((section(".preinit_array"), used)) static void (*early_writer)(void) = write_early;

int main(void)
{
    table[STATIC_BYTES / 2] = 'x';
    for (size_t i = 0; i < LENGTH(pSync); i++)
        pSync[i] = _SHMEM_SYNC_VALUE;
    start_pes(0);
    start_pes(0);
    my_pe = _my_pe();
    n_pes = _num_pes();
    next_pe = (my_pe + 1) % n_pes;

    char *huge = shmalloc(HEAP_BYTES);
    shmem_char_p(&huge[HEAP_BYTES - 1], 'y', next_pe);
    shmem_char_p(&table[STATIC_BYTES - 1], 'z', next_pe);
    EXPECT(shmem_int_fadd(&tickets, 1, 0) < n_pes);
    shmem_barrier_all();
    EXPECT(huge[HEAP_BYTES - 1] == 'y' && table[STATIC_BYTES - 1] == 'z');
    EXPECT(shmem_char_g(&table[STATIC_BYTES / 2], next_pe) == 'x');
    EXPECT(shmem_char_g(&table[STATIC_BYTES / 4], next_pe) == 'w');
    shfree(huge);

    double *sums = shmemalign(4096, sizeof *sums);
    EXPECT((uintptr_t)sums % 4096 == 0);
    sums = shrealloc(sums, COUNT * sizeof *sums);
    for (long round = 0; round < 20; round++) {
        long step = my_pe == 0 ? round : -1;
        double terms[COUNT];
        shmem_broadcast64(&step, &step, 1, 0, 0, 0, n_pes, pSync);
        for (int i = 0; i < COUNT; i++)
            terms[i] = (double)(step + i);
        shmem_double_sum_to_all(sums, terms, COUNT, 0, 0, n_pes, pWrk, pSync);
        EXPECT(sums[COUNT - 1] == (double)(round + COUNT - 1) * n_pes && pWrk[0] == 0);
    }
    printf("PE %d done\n", my_pe);
    return 0;
}
