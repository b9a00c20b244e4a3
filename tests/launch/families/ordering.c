/* When data arrive: fence, quiet, signals, barriers, and progress without the target's help. */
#include <stdatomic.h>
#include <stdlib.h>

#include "cases.h"

enum { WORDS = 20000, ROUNDS = 30 };

static long source[WORDS];

static size_t fill_source(long value)
{
    size_t count = 1 + random_size(&agreed, WORDS - 1);
    for (size_t i = 0; i < count; i++)
        source[i] = value;
    return count;
}

static void expect_all(const long *data, size_t count, long value)
{
    while (count-- > 0)
        EXPECT(data[count] == value);
}

/* The flag is static and the data are on the heap, so the order must hold between segments. */
static void fence_orders_data_before_a_flag(void)
{
    static long flag;
    long *data = allocate_symmetric(WORDS, sizeof *data);
    shmem_ctx_t ctx;
    EXPECT(shmem_ctx_create(0, &ctx) == 0);
    for (long round = 1; round <= ROUNDS; round++) {
        size_t count = fill_source(round);
        if (round % 2) {
            shmem_long_put(data, source, count, next_pe);
            shmem_fence();
            shmem_long_atomic_set(&flag, round, next_pe);
        } else {
            shmem_ctx_long_put_nbi(ctx, data, source, count, next_pe);
            shmem_ctx_fence(ctx);
            shmem_ctx_long_p(ctx, &flag, round, next_pe);
        }
        shmem_long_wait_until(&flag, SHMEM_CMP_EQ, round);
        expect_all(data, count, round);
        shmem_ctx_quiet(ctx);
        shmem_barrier_all();
    }
    shmem_ctx_destroy(ctx);
    shmem_free(data);
}

static void fence_orders_a_small_put_after_a_large_one(void)
{
    long *data = allocate_symmetric(WORDS, sizeof *data);
    for (long round = 1; round <= ROUNDS; round++) {
        size_t count = fill_source(round);
        shmem_long_put_nbi(data, source, count, next_pe);
        shmem_fence();
        shmem_long_p(&data[count - 1], -round, next_pe);
        shmem_barrier_all();
        expect_all(data, count - 1, round);
        EXPECT(data[count - 1] == -round);
        shmem_sync_all();
    }
    shmem_free(data);
}

/* A third PE, told after the quiet, must find the data at their target. */
static void quiet_completes_puts_for_everyone(void)
{
    static long flag;
    long *data = allocate_symmetric(WORDS, sizeof *data);
    for (long round = 1; round <= ROUNDS; round++) {
        size_t count = fill_source(round);
        shmem_long_put_nbi(data, source, count, next_pe);
        if (round % 3 == 0)
            shmem_quiet();
        else if (round % 3 == 1)
            shmem_pe_quiet((int[]){my_pe, next_pe}, 2);
        else
            shmem_ctx_pe_quiet(SHMEM_CTX_DEFAULT, &next_pe, 1);
        source[count - 1] = 0;
        shmem_long_atomic_set(&flag, round, previous_pe);
        shmem_long_wait_until(&flag, SHMEM_CMP_EQ, round);
        EXPECT(shmem_long_g(&data[count - 1], (my_pe + 2) % n_pes) == round);
        shmem_barrier_all();
    }
    shmem_pe_quiet(NULL, 0);
    shmem_free(data);
}

static void many_operations_in_flight(void)
{
    enum { OPERATIONS = 3000 };
    long *data = allocate_symmetric(OPERATIONS, sizeof *data);
    long *fetched = allocate(OPERATIONS, sizeof *fetched);
    for (long i = 0; i < OPERATIONS; i++)
        shmem_long_p(&data[i], i, next_pe);
    shmem_barrier_all();
    for (long i = 0; i < OPERATIONS; i++)
        shmem_long_get_nbi(&fetched[i], &data[i], 1, previous_pe);
    shmem_quiet();
    for (long i = 0; i < OPERATIONS; i++)
        EXPECT(data[i] == i && fetched[i] == i);
    free(fetched);
    shmem_free(data);
}

/* When all PEs flood one, its queue is full and their operations wait unsent. */
static void quiet_completes_operations_that_found_no_room(void)
{
    enum { BURSTS = 40, OPERATIONS = 150 };
    static long data[OPERATIONS], fetched[OPERATIONS];
    for (long i = 0; i < OPERATIONS; i++)
        data[i] = i + 1;
    shmem_barrier_all();
    for (long burst = 0; burst < BURSTS; burst++) {
        for (long i = 0; i < OPERATIONS; i++) {
            fetched[i] = 0;
            shmem_long_get_nbi(&fetched[i], &data[i], 1, 0);
        }
        shmem_quiet();
        for (long i = OPERATIONS; i-- > 0;)
            EXPECT(fetched[i] == i + 1);
    }
    shmem_barrier_all();
}

