/* Ways to start and end a job. Usage: lifecycle SCENARIO [STATUS]
 * A PE that gets through its scenario prints "PE N done". */
#include <fenv.h>
#include <float.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/testing.h"

static int exit_status;

static void start(void)
{
    shmem_init();
    learn_pe_numbers();
}

static bool is_initialized(void)
{
    int initialized = -1;
    shmem_query_initialized(&initialized);
    return initialized;
}

static void communicate(void)
{
    static long visits;
    long *ones = allocate_symmetric(1, sizeof *ones);
    long before = visits;
    shmem_barrier_all();
    shmem_long_atomic_inc(&visits, next_pe);
    shmem_long_p(ones, 1, next_pe);
    shmem_barrier_all();
    shmem_long_sum_reduce(SHMEM_TEAM_WORLD, ones, ones, 1);
    EXPECT(*ones == n_pes && visits == before + 1);
    shmem_free(ones);
}

/* What a round leaves allocated must go with its finalize. Static data must stay. */
static void initialize_again(void)
{
    static int rounds_done;
    size_t address_space = 0;
    for (int round = 0; round < 4; round++) {
        EXPECT(!is_initialized() && rounds_done == round);
        start();
        EXPECT(shmemx_team_get_reduce_mode(SHMEM_TEAM_WORLD) ==
               shmemx_team_get_reduce_mode(SHMEMX_TEAM_SELF));
        shmemx_team_set_reduce_mode(SHMEM_TEAM_WORLD, (shmemx_reduce_mode_t)(round % 3));
        shmem_ctx_t ctx;
        EXPECT(shmem_team_create_ctx(strided_team(SHMEM_TEAM_WORLD, 0, 1, n_pes), 0, &ctx) == 0);
        EXPECT(shmem_malloc(1 << 20));
        communicate();
        rounds_done++;
        shmem_finalize();
        if (round == 1)
            address_space = process_memory("status", "VmSize");
    }
    EXPECT(process_memory("status", "VmSize") < address_space + (200 << 20));
}

static void initialize_twice(void)
{
    int provided;
    start();
    int *kept = allocate_symmetric(1, sizeof *kept);
    EXPECT(shmem_init_thread(SHMEM_THREAD_SINGLE, &provided) == 0);
    shmem_int_p(kept, 9, next_pe);
    shmem_finalize(); /* only a barrier */
    EXPECT(is_initialized() && *kept == 9);
    communicate();
    shmem_finalize();
    EXPECT(!is_initialized());
}

/* The others are still using PE 0's memory after it has left main. */
static void omit_finalize(void)
{
    start();
    communicate();
    if (my_pe != 0) {
        sleep_microseconds(100000);
        EXPECT(shmem_int_g(&n_pes, 0) == n_pes);
    }
}

static void omit_finalize_on_one_pe(void)
{
    omit_finalize();
    if (my_pe != 0)
        shmem_finalize();
}

static void finalize_at_exit(void)
{
    start();
    EXPECT(atexit(shmem_finalize) == 0);
    communicate();
}

/* This handler runs after any that the library registers. */
static void finalize_at_exit_registered_first(void)
{
    EXPECT(atexit(shmem_finalize) == 0);
    start();
    communicate();
}

static void end_main_thread_after_finalize(void)
{
    start();
    communicate();
    shmem_finalize();
    printf("PE %d done\n", my_pe);
    pthread_exit(NULL);
}

static pthread_t main_thread;

static void *outlive_main_thread(void *unused)
{
    EXPECT(pthread_join(main_thread, NULL) == 0);
    communicate();
    shmem_finalize();
    start();
    communicate();
    shmem_finalize();
    printf("PE %d done\n", my_pe);
    return unused;
}

static void end_main_thread_before_finalize(void)
{
    pthread_t thread;
    start();
    main_thread = pthread_self();
    EXPECT(pthread_create(&thread, NULL, outlive_main_thread, NULL) == 0);
    EXPECT(pthread_detach(thread) == 0);
    pthread_exit(NULL);
}

