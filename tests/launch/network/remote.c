/* What one-sided operations promise between nodes. Each PE must be on a node of its own. */
#include <dirent.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "support/testing.h"

enum completion { BY_BARRIER, BY_QUIET, BY_PE_QUIET, BY_FENCE, BY_SIGNAL, BY_LOCK, COMPLETIONS };

/* Returns once PE 0 may look. */
static void complete(enum completion how)
{
    static uint64_t flag, expected;
    static long lock;
    if (how == BY_BARRIER) {
        shmem_barrier_all();
        return;
    }
    if (how == BY_QUIET) {
        shmem_quiet();
    } else if (how == BY_PE_QUIET) {
        shmem_pe_quiet((int[]){0}, 1);
    } else if (how == BY_LOCK) {
        shmem_set_lock(&lock);
        shmem_clear_lock(&lock);
    } else {
        shmem_fence();
        if (how == BY_FENCE)
            shmem_uint64_atomic_inc(&flag, 0);
        else
            shmem_putmem_signal(NULL, NULL, 0, &flag, 1, SHMEM_SIGNAL_ADD, 0);
        expected += (uint64_t)n_pes;
        if (my_pe == 0)
            shmem_signal_wait_until(&flag, SHMEM_CMP_GE, expected);
        return;
    }
    shmem_sync_all();
}

static void bursts_of_atomics_are_completed(void)
{
    enum { BURST = 200, ROUNDS = 10 * COMPLETIONS };
    static uint64_t count;
    for (int round = 1; round <= ROUNDS; round++) {
        for (int i = 0; i < BURST; i++) {
            if (i % 2)
                shmem_uint64_atomic_add(&count, 1, 0);
            else
                shmem_signal_add(&count, 1, 0);
        }
        complete((enum completion)(round % COMPLETIONS));
        EXPECT(my_pe != 0 || shmem_signal_fetch(&count) == (uint64_t)round * BURST * n_pes);
        shmem_barrier_all();
    }
}

static atomic_long progress_yields; /* sequentially consistent */

int sched_yield(void)
{
    char name[16] = "";
    prctl(PR_GET_NAME, name);
    progress_yields += strcmp(name, "shmem-progress") == 0;
    return (int)syscall(SYS_sched_yield);
}

/* A yield would give a target that computes the rest of its time slice. */
static void a_target_outside_the_library_is_served(void)
{
    enum { CALLS = 400, SLEEPS = 1, COMPUTES = 2 };
    static long counter, finished;
    for (long phase = SLEEPS; phase <= COMPUTES; phase++) {
        shmem_barrier_all();
        while (my_pe == 1 && __atomic_load_n(&finished, __ATOMIC_ACQUIRE) < phase)
            if (phase == SLEEPS)
                sleep_microseconds(20000);
        for (long call = 0; my_pe == 0 && call < CALLS; call++)
            EXPECT(shmem_long_atomic_fetch_inc(&counter, 1) == (phase - 1) * CALLS + call);
        if (my_pe == 0)
            shmem_long_atomic_set(&finished, phase, 1);
    }
    EXPECT(progress_yields == 0);
}

/* Requests that are being combined must leave even if their PE never calls the library again. */
static void requests_leave_while_their_origin_computes(void)
{
    enum { WORDS = 100000 };
    static long flag, data[WORDS], source[WORDS];
    for (long round = 1; round <= 20 && my_pe < 2; round++) {
        for (int turn = 0; turn < 2; turn++) {
            size_t count = round % 2 ? WORDS : 20;
            if (my_pe != turn) {
                while (__atomic_load_n(&flag, __ATOMIC_ACQUIRE) < round)
                    continue;
                EXPECT(data[count - 1] == round);
                continue;
            }
            source[count - 1] = round;
            if (count == WORDS)
                shmem_long_put_nbi(data, source, count, 1 - my_pe);
            for (size_t i = 0; i < count && count < WORDS; i++)
                shmem_long_p(&data[i], round, 1 - my_pe);
            shmem_fence();
            shmem_long_p(&flag, round, 1 - my_pe);
        }
    }
}

