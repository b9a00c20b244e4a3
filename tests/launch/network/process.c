/* What the network does to a PE's process, and how it takes that process's troubles.
 * Usage: process SCENARIO [NUMBER]. A PE that gets through its scenario prints "PE N done". */
#include <fcntl.h>
#include <fenv.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "support/testing.h"

enum { WORDS = 1 << 16 };
static long number, word, data[WORDS], source[WORDS];

static void start(void)
{
    shmem_init();
    learn_pe_numbers();
}

static void communicate(long *block)
{
    for (size_t count = 1; count <= WORDS; count *= 16) {
        shmem_long_put(data, source, count, next_pe);
        shmem_fence();
        shmem_long_put(data, source, count, next_pe);
        shmem_long_get(block, source, count, next_pe);
        shmem_long_atomic_fetch_inc(&word, next_pe);
        shmem_barrier_all();
        shmem_long_sum_reduce(SHMEM_TEAM_WORLD, block, source, count);
    }
}

static void use_every_path(void)
{
    long *block = allocate_symmetric(WORDS, sizeof *block);
    communicate(block);
    shmem_free(block);
}

static volatile sig_atomic_t caught;

static void catch_signal(int signal)
{
    caught = signal;
}

static void expect_signals(const struct sigaction actions[NSIG], const stack_t *stack)
{
    struct sigaction action;
    for (int signal = 1; signal < NSIG; signal++)
        if (sigaction(signal, NULL, &action) == 0 &&
            action.sa_handler != actions[signal].sa_handler)
            FAIL("the handler of \"%s\" has been replaced", strsignal(signal));
    stack_t found;
    EXPECT(sigaltstack(NULL, &found) == 0 && found.ss_sp == stack->ss_sp);
    caught = 0;
    EXPECT(raise(SIGHUP) == 0 && caught == SIGHUP);
}

/* Some signals have the program's handler, one is ignored, and the rest have their defaults. */
static void keep_signal_handlers(void)
{
    static struct sigaction actions[NSIG];
    stack_t stack;
    for (const int *handled = (int[]){SIGHUP, SIGSEGV, SIGFPE, SIGTERM, 0}; *handled; handled++)
        sigaction(*handled, &(struct sigaction){.sa_handler = catch_signal}, NULL);
    signal(SIGILL, SIG_IGN);
    for (int signal = 1; signal < NSIG; signal++)
        sigaction(signal, NULL, &actions[signal]);
    EXPECT(sigaltstack(NULL, &stack) == 0);
    start();
    use_every_path();
    expect_signals(actions, &stack);
    shmem_finalize();
    expect_signals(actions, &stack);
}

/* With number 0, no trap is on, and no flag may be left raised. Finalising is left to the exit. */
static void keep_traps(void)
{
    static long double values[WORDS];
    feclearexcept(FE_ALL_EXCEPT);
    if (number)
        feenableexcept(FE_ALL_EXCEPT);
    int traps = fegetexcept();
    for (int life = 0; life < 2; life++) {
        start();
        shmemx_team_set_reduce_mode(SHMEM_TEAM_WORLD, SHMEMX_REDUCE_ORDERED);
        for (size_t count = 1; count <= WORDS; count *= 16)
            shmem_longdouble_sum_reduce(SHMEM_TEAM_WORLD, values, values, count);
        use_every_path();
        if (life == 0)
            shmem_finalize();
        EXPECT(fegetexcept() == traps && !fetestexcept(FE_ALL_EXCEPT));
    }
}

/* A PE that has closed its connections must still let the others close theirs. The fault is a
 * matter of timing, which the number of atomics varies. */
static void start_and_stop_often(void)
{
    for (long life = 0; life < number; life++) {
        start();
        for (long round = 0; round < life % 16 * 50; round++)
            shmem_long_atomic_fetch_inc(&word, my_pe ? my_pe : next_pe);
        shmem_barrier_all();
        shmem_finalize();
    }
}

static void exit_behind_a_flood(void)
{
    start();
    for (long i = 0; i < 1500000 && my_pe == 0; i++) {
        shmem_long_put_nbi(&data[i % 1000], source, i % 1000 ? 1 : 2000, next_pe);
        shmem_long_atomic_inc(&word, next_pe);
    }
    if (my_pe == 0)
        shmem_global_exit((int)number);
    shmem_long_wait_until(&word, SHMEM_CMP_LT, 0);
}

