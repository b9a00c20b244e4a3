/* What the library takes from the machine: memory, processor time and other libraries.
 * Usage: resources [CASE...] */
#include <dirent.h>
#include <dlfcn.h>
#include <execinfo.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "support/testing.h"

static _Thread_local size_t allocations;
static _Thread_local bool is_counting;

/* UCX allocates for messages that come early, which is not for the library to decide. */
static void count_allocation(void)
{
    if (!is_counting)
        return;
    is_counting = false; /* backtrace may allocate */
    void *frames[8];
    bool is_in_ucx = false;
    for (int depth = backtrace(frames, LENGTH(frames)); depth-- > 0;) {
        Dl_info place;
        is_in_ucx |= dladdr(frames[depth], &place) && strstr(place.dli_fname, "/libuc");
    }
    allocations += !is_in_ucx;
    is_counting = true;
}

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SANITIZED
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define SANITIZED
#endif
#endif

#ifdef SANITIZED
void __sanitizer_malloc_hook(const volatile void *memory, size_t size);
void __sanitizer_malloc_hook(const volatile void *memory, size_t size)
{
    (void)memory;
    (void)size;
    count_allocation();
}

/* Freed memory must be used again, or growth cannot be told from quarantine. */
const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "quarantine_size_mb=0";
}
#else
#define COUNTED(name, glibc_name, parameters, arguments) \
    void *glibc_name parameters;                         \
    void *name parameters                                \
    {                                                    \
        count_allocation();                              \
        return glibc_name arguments;                     \
    }
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
COUNTED(malloc, __libc_malloc, (size_t size), (size))
COUNTED(calloc, __libc_calloc, (size_t count, size_t size), (count, size))
COUNTED(realloc, __libc_realloc, (void *memory, size_t size), (memory, size))
COUNTED(aligned_alloc, __libc_memalign, (size_t alignment, size_t size), (alignment, size))

