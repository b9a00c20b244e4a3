/* Ends in ways whose status and output a launcher can spoil. The last PE is the odd one out.
 * Usage: endings SCENARIO [STATUS or SIGNAL] */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "support/testing.h"

static int number;
static bool joins_slowly;
static _Thread_local bool reports_pauses;
static _Atomic int endpoints; /* sequentially consistent */

static bool is_last(void)
{
    return my_pe == n_pes - 1;
}

/* The library calls this as it stops its threads, after the last barrier of shmem_finalize. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int pthread_join(pthread_t thread, void **result)
{
    __typeof__(pthread_join) *join;
    *(void **)&join = dlsym(RTLD_NEXT, "pthread_join");
    if (joins_slowly)
        sleep_microseconds(100000);
    return join(thread, result);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int nanosleep(const struct timespec *length, struct timespec *left)
{
    if (reports_pauses && length->tv_sec == 0 && length->tv_nsec == 300000000)
        fputs("pauses for 0.3 seconds\n", stderr);
    errno = clock_nanosleep(CLOCK_MONOTONIC, 0, length, left);
    return errno ? -1 : 0;
}

/* The network module finds this before UCX's. */
signed char ucp_ep_create(void *worker, const void *parameters, void **endpoint);
signed char ucp_ep_create(void *worker, const void *parameters, void **endpoint)
{
    __typeof__(ucp_ep_create) *create;
    *(void **)&create = dlsym(dlopen("libucp.so.0", RTLD_NOW | RTLD_NOLOAD), "ucp_ep_create");
    endpoints++;
    return create(worker, parameters, endpoint);
}

static void finalize_slowly(void)
{
    EXPECT(shmem_int_g(&n_pes, n_pes - 1 - my_pe) == n_pes);
    joins_slowly = is_last();
    shmem_finalize();
    printf("PE %d done\n", my_pe);
}

static void slow_handler(void)
{
    sleep_microseconds(1000000);
    printf("the handler has finished, after %d new endpoints\n", endpoints);
}

static void exit_globally_with_slow_handler(void)
{
    if (is_last()) {
        EXPECT(atexit(slow_handler) == 0);
        endpoints = 0;
        shmem_global_exit(number);
    }
    shmem_barrier_all();
}

static void misuse(void)
{
    printf("PE %d has printed a line\n", my_pe);
    fflush(stdout);
    sleep_microseconds(2000); /* so that the message does not travel with the line */
    shmem_int_p(&number, 0, n_pes);
}

static void misuse_on_last(void)
{
    if (is_last())
        misuse();
    shmem_barrier_all();
}

static void misuse_after_finalize(void)
{
    shmem_finalize();
    if (is_last())
        misuse();
    sleep_microseconds(500000);
    exit(1);
}

static void misuse_in_child_then_on_last(void)
{
    int status;
    const pid_t child = my_pe == 0 ? fork() : -1;
    if (child == 0)
        misuse();
    EXPECT(my_pe != 0 || (waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 1));
    shmem_barrier_all();
    misuse_on_last();
}

/* PE 0 stops, as it would in a debugger, and PE 1 ends the job. */
static void stop_first_pe_and_exit(void)
{
    static int process;
    process = getpid();
    shmem_barrier_all();
    if (my_pe == 1) {
        EXPECT(kill(shmem_int_g(&process, 0), SIGSTOP) == 0);
        shmem_global_exit(number);
    }
    shmem_barrier_all();
}

/* The caller is the last to give up on PE 0. */
static void exit_globally_beside_stopped_pe(void)
{
    static char buffer[BUFSIZ];
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    printf("PE %d done\n", my_pe);
    EXPECT(atexit(slow_handler) == 0);
    stop_first_pe_and_exit();
}

static ssize_t write_slowly(void *unused, const char *text, size_t length)
{
    (void)unused;
    sleep_microseconds(4000000);
    return write(STDOUT_FILENO, text, length);
}

static void tick(int unused)
{
    (void)unused;
}

/* The caller is the first to have flushed, and a timer keeps interrupting it. */
static void exit_globally_with_timer_beside_stopped_pe(void)
{
    if (my_pe == 1) {
        const struct timeval period = {.tv_usec = 10000};
        EXPECT(signal(SIGALRM, tick) != SIG_ERR);
        EXPECT(setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL) == 0);
    } else {
        FILE *slow = fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_slowly});
        EXPECT(slow && fprintf(slow, "PE %d done\n", my_pe) > 0);
    }
    stop_first_pe_and_exit();
}

static void exit_on_last(void)
{
    if (is_last()) {
        printf("PE %d gives up\n", my_pe);
        exit(number);
    }
    shmem_barrier_all();
}

/* The library knows Open MPI 5's launcher by this name, which PMIx has read by now. */
static void pose_as_under_prte(void)
{
    EXPECT(setenv("PMIX_NAMESPACE", "prterun-test@1", 1) == 0);
    reports_pauses = true;
}

static void misuse_as_under_prte(void)
{
    pose_as_under_prte();
    misuse_on_last();
}

static void exit_as_under_prte(void)
{
    pose_as_under_prte();
    exit_on_last();
}

static void exit_everywhere(void)
{
    exit(number);
}

static void exit_after_finalize(void)
{
    shmem_finalize();
    exit(is_last() ? number : 0);
}

static void die_on_last(void)
{
    if (is_last())
        die_by_signal(number);
    shmem_barrier_all();
}

int main(int argc, char **argv)
{
    static const struct test_case scenarios[] = {
        CASE(finalize_slowly),
        CASE(exit_globally_with_slow_handler),
        CASE(misuse),
        CASE(misuse_on_last),
        CASE(exit_on_last),
        CASE(exit_everywhere),
        CASE(die_on_last),
        CASE(exit_after_finalize),
        CASE(exit_globally_beside_stopped_pe),
        CASE(exit_globally_with_timer_beside_stopped_pe),
        CASE(misuse_after_finalize),
        CASE(misuse_in_child_then_on_last),
        CASE(misuse_as_under_prte),
        CASE(exit_as_under_prte),
        END_OF_CASES,
    };
    EXPECT(argc >= 2);
    number = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
    shmem_init();
    learn_pe_numbers();
    shmem_barrier_all();
    run_scenario(argv[1], scenarios);
    return 0;
}
