/* How much of the GPU the device heap takes, and how PEs reach each other's. */
#include "scenarios.h"

static size_t free_on_gpu(void)
{
    size_t free = 0, total = 0;
    CUDA(cudaMemGetInfo(&free, &total));
    return free;
}

/* With SHMEM_DEVICE_SYMMETRIC_SIZE=4M. */
void test_heap_limit(void)
{
    void *most = shmemx_malloc_device(3 * MIB);
    EXPECT(most != NULL);
    EXPECT(shmemx_malloc_device(3 * MIB) == NULL);
    shmem_free(most);
    EXPECT(shmemx_malloc_device(3 * MIB) != NULL);
}

/* With a limit beyond any GPU. */
void outgrow_gpu(void)
{
    EXPECT(!shmemx_malloc_device((size_t)900 << 30) && !shmemx_malloc_device((size_t)3 << 40));
    EXPECT(shmemx_malloc_device(8) != NULL);
}

/* The last element of each block is written from another PE. */
void test_heap_growth(void)
{
    enum { BLOCKS = 40 };
    double *blocks[BLOCKS];
    size_t counts[BLOCKS];
    const size_t at_first = free_on_gpu();
    for (size_t i = 0, count = 1; i < BLOCKS; i++, count += count / 3 + 1) {
        counts[i] = count * 8;
        EXPECT((blocks[i] = shmemx_malloc_device(counts[i] * sizeof(double))) != NULL);
        EXPECT(free_on_gpu() > at_first - at_first / 8);
        shmem_double_p(&blocks[i][counts[i] - 1], (double)i, (me + 1) % npes);
    }
    shmem_barrier_all();
#ifdef CUDA_STANDIN
    const size_t at_most = standin_count().live_device_bytes;
#endif
    for (size_t turn = 0; turn < BLOCKS; turn++) {
        const size_t i = turn * 7 % BLOCKS;
        EXPECT(shmem_double_g(&blocks[i][counts[i] - 1], (me + 1) % npes) == (double)i);
        shmem_free(blocks[i]);
    }
#ifdef CUDA_STANDIN
    EXPECT(standin_count().live_device_bytes < at_most / 8);
#endif
}

#ifdef CUDA_STANDIN

/* The PEs on a GPU have half of it between them. */
void test_heap_share(void)
{
    int devices = 0;
    CUDA(cudaGetDeviceCount(&devices));
    const size_t share = free_on_gpu() / 2 / (size_t)(npes / devices);
    double *most = shmemx_malloc_device(share / 10 * 9);
    EXPECT(most != NULL);
    EXPECT(shmemx_malloc_device(share / 10 * 2) == NULL);
    fill(most, 1, 1);
    shmem_double_sum_reduce(team, most, most, 1);
    shmem_double_p(most + 1, 1, (me + 1) % npes);
    EXPECT(is_filled(most, npes, 1));
    EXPECT(standin_count().contexts == 1);
}

/* Unless a setting of the stand-in takes IPC from all PEs, the last one alone has none. */
void go_without_ipc(void)
{
    if (!getenv("CUDA_STANDIN_PEERS") && me == npes - 1)
        EXPECT(setenv("CUDA_STANDIN_IPC", "no-open", 0) == 0);
    memory = MIXED; /* which expects no traffic in particular */
    allocate_rooms();
    for (int pe = 0; pe < npes; pe++)
        EXPECT(shmem_ptr(rooms[0], pe) == (pe == me ? rooms[0] : NULL));
    for (int round = 0; round < 3; round++) {
        shmem_team_t copy = SHMEM_TEAM_INVALID;
        EXPECT(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, npes, NULL, 0, &copy) == 0);
        double *x = filled_on_device(me + 1, 5000);
        shmem_double_sum_reduce(copy, x, x, 5000);
        EXPECT(is_filled(x, npes * (npes + 1) / 2.0, 5000));
        CUDA(cudaFree(x));
        test_put_and_get(700001);
        shmem_team_destroy(copy);
    }
    EXPECT(standin_count().handles_opened < (size_t)npes);
}

#endif
