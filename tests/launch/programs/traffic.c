/* Makes single collective calls, and counts the messages that each PE gives to UCX in them.
 * Usage: traffic CALL:MODE:BYTES...
 * On PE 0's standard error, SHMEM_DEBUG's lines for a call are followed by "sent" and the counts.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/sends.h"
#include "support/testing.h"

enum { MOST_PES = 32, MOST_BYTES = 2 << 20 };

static void make_call(const char *call, shmem_team_t team, size_t bytes)
{
    static double source[MOST_BYTES / sizeof(double)], dest[MOST_BYTES / sizeof(double)];
    const size_t count = bytes / sizeof(double);
    if (strcmp(call, "sum") == 0)
        shmem_double_sum_reduce(team, dest, source, count);
    else if (strcmp(call, "scan") == 0)
        shmem_double_sum_inscan(team, dest, source, count);
    else if (strcmp(call, "global") == 0)
        shmemx_double_global_sum(team, dest, source, count);
    else if (strcmp(call, "barrier") == 0)
        shmem_team_sync(team);
    else if (strcmp(call, "broadcast") == 0)
        shmem_broadcastmem(team, dest, source, bytes, 1);
    else if (strcmp(call, "fcollect") == 0)
        shmem_fcollectmem(team, dest, source, bytes);
    else if (strcmp(call, "alltoall") == 0)
        shmem_alltoallmem(team, dest, source, bytes);
    else
        FAIL("%s is no call", call);
}

static void count_messages(char *description)
{
    static int counts[MOST_PES];
    const char *call = strsep(&description, ":"), *mode_name = strsep(&description, ":");
    EXPECT(description);
    /* On an old team, a broadcast may be the one that waits for everybody. */
    shmem_team_t team = strided_team(SHMEM_TEAM_WORLD, 0, 1, n_pes);
    shmemx_team_set_reduce_mode(team, mode_named(mode_name));
    if (my_pe == 0)
        fputs("call\n", stderr);
    sent = 0;
    make_call(call, team, strtoul(description, NULL, 10));
    shmem_int_p(&counts[my_pe], sent, 0);
    if (my_pe == 0)
        fputs("return\n", stderr);
    shmem_barrier_all();
    for (int pe = 0; pe < n_pes && my_pe == 0; pe++)
        fprintf(stderr, "%s %d%s", pe ? "" : "sent", counts[pe], pe == n_pes - 1 ? "\n" : "");
    shmem_team_destroy(team);
}

int main(int argc, char **argv)
{
    const char *rank = getenv("PMIX_RANK");
    if (rank && strcmp(rank, "0") == 0)
        setenv("SHMEM_DEBUG", "1", 1);
    shmem_init();
    learn_pe_numbers();
    EXPECT(n_pes <= MOST_PES);
    for (int i = 1; i < argc; i++)
        count_messages(argv[i]);
    shmem_finalize();
    return 0;
}