enum { MOST_THREADS = 32 };

/* A hardware watchpoint on each thread. Returns how many there are. */
static int watch_stores(const void *address, int watchpoints[MOST_THREADS])
{
    struct perf_event_attr watch = {.type = PERF_TYPE_BREAKPOINT,
                                    .size = sizeof watch,
                                    .bp_type = HW_BREAKPOINT_W,
                                    .bp_addr = (uintptr_t)address,
                                    .bp_len = 8,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1};
    int count = 0;
    DIR *threads = opendir("/proc/self/task");
    EXPECT(threads);
    for (struct dirent *thread; (thread = readdir(threads));) {
        long id = strtol(thread->d_name, NULL, 10);
        EXPECT(count < MOST_THREADS);
        if (id &&
            (watchpoints[count++] = (int)syscall(SYS_perf_event_open, &watch, id, -1, -1, 0)) < 0) {
            puts("there are no hardware watchpoints here");
            shmem_global_exit(77);
        }
    }
    closedir(threads);
    return count;
}

/* A second store would bring back a flag that the target has seen and cleared. */
static void a_word_is_stored_once(void)
{
    enum { PUTS = 100, KINDS = 6 };
    static long word;
    int watchpoints[MOST_THREADS], count = my_pe == 1 ? watch_stores(&word, watchpoints) : 0;
    for (int kind = 0; kind < KINDS; kind++) {
        static const long one = 1;
        shmem_barrier_all();
        for (int i = 0; my_pe == 0 && i < PUTS; i++) {
            if (kind < 3)
                shmem_putmem(&word, &one, (size_t)2 << kind, 1);
            else if (kind == 3)
                shmem_long_put_nbi(&word, &one, 1, 1);
            else if (kind == 4)
                shmem_long_iput(&word, &one, 2, 2, 1, 1);
            else
                shmem_long_atomic_set(&word, 1, 1);
        }
        shmem_barrier_all();
        long stores = 0;
        for (int i = 0; i < count; i++) {
            long value;
            EXPECT(read(watchpoints[i], &value, sizeof value) == sizeof value);
            stores += value;
        }
        if (my_pe == 1 && stores != (kind + 1L) * PUTS)
            FAIL("%ld puts of the first %d kinds made %ld stores", (kind + 1L) * PUTS, kind + 1,
                 stores);
    }
    while (count > 0)
        close(watchpoints[--count]);
}

/* Collective. Simulated nodes share their process numbers. */
static pid_t process_of(int pe)
{
    int pid = my_pe == pe ? getpid() : 0;
    shmem_int_max_reduce(SHMEM_TEAM_WORLD, &pid, &pid, 1);
    return pid;
}

static bool is_stopped(pid_t pid)
{
    char path[64], line[256] = "";
    snprintf(path, sizeof path, "/proc/%d/stat", (int)pid);
    FILE *file = fopen(path, "r");
    EXPECT(file && fgets(line, sizeof line, file));
    fclose(file);
    return strstr(line, ") T ");
}

/* Collective. The PE stops, and PE 0 gets its process once it has. */
static pid_t stop_pe(int pe)
{
    pid_t pid = process_of(pe);
    if (my_pe == pe)
        raise(SIGSTOP);
    while (my_pe == 0 && !is_stopped(pid))
        sleep_microseconds(1000);
    return pid;
}

/* On 4 PEs, and as the only case, so that PE 0 has had no contact with PE 3. Whatever waited for
 * that PE would wait for ever. */