/* The last PE dies by the signal of that number, while the others talk to it. */
static void die(void)
{
    start();
    use_every_path();
    if (my_pe == n_pes - 1) {
        long calls = word;
        shmem_long_wait_until(&word, SHMEM_CMP_GT, calls + 100);
        die_by_signal((int)number);
    }
    for (;;)
        shmem_long_atomic_fetch_inc(&word, n_pes - 1);
}

static void exhaust_descriptors(void)
{
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){200, 200});
    while (open("/dev/null", O_RDONLY) >= 0)
        continue;
}

/* UCX and PMIx do not check all their short allocations. These holes are too small for a pool. */
static void leave_holes_for_malloc(void)
{
    static void *volatile blocks[64];
    for (size_t i = 0; i < LENGTH(blocks); i++)
        blocks[i] = malloc(16 * 1024);
    for (size_t i = 0; i < LENGTH(blocks); i += 2)
        free(blocks[i]);
}

/* UCX crashes if it cannot map a single page, so this leaves a little: too little for UCX's pools,
 * or for malloc, which grows by 128 KiB or more. The filler is refused if another thread has taken
 * that much since the size was read, where a tight limit would leave nothing. */
static void exhaust_memory(void)
{
    const size_t filler = 64 * MIB, left = 96 * 1024;
    struct rlimit limit;
    leave_holes_for_malloc();
    EXPECT(getrlimit(RLIMIT_AS, &limit) == 0);
    do {
        limit.rlim_cur = process_memory("status", "VmSize") + filler + left;
        EXPECT(setrlimit(RLIMIT_AS, &limit) == 0);
    } while (mmap(NULL, filler, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED);
}

/* PE 0 is the first to use the network, once a link says that PE 1 is ready. The PE of that number
 * has run out by then. */
static void run_out(void (*exhaust)(void))
{
    const char *ready = getenv("TEST_READY_LINK");
    EXPECT(ready);
    start();
    if (my_pe == number)
        exhaust();
    if (my_pe == 1) {
        EXPECT(symlink("/", ready) == 0);
        shmem_long_wait_until(&word, SHMEM_CMP_NE, 0);
    }
    while (access(ready, F_OK) != 0)
        sleep_microseconds(1000);
    shmem_long_get(data, source, WORDS, 1);
    shmem_long_p(&word, 1, 1);
    use_every_path();
}

static void run_out_of_descriptors(void)
{
    run_out(exhaust_descriptors);
}

/* With an arena for each thread, it would matter which thread serves the network. One that has its
 * arena has 64 MiB in reserve. One that is too late for it maps a page for every block. */
static void run_out_of_memory(void)
{
    EXPECT(mallopt(M_ARENA_MAX, 1));
    run_out(exhaust_memory);
}

/* Prints what is pinned at first, and after allocating that many MiB, which may fail. */
static void allocate_and_use(void)
{
    static long copy[WORDS];
    start();
    communicate(copy);
    size_t before = process_memory("status", "VmPin"), bytes = (size_t)number * MIB;
    char *block = shmem_malloc(bytes);
    if (block)
        shmem_putmem(block + bytes - sizeof source, source, sizeof source, next_pe);
    communicate(copy);
    printf("PE %d %s; pinned MiB: %zu %zu\n", my_pe, block ? "has the block" : "has no block",
           before / MIB, process_memory("status", "VmPin") / MIB);
}

/* UCX pins a private source, and keeps it pinned. */
static void put_from_private_memory(void)
{
    start();
    size_t count = (size_t)number * MIB / sizeof *data;
    long *private = allocate(count, sizeof *private);
    for (size_t done = 0; my_pe == 0 && done + WORDS <= count; done += WORDS)
        shmem_long_put(data, private + done, WORDS, next_pe);
    shmem_barrier_all();
    free(private);
}

int main(int argc, char **argv)
{
    static const struct test_case scenarios[] = {
        CASE(keep_signal_handlers),    CASE(keep_traps),
        CASE(exit_behind_a_flood),     CASE(die),
        CASE(start_and_stop_often),    CASE(run_out_of_descriptors),
        CASE(run_out_of_memory),       CASE(allocate_and_use),
        CASE(put_from_private_memory), END_OF_CASES,
    };
    EXPECT(argc >= 2);
    number = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    run_scenario(argv[1], scenarios);
    printf("PE %d done\n", my_pe);
    return 0;
}
