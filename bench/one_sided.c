/* Times one-sided operations and small collectives on two PEs: of one node, or with an argument, of
 * two. It keeps to OpenSHMEM 1.4, so that Open MPI's OSHMEM builds it too. Prints a name and
 * microseconds on each line. */
#include <shmem.h>
#include <stdbool.h>
#include <stdio.h>

#include "measure.h"

enum { ROUNDS = 15, MAX_WORDS = (1 << 20) / sizeof(long) };

static int pe;
static long *source, *dest, *counter, *sync_arrays;

/* Each operation runs `calls` times, and says whether it left what it should. PE 0 is the origin.
 */
typedef bool operation(size_t words, long calls);

static void fill(long *array, size_t words, long value)
{
    for (size_t i = 0; i < words; i++)
        array[i] = value;
}

static bool holds(const long *array, size_t words, long value)
{
    long difference = 0;
    for (size_t i = 0; i < words; i++)
        difference |= array[i] ^ value;
    return difference == 0;
}

static bool put(size_t words, long calls)
{
    for (long call = 1; pe == 0 && call <= calls; call++) {
        fill(source, words, call);
        shmem_putmem(dest, source, words * sizeof *dest, 1);
        shmem_quiet();
    }
    shmem_barrier_all();
    return pe == 0 || holds(dest, words, calls);
}

static bool get(size_t words, long calls)
{
    bool right = true;
    for (long call = 0; pe == 0 && call < calls; call++) {
        dest[0] = dest[words - 1] = 0;
        shmem_getmem(dest, source, words * sizeof *dest, 1);
        right &= holds(dest, words, -1);
    }
    return right;
}

static bool fetch_add(size_t words, long calls)
{
    bool right = true;
    for (long call = 0; pe == 0 && call < calls; call++)
        right &= shmem_long_atomic_fetch_add(counter, (long)words, 1) == call * (long)words;
    return right;
}

static bool small_puts(size_t words, long calls)
{
    for (long call = 1; pe == 0 && call <= calls; call++) {
        for (size_t i = 0; i < words; i++)
            shmem_long_p(&dest[i], call, 1);
        shmem_quiet();
    }
    shmem_barrier_all();
    return pe == 0 || holds(dest, words, calls);
}

static bool small_adds(size_t words, long calls)
{
    for (long call = 1; pe == 0 && call <= calls; call++) {
        for (size_t i = 0; i < words; i++)
            shmem_long_atomic_add(&dest[i], 1, 1);
        shmem_quiet();
    }
    shmem_barrier_all();
    return pe == 0 || holds(dest, words, calls);
}

static bool fenced_puts(size_t words, long calls)
{
    for (long call = 1; pe == 0 && call <= calls; call++) {
        for (size_t i = 0; i < words; i++) {
            shmem_long_p(&dest[i], -call, 1);
            shmem_fence();
            shmem_long_p(&dest[i], call, 1);
        }
        shmem_quiet();
    }
    shmem_barrier_all();
    return pe == 0 || holds(dest, words, calls);
}

/* A call is there and back. */
static bool ping_pong(size_t words, long calls)
{
    bool right = true;
    for (long turn = 1; turn <= 2 * calls; turn++) {
        if (turn % 2 == pe) {
            shmem_long_wait_until(counter, SHMEM_CMP_GE, turn);
            right &= holds(dest, words, turn);
        } else {
            fill(source, words, turn);
            shmem_putmem(dest, source, words * sizeof *dest, 1 - pe);
            shmem_fence();
            shmem_long_p(counter, turn, 1 - pe);
        }
    }
    return right;
}

static bool strided_get(size_t words, long calls)
{
    bool right = true;
    for (long call = 0; pe == 0 && call < calls; call++) {
        fill(dest, words / 2, 0);
        shmem_long_iget(dest, source, 1, 2, words / 2, 1);
        right &= holds(dest, words / 2, -1);
    }
    return right;
}

/* The last barrier must deliver a put. */
static bool barrier(size_t words, long calls)
{
    (void)words;
    for (long call = 1; call < calls; call++)
        shmem_barrier_all();
    shmem_long_p(counter, calls, 1 - pe);
    shmem_barrier_all();
    return *counter == calls;
}

/* The root alternates, so that neither PE can run ahead. */
static bool broadcast(size_t words, long calls)
{
    bool right = true;
    for (long call = 1; call <= calls; call++) {
        int root = (int)(call % 2);
        if (pe == root)
            fill(source, words, call);
        shmem_broadcast64(dest, source, words, root, 0, 0, 2,
                          sync_arrays + call % 2 * SHMEM_BCAST_SYNC_SIZE);
        right &= pe == root || holds(dest, words, call);
    }
    return right;
}

static void report(const char *name, operation *run, size_t bytes, long calls)
{
    size_t words = bytes / sizeof(long);
    double seconds[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        fill(source, words, -1);
        fill(dest, words, 0);
        *counter = 0;
        shmem_barrier_all();
        double start = seconds_now();
        if (!run(words, calls)) {
            fprintf(stderr, "one_sided: %s gave a wrong result\n", name);
            shmem_global_exit(EXIT_FAILURE);
        }
        seconds[round] = (seconds_now() - start) / (double)calls;
        shmem_barrier_all();
    }
    if (pe == 0)
        printf("%s %.4f\n", name, 1e6 * median(seconds, ROUNDS));
}

static void report_within_node(void)
{
    report("put-8", put, 8, 50000);
    report("put-64K", put, 64 << 10, 400);
    report("put-1M", put, 1 << 20, 20);
    report("get-8", get, 8, 50000);
    report("get-64K", get, 64 << 10, 400);
    report("get-1M", get, 1 << 20, 20);
    report("fetch-add", fetch_add, 8, 50000);
    report("barrier", barrier, 0, 5000);
    report("broadcast-8", broadcast, 8, 5000);
    report("broadcast-64K", broadcast, 64 << 10, 200);
    report("broadcast-1M", broadcast, 1 << 20, 20);
}

static void report_between_nodes(void)
{
    report("put-8", put, 8, 400);
    report("get-8", get, 8, 400);
    report("fetch-add", fetch_add, 8, 400);
    report("64-puts", small_puts, 64 * sizeof(long), 20);
    report("64-adds", small_adds, 64 * sizeof(long), 20);
    report("32-fenced-puts", fenced_puts, 32 * sizeof(long), 20);
    report("ping-pong", ping_pong, 8, 200);
    report("strided-get-64", strided_get, 128 * sizeof(long), 20);
    report("put-1M", put, 1 << 20, 10);
    report("get-1M", get, 1 << 20, 10);
    report("barrier", barrier, 0, 400);
}

int main(int argc, char **argv)
{
    (void)argv;
    bind_process_to_core(2);
    shmem_init();
    pe = shmem_my_pe();
    source = shmem_align(4096, MAX_WORDS * sizeof(long));
    dest = shmem_align(4096, MAX_WORDS * sizeof(long));
    counter = shmem_align(4096, sizeof(long));
    sync_arrays = shmem_align(4096, sizeof(long[2][SHMEM_BCAST_SYNC_SIZE]));
    if (shmem_n_pes() != 2 || !source || !dest || !counter || !sync_arrays) {
        fprintf(stderr, "one_sided: needs two PEs with 3 MiB of heap each\n");
        shmem_global_exit(EXIT_FAILURE);
    }
    fill(sync_arrays, (size_t)2 * SHMEM_BCAST_SYNC_SIZE, SHMEM_SYNC_VALUE);
    if (argc > 1)
        report_between_nodes();
    else
        report_within_node();
    shmem_finalize();
    return 0;
}
