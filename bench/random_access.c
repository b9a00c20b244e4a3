/* Times random updates of a table in the symmetric heap: PE 0's own, and that of PE 1 on the same
 * node. Run it on two PEs, once for each value of SHMEM_HUGE_PAGES; each run prints one row.
 *
 *     random_access [header] [MIB]     the table has 1,024 MiB unless MIB, a power of two, is given
 */
#include <shmem.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "measure.h"

enum { ROUNDS = 7, UPDATES = 1 << 20, MIB = 1 << 20 };

static uint64_t *table;
static size_t entries;

static uint64_t scramble(uint64_t bits)
{
    bits *= 0x9e3779b97f4a7c15U;
    return bits ^ bits >> 32;
}

/* With is_chained, each index depends on the last value, so that no two misses overlap. */
static double nanoseconds_per_update(int pe, int is_chained)
{
    static uint64_t count;
    double times[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t last = 0;
        double start = seconds_now();
        for (int update = 0; update < UPDATES; update++) {
            uint64_t *entry = &table[scramble(++count + last) & (entries - 1)];
            if (is_chained)
                last = shmem_uint64_atomic_fetch_xor(entry, count, pe) << 32;
            else
                shmem_uint64_atomic_xor(entry, count, pe);
        }
        times[round] = 1e9 * (seconds_now() - start) / UPDATES;
    }
    return median(times, ROUNDS);
}

/* Of the shared memory that this PE maps. */
static long mib_on_huge_pages(void)
{
    char line[256];
    long kib = 0;
    FILE *file = fopen("/proc/self/smaps_rollup", "r");
    while (file && fgets(line, sizeof line, file))
        if (strstr(line, "ShmemPmdMapped:") || strstr(line, "_Hugetlb:"))
            kib += strtol(strchr(line, ':') + 1, NULL, 10);
    if (file)
        fclose(file);
    return kib / 1024;
}

/* By default, huge pages come in the background. Returns the seconds until the last came, or until
 * patience ran out. */
static double await_huge_pages(void)
{
    enum { QUIET_SECONDS = 5, MOST_SECONDS = 60 };
    const double start = seconds_now();
    double last_change = start;
    for (long known = mib_on_huge_pages();
         seconds_now() - last_change < QUIET_SECONDS && last_change - start < MOST_SECONDS;) {
        sleep(1);
        long now = mib_on_huge_pages();
        last_change = now == known ? last_change : seconds_now();
        known = now;
    }
    return last_change - start;
}

static void print_row(const char *choice, double set_up, double wait)
{
    nanoseconds_per_update(1, 0); /* maps the neighbour's pages */
    const double own = nanoseconds_per_update(0, 0), neighbours = nanoseconds_per_update(1, 0);
    const double own_chained = nanoseconds_per_update(0, 1);
    const double neighbours_chained = nanoseconds_per_update(1, 1);
    printf("%16s %8.1f %10.1f %12.1f %18.1f %9.2f %7.0f %9ld\n", choice, own, neighbours,
           own_chained, neighbours_chained, set_up, wait, mib_on_huge_pages());
}

int main(int argc, char **argv)
{
    const int has_header = argc > 1 && strcmp(argv[1], "header") == 0;
    const size_t mib = argc > 1 + has_header ? strtoul(argv[1 + has_header], NULL, 10) : 1024;
    const char *choice = getenv("SHMEM_HUGE_PAGES");
    choice = choice ? choice : "auto";
    bind_process_to_core(2);
    shmem_init();

    const double start = seconds_now();
    entries = mib * MIB / sizeof *table;
    table = shmem_malloc(mib * MIB);
    if (!table || mib & (mib - 1) || shmem_n_pes() != 2) {
        fputs("random_access needs two PEs, and room for a power of two of MiB\n", stderr);
        shmem_global_exit(EXIT_FAILURE);
        return EXIT_FAILURE;
    }
    memset(table, 0, mib * MIB);
    const double set_up = seconds_now() - start;
    const double wait = strcmp(choice, "auto") == 0 ? await_huge_pages() : 0;
    shmem_barrier_all();

    if (shmem_my_pe() == 0 && has_header)
        printf("%16s %8s %10s %12s %18s %9s %7s %9s\n", "SHMEM_HUGE_PAGES", "own", "neighbour",
               "own, chained", "neighbour, chained", "set-up s", "wait s", "huge MiB");
    if (shmem_my_pe() == 0)
        print_row(choice, set_up, wait);
    shmem_finalize();
    return 0;
}