static void *start_and_finalize(void *unused)
{
    start();
    communicate();
    shmem_finalize();
    return unused;
}

static void initialize_on_threads_in_turn(void)
{
    for (int turn = 0; turn < 2; turn++) {
        pthread_t thread;
        EXPECT(pthread_create(&thread, NULL, start_and_finalize, NULL) == 0);
        EXPECT(pthread_join(thread, NULL) == 0);
    }
}

static void keep_controls(void)
{
    volatile double tiny = DBL_MIN;
    volatile long double one = 1;
    EXPECT(tiny / 2 > 0 && one + LDBL_EPSILON > one && fegetround() == FE_TONEAREST);
    fesetround(FE_UPWARD);
    start();
    communicate();
    shmem_finalize();
    EXPECT(tiny / 2 > 0 && fegetround() == FE_UPWARD);
}

static void start_children(void)
{
    static volatile int initialised = 1, zeroed[100000];
    start();
    zeroed[50000] = 2;
    int go[2];
    EXPECT(pipe(go) == 0);
    fflush(stdout);
    pid_t child = fork();
    EXPECT(child >= 0);
    if (child == 0) {
        char byte;
        bool has_copy = read(go[0], &byte, 1) == 1 && initialised == 1 && zeroed[50000] == 2;
        initialised = zeroed[0] = zeroed[50000] = -1;
        exit(has_copy ? 0 : 1); /* with handlers, which must leave the job alone */
    }
    initialised = 3;
    int status;
    EXPECT(write(go[1], "", 1) == 1 && waitpid(child, &status, 0) == child && status == 0);
    EXPECT(initialised == 3 && zeroed[0] == 0 && zeroed[50000] == 2);

    char line[16];
    EXPECT(system("exit 3") == 3 << 8);                                      // NOLINT(cert-env33-c)
    FILE *output = popen("ls -l /proc/self/fd/ | grep -c memfd:repro", "r"); // NOLINT(cert-env33-c)
    EXPECT(output && fgets(line, sizeof line, output) && strcmp(line, "0\n") == 0);
    pclose(output);

    shmem_barrier_all();
    EXPECT(shmem_int_g((int *)&initialised, next_pe) == 3);
    communicate();
    shmem_finalize();
}

/* The last PE ends the job while the others wait or compute, all with output still buffered. */
static void exit_globally(void)
{
    static char buffer[BUFSIZ];
    static long never;
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    start();
    printf("PE %d done\n", my_pe);
    shmem_barrier_all();
    if (my_pe == n_pes - 1) {
        sleep_microseconds(20000);
        shmem_global_exit(exit_status);
    }
    if (my_pe % 3 == 0)
        shmem_barrier_all();
    else if (my_pe % 3 == 1)
        shmem_long_wait_until(&never, SHMEM_CMP_NE, 0);
    else
        while (!*(volatile long *)&never)
            continue;
    FAIL("the wait ended");
}

static void exit_globally_everywhere(void)
{
    start();
    EXPECT(atexit(shmem_finalize) == 0);
    printf("PE %d done\n", my_pe);
    shmem_barrier_all();
    shmem_global_exit(exit_status);
}

int main(int argc, char **argv)
{
    static const struct test_case scenarios[] = {
        CASE(initialize_again),
        CASE(initialize_twice),
        CASE(omit_finalize),
        CASE(omit_finalize_on_one_pe),
        CASE(finalize_at_exit),
        CASE(finalize_at_exit_registered_first),
        CASE(keep_controls),
        CASE(start_children),
        CASE(exit_globally),
        CASE(exit_globally_everywhere),
        CASE(end_main_thread_after_finalize),
        CASE(end_main_thread_before_finalize),
        CASE(initialize_on_threads_in_turn),
        END_OF_CASES,
    };
    EXPECT(argc >= 2);
    exit_status = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
    run_scenario(argv[1], scenarios);
    printf("PE %d done\n", my_pe);
    return 0;
}