static void a_stopped_pe_holds_up_only_who_waits_for_it(void)
{
    enum { STOPPED = 3, WORDS = 4096 };
    static long data[2][WORDS], source[WORDS], copy[WORDS], word, fetched = -1, flag;
    static uint64_t signals[3];
    shmem_ctx_t held_up, free_to_go;
    EXPECT(shmem_ctx_create(0, &held_up) == 0 && shmem_ctx_create(0, &free_to_go) == 0);
    for (int i = 0; i < WORDS; i++)
        source[i] = i + my_pe;
    pid_t pid = stop_pe(STOPPED);
    if (my_pe == 0) {
        shmem_long_p(&word, 5, STOPPED);
        shmem_fence();
        shmem_long_atomic_fetch_add_nbi(&fetched, &word, 1, STOPPED);
        shmem_long_put_signal_nbi(data[0], source, WORDS, &signals[0], 1, SHMEM_SIGNAL_SET,
                                  STOPPED);
        shmem_long_put_signal_nbi(data[1], source, 2, &signals[1], 1, SHMEM_SIGNAL_ADD, STOPPED);
        shmem_ctx_long_get_nbi(held_up, copy, source, WORDS, STOPPED);
        shmem_ctx_signal_set(held_up, &signals[2], 1, STOPPED);
        shmem_ctx_fence(held_up);
        shmem_long_atomic_set(&flag, 1, STOPPED);

        shmem_long_put_nbi(data[0], source, WORDS, 1);
        shmem_long_atomic_inc(&word, 2);
        shmem_pe_quiet((int[]){1, 2}, 2);
        shmem_ctx_long_put_nbi(free_to_go, data[1], source, WORDS, 1);
        shmem_ctx_quiet(free_to_go);
        shmem_ctx_pe_quiet(free_to_go, (int[]){STOPPED}, 1);
        shmem_ctx_destroy(free_to_go);

        EXPECT(is_stopped(pid) && fetched == -1 && kill(pid, SIGCONT) == 0);
        shmem_ctx_quiet(held_up);
        EXPECT(copy[WORDS - 1] == WORDS - 1 + STOPPED);
        shmem_quiet();
        EXPECT(fetched == 5);
    }
    shmem_sync_all();
    if (my_pe == STOPPED)
        EXPECT(word == 6 && flag && signals[0] && signals[1] && signals[2] && data[1][1] == 1);
    EXPECT(my_pe % 2 == 0 || data[0][WORDS - 1] == WORDS - 1);
}

static void *resume_later(void *pid)
{
    sleep_microseconds(300000);
    EXPECT(kill(*(pid_t *)pid, SIGCONT) == 0);
    return NULL;
}

/* The target is stopped at first, so that the program surely outruns the network. */
static void outstanding_requests_are_bounded(void)
{
    enum { WORDS = 1024, PUTS = 10000000, ATOMICS = 1000000, LONG_ONES = 20000 };
    static long data[WORDS], source[WORDS], copy[WORDS], counter;
    for (int i = 0; i < WORDS; i++)
        source[i] = i;
    shmem_long_p(data, 0, next_pe);
    shmem_barrier_all();
    size_t before = process_memory("status", "VmRSS");
    pid_t pid = stop_pe(1);
    if (my_pe == 0) {
        pthread_t thread;
        EXPECT(pthread_create(&thread, NULL, resume_later, &pid) == 0);
        for (long i = 0; i < PUTS; i++)
            shmem_long_put_nbi(&data[i % WORDS], &source[i % WORDS], 1, 1);
        for (long i = 0; i < ATOMICS; i++) {
            shmem_long_atomic_inc(&counter, 1);
            shmem_long_atomic_fetch_nbi(&copy[i % WORDS], &source[i % WORDS], 1);
        }
        for (long i = 0; i < LONG_ONES; i++) {
            if (i < LONG_ONES / 2)
                shmem_long_put_nbi(data, source, WORDS, 1);
            else
                shmem_long_get_nbi(copy, source, WORDS, 1);
        }
        EXPECT(pthread_join(thread, NULL) == 0);
    }
    shmem_barrier_all();
    size_t growth = process_memory("status", "VmHWM") - before;
    if (growth >= 32 * MIB)
        FAIL("memory grew by %zu KiB", growth >> 10);
    if (getenv("TEST_VERBOSE"))
        printf("PE %d grew by %zu KiB\n", my_pe, growth >> 10);
    EXPECT(my_pe != 0 || memcmp(copy, source, sizeof copy) == 0);
    EXPECT(my_pe != 1 || (memcmp(data, source, sizeof data) == 0 && counter == ATOMICS));
}

