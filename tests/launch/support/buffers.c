#include "buffers.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum {
    GUARD = 128,
    MAX_OFFSET = 17,
    ARENA = MAX_BUFFER_BYTES + 4096,
    STACK_NEEDED = 2 * ROLES * ARENA,
};

const char *const memory_names[MEMORY_KINDS] = {"heap", "static", "stack", "malloc"};

static alignas(64) char static_arenas[ROLES * ARENA];
static char *arenas[MEMORY_KINDS];

static struct placement random_placement(struct random *random)
{
    struct placement placement = {.in_place = random_below(random, 3) == 0};
    for (int role = 0; role < ROLES; role++) {
        placement.memory[role] = (enum memory)random_below(random, MEMORY_KINDS);
        placement.offset[role] = random_below(random, MAX_OFFSET + 1);
    }
    return placement;
}

struct placement arrange(enum arrangement arrangement, struct random *choices, int rank, int size)
{
    struct random common = {random_bits(choices)};
    struct random private = {hash_bytes(common.state, &rank, sizeof rank)};
    struct placement heap = {.in_place = arrangement == ALL_HEAP_IN_PLACE};
    switch (arrangement) {
    case ALL_ALIKE:
        return random_placement(&common);
    case ONE_UNLIKE:
        return (size_t)rank == random_below(&common, (size_t)size) ? random_placement(&common)
                                                                   : heap;
    case ALL_UNLIKE:
        return random_placement(&private);
    default:
        return heap;
    }
}

struct placement arrange_at_random(struct random *choices, int rank, int size)
{
    return arrange((enum arrangement)random_below(choices, ARRANGEMENTS), choices, rank, size);
}

void *take_buffer(const struct placement *placement, enum role role, size_t alignment, size_t bytes)
{
    EXPECT(bytes <= MAX_BUFFER_BYTES);
    char *buffer = arenas[placement->memory[role]] + (size_t)role * ARENA + GUARD +
                   placement->offset[role] * alignment;
    memset(buffer - GUARD, POISON, GUARD + bytes + GUARD);
    return buffer;
}

bool is_poison(const void *bytes, size_t count)
{
    const unsigned char *first = bytes;
    return count == 0 || (*first == POISON && memcmp(first, first + 1, count - 1) == 0);
}

void expect_guards(const void *buffer, size_t bytes)
{
    if (!is_poison((const char *)buffer - GUARD, GUARD))
        FAIL("bytes before a buffer of %zu were overwritten", bytes);
    if (!is_poison((const char *)buffer + bytes, GUARD))
        FAIL("bytes after a buffer of %zu were overwritten", bytes);
}

__attribute__((noinline)) static int run_above_stack_arenas(int argc, char **argv,
                                                            const struct test_case *const *tables)
{
    alignas(64) char stack_arenas[ROLES * ARENA];
    shmem_init();
    arenas[HEAP] = shmem_align(64, sizeof stack_arenas);
    arenas[STATIC] = static_arenas;
    arenas[STACK] = stack_arenas;
    arenas[MALLOC] = allocate(ROLES, ARENA);
    EXPECT(arenas[HEAP]);

    int status = run_cases(argc, argv, SHMEM_THREAD_SINGLE, tables);

    free(arenas[MALLOC]);
    shmem_free(arenas[HEAP]);
    memset(arenas, 0, sizeof arenas);
    shmem_finalize();
    return status;
}

int run_cases_with_buffers(int argc, char **argv, const struct test_case *const *tables)
{
    struct rlimit stack;
    EXPECT(getrlimit(RLIMIT_STACK, &stack) == 0);
    if (stack.rlim_cur < STACK_NEEDED) {
        stack.rlim_cur = STACK_NEEDED;
        EXPECT(setrlimit(RLIMIT_STACK, &stack) == 0);
    }
    return run_above_stack_arenas(argc, argv, tables);
}