int posix_memalign(void **memory, size_t alignment, size_t size)
{
    *memory = aligned_alloc(alignment, size);
    return *memory == NULL;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
#endif

static bool uses_network(void)
{
    return shmem_team_n_pes(SHMEM_TEAM_SHARED) < n_pes;
}

static void reduce_in_every_way(double *symmetric, double *private, size_t max_count)
{
    static long sync_array[SHMEM_REDUCE_SYNC_SIZE];
    FOR_EACH_MODE (mode) {
        shmemx_team_set_reduce_mode(SHMEM_TEAM_WORLD, mode);
        for (size_t count = max_count; count > 0; count /= 32) {
            double dot;
            shmem_double_sum_reduce(SHMEM_TEAM_WORLD, symmetric, symmetric, count);
            shmem_double_sum_reduce(SHMEM_TEAM_WORLD, private, private, count);
            shmem_double_sum_inscan(SHMEM_TEAM_WORLD, private, symmetric, count);
            shmem_double_max_to_all(symmetric, private, (int)count, 0, 0, n_pes, NULL, sync_array);
            shmemx_double_global_dot(SHMEM_TEAM_WORLD, &dot, private, symmetric, count);
        }
    }
}

/* A PE that waits long for another node asks it why, in allocated memory. On a busy machine that
 * may spoil some rounds. */
static void reductions_allocate_nothing_in_steady_state(void)
{
    enum { COUNT = 40000, ROUNDS = 4 };
    double *symmetric = allocate_symmetric(COUNT, sizeof *symmetric);
    is_counting = true;
    size_t before = allocations;
    double *private = allocate(COUNT, sizeof *private);
    EXPECT(allocations == before + 1);

    reduce_in_every_way(symmetric, private, COUNT);
    int quiet_rounds = 0;
    for (int round = 0; round < ROUNDS; round++) {
        before = allocations;
        reduce_in_every_way(symmetric, private, COUNT);
        quiet_rounds += allocations == before;
    }
    is_counting = false;
    EXPECT(uses_network() ? quiet_rounds > 0 : quiet_rounds == ROUNDS);
    free(private);
    shmem_free(symmetric);
}

/* A long wait looks for an MPI among the libraries that have been loaded since the last. */
static void a_program_without_mpi_is_not_searched(void)
{
    shmem_barrier_all(); /* a team's first collective allocates */
    EXPECT(dlopen("libresolv.so.2", RTLD_LAZY));
    const size_t before = allocations;
    if (my_pe == 0)
        sleep_microseconds(20000);
    is_counting = !uses_network();
    shmem_barrier_all();
    is_counting = false;
    EXPECT(allocations == before);
}

static void scratch_does_not_grow_with_the_count(void)
{
    enum { SMALL = 8 * MIB / sizeof(double), LARGE = 5 * SMALL };
    double *data = allocate(LARGE, sizeof *data);
    memset(data, 1, LARGE * sizeof *data);
    size_t peaks[2];
    for (int large = 0; large < 2; large++) {
        FOR_EACH_MODE (mode) {
            shmemx_team_set_reduce_mode(SHMEM_TEAM_WORLD, mode);
            shmem_double_sum_reduce(SHMEM_TEAM_WORLD, data, data, large ? LARGE : SMALL);
        }
        shmem_double_sum_exscan(SHMEM_TEAM_WORLD, data, data, large ? LARGE : SMALL);
        peaks[large] = process_memory("status", "VmHWM");
    }
    if (peaks[1] > peaks[0] + 4 * MIB)
        FAIL("32 MiB more data took %zu KiB more scratch", (peaks[1] - peaks[0]) / 1024);
    free(data);
}

static size_t open_files(void)
{
    DIR *directory = opendir("/proc/self/fd");
    EXPECT(directory);
    size_t count = 0;
    while (readdir(directory))
        count++;
    closedir(directory);
    return count;
}

static void use_teams_and_contexts(int teams)
{
    static double data[2000];
    for (int i = 0; i < teams; i++) {
        shmem_team_t team = strided_team(SHMEM_TEAM_WORLD, n_pes - 1, -1, n_pes);
        shmem_double_sum_reduce(team, data, data, LENGTH(data));
        for (int j = 0; j < 100; j++) {
            shmem_ctx_t ctx;
            EXPECT(shmem_team_create_ctx(team, 0, &ctx) == 0);
            if (j == 0)
                EXPECT(shmem_ctx_int_g(ctx, &n_pes, 0) == n_pes);
            shmem_ctx_destroy(ctx);
        }
        shmem_team_destroy(team);
    }
}

/* A leak shows in every batch; the first touches of UCX's buffers do not. */
static void teams_and_contexts_give_memory_back(void)
{
    use_teams_and_contexts(50);
    size_t files = open_files(), least_growth = SIZE_MAX;
    for (int batch = 0; batch < 3; batch++) {
        size_t before = process_memory("status", "VmRSS");
        use_teams_and_contexts(600);
        size_t after = process_memory("status", "VmRSS");
        size_t growth = after > before ? after - before : 0;
        least_growth = growth < least_growth ? growth : least_growth;
    }
    if (least_growth > MIB)
        FAIL("600 teams and their contexts left %zu KiB behind", least_growth / 1024);
    EXPECT(open_files() <= files);
}

static void the_heap_is_reserved_but_not_committed(void)
{
    size_t resident = process_memory("status", "VmRSS");
    char *block = shmem_malloc(256 * MIB);
    EXPECT(block);
    block[200 * MIB] = 1;
    EXPECT(process_memory("status", "VmRSS") < resident + 16 * MIB);
    shmem_free(block);
}

static void ucx_is_loaded_only_when_needed(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    EXPECT(maps);
    char line[1024];
    bool is_loaded = false;
    while (fgets(line, sizeof line, maps))
        is_loaded |= strstr(line, "/libucs.so") || strstr(line, "/libucp.so");
    fclose(maps);
    EXPECT(is_loaded == uses_network());
}

/* Of all threads of the process. A busy machine can only make it smaller. */
static long processor_microseconds(void)
{
    struct timespec now;
    EXPECT(clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now) == 0);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

enum { NAP_MICROSECONDS = 200000 };

static void an_idle_pe_uses_no_processor(void)
{
    EXPECT(shmem_int_g(&my_pe, next_pe) == next_pe);
    shmem_barrier_all();
    long before = processor_microseconds();
    sleep_microseconds(NAP_MICROSECONDS);
    EXPECT(processor_microseconds() - before < NAP_MICROSECONDS / 10);
}

/* Yielding is not enough: under a container's quota it still spends the others' share. */
static void long_waits_give_up_the_core(void)
{
    static long flag, lock;
    static const char *const ways[] = {"a reduction", "wait_until", "a lock"};
    if (my_pe == 0)
        shmem_set_lock(&lock);
    for (size_t way = 0; way < LENGTH(ways); way++) {
        shmem_barrier_all();
        long before = processor_microseconds();
        if (my_pe == 0)
            sleep_microseconds(NAP_MICROSECONDS);
        if (way == 0) {
            shmem_long_sum_reduce(SHMEM_TEAM_WORLD, &flag, &flag, 1);
        } else if (way == 1) {
            if (my_pe != 0)
                shmem_long_wait_until(&flag, SHMEM_CMP_NE, 0);
            shmem_long_atomic_set(&flag, 1, next_pe);
        } else {
            if (my_pe != 0)
                shmem_set_lock(&lock);
            shmem_clear_lock(&lock);
        }
        long used = processor_microseconds() - before;
        if (used > NAP_MICROSECONDS / 3)
            FAIL("waiting %d us for %s took %ld us of a core", NAP_MICROSECONDS, ways[way], used);
    }
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(ucx_is_loaded_only_when_needed),
        CASE(reductions_allocate_nothing_in_steady_state),
        CASE(a_program_without_mpi_is_not_searched),
        CASE(teams_and_contexts_give_memory_back),
        CASE(the_heap_is_reserved_but_not_committed),
        CASE(scratch_does_not_grow_with_the_count),
        CASE(an_idle_pe_uses_no_processor),
        CASE(long_waits_give_up_the_core),
        END_OF_CASES,
    };
    return run_cases(argc, argv, SHMEM_THREAD_SINGLE, (const struct test_case *[]){cases, NULL});
}