static void signals_set_and_add(void)
{
    static uint64_t signal;
    static long word;
    const uint64_t high = 1ULL << 63;
    shmem_long_put_signal(&word, &(long){42}, 1, &signal, high, SHMEM_SIGNAL_SET, next_pe);
    EXPECT(shmem_signal_wait_until(&signal, SHMEM_CMP_GT, 1) == high && word == 42);
    shmem_barrier_all();
    shmem_signal_set(&signal, 5, next_pe);
    shmem_fence();
    shmem_ctx_signal_set(SHMEM_CTX_DEFAULT, &signal, 7, next_pe);
    shmem_barrier_all();
    EXPECT(shmem_signal_fetch(&signal) == 7);
    shmem_barrier_all();

    for (int i = 0; i < 100; i++) {
        shmem_signal_add(&signal, 1, 0);
        shmem_ctx_signal_add(SHMEM_CTX_DEFAULT, &signal, 2, 0);
        shmem_putmem_signal(&word, &word, 0, &signal, 4, SHMEM_SIGNAL_ADD, 0);
    }
    uint64_t total = 7 + 700 * (uint64_t)n_pes;
    if (my_pe == 0)
        EXPECT(shmem_signal_wait_until(&signal, SHMEM_CMP_GE, total) == total);
}

static void barriers_wait_for_the_slowest_and_complete_puts(void)
{
    static long sync_array[SHMEM_BARRIER_SYNC_SIZE];
    long *stamps = allocate_symmetric((size_t)n_pes, sizeof *stamps);
    for (long round = 1; round <= ROUNDS; round++) {
        if (random_below(&agreed, (size_t)n_pes) == (size_t)my_pe)
            sleep_microseconds(300);
        for (int pe = 0; pe < n_pes; pe++)
            shmem_long_p(&stamps[my_pe], round, pe);
        if (round % 5 >= 2)
            shmem_quiet();
        switch (round % 5) {
        case 0:
            shmem_barrier_all();
            break;
        case 1:
            shmem_barrier(0, 0, n_pes, sync_array);
            break;
        case 2:
            shmem_sync(0, 0, n_pes, sync_array);
            break;
        case 3:
            shmem_sync_all();
            break;
        default:
            EXPECT(shmem_sync(SHMEM_TEAM_WORLD) == 0);
        }
        for (int pe = 0; pe < n_pes; pe++)
            EXPECT(((volatile long *)stamps)[pe] >= round);
        expect_all(sync_array, LENGTH(sync_array), SHMEM_SYNC_VALUE);
    }
    shmem_free(stamps);
}

/* All PEs but one stay out of the library until it has finished with them. */
static void operations_complete_while_the_target_computes(void)
{
    static _Atomic long released;
    static long counter;
    long *data = allocate_symmetric(WORDS, sizeof *data);
    for (int pe = 1; my_pe == 0 && pe < n_pes; pe++) {
        for (size_t i = 0; i < WORDS; i++)
            source[i] = pe;
        shmem_long_put(data, source, WORDS, pe);
        shmem_quiet();
        shmem_long_get(data, data, WORDS, pe);
        expect_all(data, WORDS, pe);
        EXPECT(shmem_long_atomic_fetch_add(&counter, 3, pe) == 0);
        shmem_long_atomic_set((long *)&released, 1, pe);
        shmem_quiet();
    }
    while (my_pe != 0 && !atomic_load(&released))
        sleep_microseconds(100);
    EXPECT(my_pe == 0 || (counter == 3 && data[WORDS - 1] == my_pe));
    shmem_free(data);
}

/* The reverse: the origin leaves the library with a put issued, and waits for an answer to it. */
static void puts_arrive_while_the_origin_computes(void)
{
    static _Atomic long ball;
    long *data = allocate_symmetric(WORDS, sizeof *data);
    for (long lap = 1; lap <= 3; lap++) {
        while (atomic_load(&ball) < lap - (my_pe == 0))
            sleep_microseconds(100);
        shmem_long_put(data, source, WORDS, next_pe);
        shmem_fence();
        shmem_long_atomic_set((long *)&ball, lap, next_pe);
    }
    shmem_free(data);
    EXPECT(atomic_load(&ball) == 3);
}

const struct test_case ordering_cases[] = {
    CASE(fence_orders_data_before_a_flag),
    CASE(fence_orders_a_small_put_after_a_large_one),
    CASE(quiet_completes_puts_for_everyone),
    CASE(many_operations_in_flight),
    CASE(quiet_completes_operations_that_found_no_room),
    CASE(signals_set_and_add),
    CASE(barriers_wait_for_the_slowest_and_complete_puts),
    CASE(operations_complete_while_the_target_computes),
    CASE(puts_arrive_while_the_origin_computes),
    END_OF_CASES,
};
