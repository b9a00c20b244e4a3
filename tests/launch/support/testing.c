#include "testing.h"

#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "common/splitmix.h"

int my_pe, n_pes, next_pe, previous_pe;
bool thorough;
struct random agreed, own;
const char *const mode_names[3] = {"fast", "ordered", "exact"};

static const char *current_case = "start-up";
static uint64_t job_seed;
static uint64_t digest;

void fail(const char *file, int line, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "%s:%d: PE %d of %d failed in %s (TEST_SEED=%" PRIu64 "): %s\n", file, line,
            my_pe, n_pes, current_case, job_seed, text);
    _exit(EXIT_FAILURE);
}

uint64_t random_bits(struct random *random)
{
    return splitmix_next(&random->state);
}

size_t random_below(struct random *random, size_t limit)
{
    EXPECT(limit > 0);
    return random_bits(random) % limit;
}

size_t random_size(struct random *random, size_t limit)
{
    size_t magnitudes = 64 - (size_t)__builtin_clzll(limit | 1);
    return random_below(random, (limit >> random_below(random, magnitudes)) + 1);
}

void random_bytes(struct random *random, void *bytes, size_t count)
{
    for (size_t done = 0; done < count; done += sizeof(uint64_t)) {
        uint64_t bits = random_bits(random);
        if (count - done >= sizeof bits)
            memcpy((char *)bytes + done, &bits, sizeof bits);
        else
            memcpy((char *)bytes + done, &bits, count - done);
    }
}

uint64_t hash_bytes(uint64_t seed, const void *bytes, size_t count)
{
    const unsigned char *next = bytes;
    for (; count >= sizeof(uint64_t); count -= sizeof(uint64_t), next += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, next, sizeof word);
        seed = (seed ^ word) * 0x9e3779b97f4a7c15U;
        seed ^= seed >> 32;
    }
    for (; count > 0; count--)
        seed = (seed ^ *next++) * 0x100000001b3U;
    return random_bits(&(struct random){seed});
}

void add_to_digest(const void *bytes, size_t count)
{
    digest = hash_bytes(digest, bytes, count);
}

void expect_same_on_team(shmem_team_t team, const void *bytes, size_t count)
{
    uint64_t mine = hash_bytes(0, bytes, count);
    uint64_t largest = 0;
    EXPECT(shmem_uint64_max_reduce(team, &largest, &mine, 1) == 0);
    if (largest != mine)
        FAIL("the members of a team hold different results");
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    EXPECT(memory);
    return memory;
}

void *allocate_symmetric(size_t count, size_t size)
{
    void *memory = shmem_calloc(count, size);
    EXPECT(memory);
    return memory;
}

shmem_team_t strided_team(shmem_team_t parent, int start, int stride, int size)
{
    shmem_team_t team = SHMEM_TEAM_WORLD;
    EXPECT(shmem_team_split_strided(parent, start, stride, size, NULL, 0, &team) == 0);
    return team;
}

void die_by_signal(int number)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(number, SIG_DFL);
    raise(number);
}

void sleep_microseconds(long microseconds)
{
    struct timespec left = {microseconds / 1000000, microseconds % 1000000 * 1000};
    while (nanosleep(&left, &left) != 0)
        continue;
}

size_t process_memory(const char *file, const char *field)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/self/%s", file);
    FILE *status = fopen(path, "r");
    EXPECT(status);
    char line[256];
    size_t length = strlen(field);
    while (fgets(line, sizeof line, status))
        if (strncmp(line, field, length) == 0 && line[length] == ':') {
            fclose(status);
            return strtoul(line + length + 1, NULL, 10) * 1024;
        }
    FAIL("%s has no %s", path, field);
}

void learn_pe_numbers(void)
{
    my_pe = shmem_my_pe();
    n_pes = shmem_n_pes();
    next_pe = (my_pe + 1) % n_pes;
    previous_pe = (my_pe + n_pes - 1) % n_pes;
}

shmemx_reduce_mode_t mode_named(const char *name)
{
    FOR_EACH_MODE (mode)
        if (strcmp(name, mode_names[mode]) == 0)
            return mode;
    FAIL("there is no mode %s", name);
}

void run_scenario(const char *name, const struct test_case *scenarios)
{
    while (scenarios->name && strcmp(scenarios->name, name) != 0)
        scenarios++;
    if (!scenarios->name)
        FAIL("there is no scenario %s", name);
    current_case = name;
    scenarios->run();
}

static bool is_chosen(const char *name, int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        if (strcmp(argv[i], name) == 0)
            return true;
    return argc == 1;
}

static void run_case(const struct test_case *test)
{
    current_case = test->name;
    agreed.state = hash_bytes(job_seed * 65536 + (uint64_t)n_pes, test->name, strlen(test->name));
    own.state = hash_bytes(agreed.state, &my_pe, sizeof my_pe);
    shmemx_reduce_mode_t mode = shmemx_team_get_reduce_mode(SHMEM_TEAM_WORLD);
    if (my_pe == 0 && getenv("TEST_VERBOSE")) {
        struct timespec now;
        clock_gettime(CLOCK_MONOTONIC, &now);
        fprintf(stderr, "%ld.%03ld %s\n", (long)now.tv_sec, now.tv_nsec / 1000000, test->name);
    }
    test->run();
    shmem_barrier_all();
    EXPECT(shmemx_team_set_reduce_mode(SHMEM_TEAM_WORLD, mode) == 0);
}

int run_cases(int argc, char **argv, int thread_level, const struct test_case *const *tables)
{
    job_seed = test_seed();
    thorough = getenv("TEST_THOROUGH") != NULL;

    int provided = -1;
    EXPECT(shmem_init_thread(thread_level, &provided) == 0);
    EXPECT(provided >= thread_level);
    learn_pe_numbers();

    int count = 0;
    for (; *tables; tables++)
        for (const struct test_case *test = *tables; test->name; test++)
            if (is_chosen(test->name, argc, argv)) {
                run_case(test);
                count++;
            }
    if (count < argc - 1)
        FAIL("an argument names no case");

    current_case = "shutdown";
    add_to_digest(&my_pe, sizeof my_pe);
    shmem_uint64_sum_reduce(SHMEM_TEAM_WORLD, &digest, &digest, 1);
    shmem_finalize();
    if (my_pe == 0)
        printf("passed %d cases, digest %016" PRIx64 "\n", count, digest);
    return EXIT_SUCCESS;
}
