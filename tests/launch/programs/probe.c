/* Reports how a job was set up. It runs its arguments in order, and starts the job where first
 * needed:
 *   mode         print "mode M" from each PE, having checked that sums behave so
 *   set M        set the mode of SHMEM_TEAM_WORLD
 *   fits BYTES   allocate that much and use its last byte
 *   lacks BYTES  fail to allocate that much
 *   load FILE    dlopen
 *   init_thread  start with shmem_init_thread, and exit with 3 if it fails
 *   late MS      the last PE comes that late to a reduction
 *   early MS     all but the first PE do */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/testing.h"

static void start(void)
{
    int initialized;
    shmem_query_initialized(&initialized);
    if (!initialized)
        shmem_init();
    learn_pe_numbers();
}

static void report_mode(void)
{
    shmemx_reduce_mode_t mode = shmemx_team_get_reduce_mode(SHMEM_TEAM_WORLD);
    EXPECT(shmemx_team_get_reduce_mode(SHMEM_TEAM_SHARED) == mode);
    EXPECT(shmemx_team_get_reduce_mode(SHMEMX_TEAM_SELF) == mode);
    const double terms[] = {1, 0x1p53, 1, -0x1p53};
    double sum;
    shmemx_double_global_sum(SHMEM_TEAM_WORLD, &sum, terms, my_pe == 0 ? LENGTH(terms) : 0);
    EXPECT(mode == SHMEMX_REDUCE_FAST || sum == (mode == SHMEMX_REDUCE_EXACT ? 2 : 1));
    printf("mode %s\n", mode_names[mode]);
}

static void set_mode(const char *name)
{
    shmemx_reduce_mode_t mode = mode_named(name);
    EXPECT(shmemx_team_set_reduce_mode(SHMEM_TEAM_WORLD, mode) == 0);
    EXPECT(shmemx_team_get_reduce_mode(SHMEM_TEAM_WORLD) == mode);
}

static void expect_fit(size_t bytes)
{
    char *block = shmem_malloc(bytes);
    EXPECT(block);
    shmem_char_p(&block[bytes - 1], 'x', next_pe);
    shmem_barrier_all();
    EXPECT(block[bytes - 1] == 'x');
    shmem_free(block);
}

static void expect_lack(size_t bytes)
{
    char *kept = allocate_symmetric(1, 1);
    *kept = 'k';
    EXPECT(!shmem_malloc(bytes) && !shmem_calloc(bytes, 1) && !shmem_align(64, bytes));
    EXPECT(!shmem_realloc(kept, bytes) && *kept == 'k');
    EXPECT(!shmem_malloc(SIZE_MAX) && !shmem_align(4096, SIZE_MAX - 100));
    EXPECT(!shmem_calloc(SIZE_MAX / 2 + 2, 2));
    shmem_free(kept);
}

static void come_late(int first_late_pe, size_t milliseconds)
{
    int one = 1;
    if (my_pe >= first_late_pe)
        sleep_microseconds(1000 * (long)milliseconds);
    shmem_int_sum_reduce(SHMEM_TEAM_WORLD, &one, &one, 1);
    EXPECT(one == n_pes);
}

static void run_in_job(const char *command, const char *argument)
{
    start();
    size_t number = strtoull(argument, NULL, 10);
    if (strcmp(command, "set") == 0)
        set_mode(argument);
    else if (strcmp(command, "fits") == 0)
        expect_fit(number);
    else if (strcmp(command, "lacks") == 0)
        expect_lack(number);
    else if (strcmp(command, "late") == 0)
        come_late(n_pes - 1, number);
    else if (strcmp(command, "early") == 0)
        come_late(1, number);
    else
        FAIL("there is no command %s", command);
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        const char *command = argv[i];
        int provided;
        if (strcmp(command, "mode") == 0) {
            start();
            report_mode();
        } else if (strcmp(command, "init_thread") == 0) {
            if (shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided) != 0)
                return 3;
        } else if (++i == argc) {
            FAIL("%s needs an argument", command);
        } else if (strcmp(command, "load") == 0) {
            EXPECT(dlopen(argv[i], RTLD_NOW));
        } else {
            run_in_job(command, argv[i]);
        }
    }
    start();
    shmem_finalize();
    return 0;
}
