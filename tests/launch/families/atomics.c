/* Each atomic operation alone, and then under contention from every PE. */
#include <stdlib.h>

#include "cases.h"
#include "support/buffers.h"
#include "support/types.h"

/* Each check works on a cell at the next PE, which nobody else touches. */
#define ATOMIC(name, operation, ...) ON(ctx, name##_atomic_##operation, __VA_ARGS__, next_pe)
#define EXPECT_NBI(name, expected, operation, ...)            \
    do {                                                      \
        ATOMIC(name, operation##_nbi, &fetched, __VA_ARGS__); \
        quiet_on(ctx);                                        \
        EXPECT(fetched == (expected));                        \
    } while (0)
#define POST(name, operation, ...)            \
    do {                                      \
        ATOMIC(name, operation, __VA_ARGS__); \
        quiet_on(ctx);                        \
    } while (0)

#define EXCHANGING(name, type)                                      \
    static void exchanging_##name(shmem_ctx_t ctx, void *cell)      \
    {                                                               \
        type a = (type)-77 / 3, b = (type)(my_pe + 1), fetched = 0; \
        POST(name, set, cell, a);                                   \
        EXPECT(ATOMIC(name, fetch, cell) == a);                     \
        EXPECT(ATOMIC(name, swap, cell, b) == a);                   \
        EXPECT_NBI(name, b, swap, cell, a);                         \
        EXPECT_NBI(name, a, fetch, cell);                           \
    }

#define COUNTING(name, type)                                                      \
    static void counting_##name(shmem_ctx_t ctx, void *cell)                      \
    {                                                                             \
        type high = (type)1 << (8 * sizeof(type) - 2), fetched = 0;               \
        POST(name, set, cell, (type)-2);                                          \
        POST(name, inc, cell);                                                    \
        EXPECT(ATOMIC(name, fetch_inc, cell) == (type)-1);                        \
        EXPECT_NBI(name, 0, fetch_inc, cell);                                     \
        POST(name, add, cell, high);                                              \
        EXPECT(ATOMIC(name, fetch_add, cell, (type)-3) == high + 1);              \
        EXPECT_NBI(name, high - 2, fetch_add, cell, 7);                           \
        EXPECT(ATOMIC(name, compare_swap, cell, 5, 9) == high + 5);               \
        EXPECT(ATOMIC(name, compare_swap, cell, high + 5, (type)-9) == high + 5); \
        EXPECT_NBI(name, (type)-9, compare_swap, cell, 9, 1);                     \
        EXPECT_NBI(name, (type)-9, compare_swap, cell, (type)-9, 2);              \
        EXPECT(ATOMIC(name, fetch, cell) == 2);                                   \
    }

#define BITWISE_STEPS(name, type, operation, symbol)                     \
    do {                                                                 \
        type value = (type)random_bits(&own), bits[3], fetched = 0;      \
        random_bytes(&own, bits, sizeof bits);                           \
        POST(name, set, cell, value);                                    \
        POST(name, operation, cell, bits[0]);                            \
        value symbol bits[0];                                            \
        EXPECT(ATOMIC(name, fetch_##operation, cell, bits[1]) == value); \
        value symbol bits[1];                                            \
        EXPECT_NBI(name, value, fetch_##operation, cell, bits[2]);       \
        value symbol bits[2];                                            \
        EXPECT(ATOMIC(name, fetch, cell) == value);                      \
    } while (0)
#define BITWISE(name, type)                                 \
    static void bitwise_##name(shmem_ctx_t ctx, void *cell) \
    {                                                       \
        BITWISE_STEPS(name, type, and, &=);                 \
        BITWISE_STEPS(name, type, or, |=);                  \
        BITWISE_STEPS(name, type, xor, ^=);                 \
    }

#define OLD_EXCHANGING(name, type)                                 \
    static void old_exchanging_##name(shmem_ctx_t ctx, void *cell) \
    {                                                              \
        (void)ctx;                                                 \
        shmem_##name##_set(cell, (type)-5, next_pe);               \
        shmem_quiet();                                             \
        EXPECT(shmem_##name##_swap(cell, 4, next_pe) == (type)-5); \
        EXPECT(shmem_##name##_fetch(cell, next_pe) == 4);          \
    }

#define OLD_COUNTING(name, type)                                       \
    static void old_counting_##name(shmem_ctx_t ctx, void *cell)       \
    {                                                                  \
        (void)ctx;                                                     \
        shmem_##name##_set(cell, (type)-5, next_pe);                   \
        shmem_fence();                                                 \
        shmem_##name##_add(cell, 10, next_pe);                         \
        shmem_##name##_inc(cell, next_pe);                             \
        shmem_quiet();                                                 \
        EXPECT(shmem_##name##_fadd(cell, 2, next_pe) == 6);            \
        EXPECT(shmem_##name##_finc(cell, next_pe) == 8);               \
        EXPECT(shmem_##name##_cswap(cell, 9, (type)-1, next_pe) == 9); \
        EXPECT(shmem_##name##_fetch(cell, next_pe) == (type)-1);       \
    }

ATOMIC_TYPES(EXCHANGING)
FLOAT_ATOMIC_TYPES(EXCHANGING)
ATOMIC_TYPES(COUNTING)
BITWISE_ATOMIC_TYPES(BITWISE)
ATOMIC_TYPES(OLD_EXCHANGING)
FLOAT_ATOMIC_TYPES(OLD_EXCHANGING)
ATOMIC_TYPES(OLD_COUNTING)

#define EXCHANGING_ROW(name, type) {exchanging_##name, sizeof(type)},
#define COUNTING_ROW(name, type) {counting_##name, sizeof(type)},
#define BITWISE_ROW(name, type) {bitwise_##name, sizeof(type)},
#define OLD_EXCHANGING_ROW(name, type) {old_exchanging_##name, sizeof(type)},
#define OLD_COUNTING_ROW(name, type) {old_counting_##name, sizeof(type)},
// clang-format off
static const struct {
    void (*run)(shmem_ctx_t ctx, void *cell);
    size_t size;
} checks[] = {
    ATOMIC_TYPES(EXCHANGING_ROW) FLOAT_ATOMIC_TYPES(EXCHANGING_ROW) ATOMIC_TYPES(COUNTING_ROW)
    BITWISE_ATOMIC_TYPES(BITWISE_ROW) ATOMIC_TYPES(OLD_EXCHANGING_ROW)
    FLOAT_ATOMIC_TYPES(OLD_EXCHANGING_ROW) ATOMIC_TYPES(OLD_COUNTING_ROW)
};
// clang-format on

static void every_atomic_operation(void)
{
    shmem_ctx_t ctx;
    EXPECT(shmem_ctx_create(SHMEM_CTX_PRIVATE, &ctx) == 0);
    for (size_t i = 0; i < 2 * LENGTH(checks); i++) {
        struct placement placement = arrange(ALL_ALIKE, &agreed, my_pe, n_pes);
        placement.memory[DEST] = random_below(&agreed, 2) ? HEAP : STATIC;
        size_t size = checks[i / 2].size;
        void *cell = take_buffer(&placement, DEST, size, size);
        shmem_sync_all();
        checks[i / 2].run(i % 2 ? ctx : SHMEM_CTX_INVALID, cell);
        shmem_sync_all();
        expect_guards(cell, size);
    }
    shmem_ctx_destroy(ctx);
}

/* PE 0 is near for some PEs and far for others, so both mechanisms meet on one word. */
static void contended_tickets_are_all_different(void)
{
    enum { TICKETS = 300 };
    size_t total = (size_t)n_pes * TICKETS;
    long *counter = allocate_symmetric(1, sizeof *counter);
    int *drawn = allocate(total, sizeof *drawn);
    for (int i = 0; i < TICKETS; i++) {
        long ticket = shmem_long_atomic_fetch_inc(counter, 0);
        EXPECT(ticket >= 0 && (size_t)ticket < total);
        drawn[ticket]++;
    }
    shmem_int_sum_reduce(SHMEM_TEAM_WORLD, drawn, drawn, total);
    for (size_t i = 0; i < total; i++)
        EXPECT(drawn[i] == 1);
    free(drawn);
    shmem_free(counter);
}

static void add_by_compare_and_swap(int *word, int pe)
{
    for (int guess = 0;;) {
        int seen = shmem_int_atomic_compare_swap(word, guess, guess + 1, pe);
        if (seen == guess)
            return;
        guess = seen;
    }
}

/* Near PEs are much the quicker, so they go on until the last far one has finished. */
static void contended_updates_lose_nothing(void)
{
    enum { ROUNDS = 200 };
    static struct {
        uint64_t sum, parity, token;
        int count, finished;
    } shared;
    uint64_t totals[4] = {0}; /* added, counted, tokens taken less given, flipped */
    int target = n_pes - 1;
    for (int round = 0; round < ROUNDS || shmem_int_atomic_fetch(&shared.finished, target) < n_pes;
         round++) {
        uint64_t value = random_bits(&own);
        shmem_uint64_atomic_add(&shared.sum, value, target);
        shmem_uint64_atomic_xor(&shared.parity, value, target);
        totals[0] += value;
        totals[2] += shmem_uint64_atomic_swap(&shared.token, value, target) - value;
        totals[3] ^= value;
        if (round < 20)
            add_by_compare_and_swap(&shared.count, target);
        totals[1] += round < 20;
        if (round == ROUNDS - 1)
            shmem_int_atomic_inc(&shared.finished, target);
        if (round >= ROUNDS && round % 64 == 0)
            sleep_microseconds(200);
    }
    shmem_barrier_all();
    shmem_uint64_sum_reduce(SHMEM_TEAM_WORLD, totals, totals, 3);
    shmem_uint64_xor_reduce(SHMEM_TEAM_WORLD, &totals[3], &totals[3], 1);
    if (my_pe == target) {
        EXPECT(shared.sum == totals[0] && (uint64_t)shared.count == totals[1]);
        EXPECT(shared.token + totals[2] == 0 && shared.parity == totals[3]);
    }
}

const struct test_case atomic_cases[] = {
    CASE(every_atomic_operation),
    CASE(contended_tickets_are_all_different),
    CASE(contended_updates_lose_nothing),
    END_OF_CASES,
};
