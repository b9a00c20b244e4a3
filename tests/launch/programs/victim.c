/* Reduces for ever, unless told to idle or how a PE shall leave. Each PE makes
 * DIRECTORY/PID.started at once, and DIRECTORY/PID.running when the job is up. Usage: victim
 * DIRECTORY [idle | crash | exit_0 | exit_5 | _exit_0 | death_in_init] */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "support/testing.h"

static bool dies_in_init;

/* The library calls this while a node's PEs hand each other their memory. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int accept4(int listener, __SOCKADDR_ARG address, socklen_t *length, int flags)
{
    const char *rank = getenv("PMIX_RANK");
    if (dies_in_init && rank && strcmp(rank, "0") == 0)
        raise(SIGKILL);
    return (int)syscall(SYS_accept4, listener, address, length, flags);
}

static void announce(const char *directory, const char *suffix)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/%d.%s", directory, (int)getpid(), suffix);
    FILE *file = fopen(path, "w");
    EXPECT(file && fclose(file) == 0);
}

static void leave(const char *how)
{
    if (strcmp(how, "crash") == 0) {
        die_by_signal(SIGSEGV);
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
    dies_in_init = argc > 2 && strcmp(argv[2], "death_in_init") == 0;
    announce(argv[1], "started");
    shmem_init();
    shmem_barrier_all();
    announce(argv[1], "running");
    while (argc > 2 && strcmp(argv[2], "idle") == 0)
        pause();
    for (long round = 0;; round++) {
        shmem_double_sum_reduce(SHMEM_TEAM_WORLD, data, data, round % 2 ? 1 : LENGTH(data));
        if (round == 10 && argc > 2 && shmem_my_pe() == shmem_n_pes() - 1)
            leave(argv[2]);
    }
}