/* On 20 PEs, the limit for all peers together comes before that for one. A long put counts until it
 * has been flushed, which nothing but that limit asks for here. */
static void requests_to_many_peers_are_drained(void)
{
    enum { WORDS = 1024, PUTS = 36000 };
    static long data[WORDS], source[WORDS];
    for (int i = 0; i < WORDS; i++)
        source[i] = i + 1;
    for (int i = 0; my_pe == 0 && i < PUTS; i++)
        shmem_long_put_nbi(data, source, WORDS, 1 + i % (n_pes - 1));
    shmem_barrier_all();
    EXPECT(my_pe == 0 || memcmp(data, source, sizeof data) == 0);
}

static void expect_round_trip(char *block, size_t bytes)
{
    char *source = allocate(bytes, 1), *copy = allocate(bytes, 1);
    random_bytes(&agreed, source, bytes);
    shmem_putmem_nbi(block, source, bytes, next_pe);
    shmem_barrier_all();
    EXPECT(memcmp(block, source, bytes) == 0);
    shmem_getmem(copy, block, bytes, next_pe);
    EXPECT(memcmp(copy, source, bytes) == 0);
    shmem_barrier_all();
    free(source);
    free(copy);
}

/* The heap is registered in stretches of 16 MiB, as it grows. */
static void transfers_span_the_stretches_of_the_heap(void)
{
    char *block = shmem_malloc(15 * MIB);
    EXPECT(block);
    expect_round_trip(block + 15 * MIB, 2 * MIB); /* unallocated heap can be reached too */
    block = shmem_realloc(block, 17 * MIB);
    EXPECT(block);
    expect_round_trip(block + 6 * MIB + 1, 11 * MIB - 1);
    char *next = shmem_malloc(17 * MIB);
    EXPECT(next);
    shmem_getmem(next + 14 * MIB, block + 14 * MIB, 3 * MIB, next_pe);
    EXPECT(memcmp(next + 14 * MIB, block + 14 * MIB, 3 * MIB) == 0);
    shmem_free(next);
    shmem_free(block);
}

/* A card can use only memory that it could also write. */
static void sources_may_be_read_only(void)
{
    enum { SIDE = 1 << 8, WORDS = SIDE * SIDE };
    /* In rows, since clang-tidy needs minutes for one initializer of this length. */
    static const long constants[SIDE][SIDE] = {{1, 2, 3}, [SIDE - 1][SIDE - 1] = 4};
    long *data = allocate_symmetric(WORDS, sizeof *data);
    for (size_t count = 64; count <= WORDS; count *= 4) {
        const long *source = (const long *)constants + WORDS - count;
        shmem_long_put(data, source, count, next_pe);
        shmem_barrier_all();
        EXPECT(memcmp(data, source, count * sizeof *data) == 0);
        shmem_long_sum_reduce(SHMEM_TEAM_WORLD, data, source, count);
        EXPECT(data[count - 1] == 4L * n_pes);
        shmem_long_broadcast(SHMEM_TEAM_WORLD, data, source, count, 0);
        EXPECT(data[count - 1] == 4);
        data[count - 1] = 0;
        shmem_barrier_all();
    }
    shmem_free(data);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(bursts_of_atomics_are_completed),
        CASE(a_target_outside_the_library_is_served),
        CASE(requests_leave_while_their_origin_computes),
        CASE(a_word_is_stored_once),
        CASE(a_stopped_pe_holds_up_only_who_waits_for_it),
        CASE(outstanding_requests_are_bounded),
        CASE(requests_to_many_peers_are_drained),
        CASE(transfers_span_the_stretches_of_the_heap),
        CASE(sources_may_be_read_only),
        END_OF_CASES,
    };
    return run_cases(argc, argv, SHMEM_THREAD_MULTIPLE, (const struct test_case *[]){cases, NULL});
}
