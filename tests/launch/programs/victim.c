/* Reduces for ever. Each PE writes its process ID to DIRECTORY/N.pid once all are running, and
 * before that to DIRECTORY/PID.started. The last PE may then leave by itself.
 * Usage: victim DIRECTORY [crash | exit_0 | exit_5 | _exit_0] */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "support/testing.h"

static void write_pid(const char *directory, int number, const char *suffix)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/%d.%s", directory, number, suffix);
    FILE *file = fopen(path, "w");
    EXPECT(file && fprintf(file, "%d\n", (int)getpid()) > 0 && fclose(file) == 0);
}

static void leave(const char *how)
{
    if (strcmp(how, "crash") == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        raise(SIGSEGV);
    } else if (strcmp(how, "_exit_0") == 0) {
        _exit(0);
    } else if (strncmp(how, "exit_", 5) == 0) {
        exit((int)strtol(how + 5, NULL, 10));
    }
}

int main(int argc, char **argv)
{
    static double data[50000];
    EXPECT(argc >= 2);
    write_pid(argv[1], (int)getpid(), "started");
    shmem_init();
    shmem_barrier_all();
    write_pid(argv[1], shmem_my_pe(), "pid");
    for (long round = 0;; round++) {
        shmem_double_sum_reduce(SHMEM_TEAM_WORLD, data, data, round % 2 ? 1 : LENGTH(data));
        if (round == 10 && argc > 2 && shmem_my_pe() == shmem_n_pes() - 1)
            leave(argv[2]);
    }
}
