/* Distributed locks. */
#include "cases.h"

/* The increment is a get and a put, which only the lock keeps together and completes. */
static void locks_exclude_and_complete_puts(void)
{
    enum { ROUNDS = 40, LOCKS = 2 };
    static long static_lock, counters[LOCKS];
    long *locks[LOCKS] = {&static_lock, allocate_symmetric(1, sizeof(long))};
    for (int round = 0; round < ROUNDS * LOCKS; round++) {
        int which = (round + my_pe) % LOCKS;
        int home = which * (n_pes - 1);
        if (random_below(&own, 3) || shmem_test_lock(locks[which]) != 0)
            shmem_set_lock(locks[which]);
        long count = shmem_long_g(&counters[which], home);
        if (random_below(&own, 8) == 0)
            sleep_microseconds(50);
        shmem_long_p(&counters[which], count + 1, home);
        shmem_clear_lock(locks[which]);
    }
    shmem_barrier_all();
    EXPECT(shmem_long_g(&counters[0], 0) == ROUNDS * n_pes);
    EXPECT(shmem_long_g(&counters[1], n_pes - 1) == ROUNDS * n_pes);
    shmem_free(locks[1]);
}

static void test_lock_fails_only_on_a_held_lock(void)
{
    static long locks[2];
    for (int holder = 0; holder < n_pes; holder++) {
        if (my_pe == holder)
            EXPECT(shmem_test_lock(&locks[0]) == 0);
        shmem_barrier_all();
        if (my_pe != holder)
            EXPECT(shmem_test_lock(&locks[0]) == 1);
        shmem_set_lock(&locks[1]);
        shmem_clear_lock(&locks[1]);
        shmem_barrier_all();
        if (my_pe == holder)
            shmem_clear_lock(&locks[0]);
        shmem_barrier_all();
    }
}

/* A PE that releases the lock and at once asks again must come after all who were waiting. They
 * cannot say that they are queued, only that they are about to be, so a round may be repeated. */
static void locks_are_first_come_first_served(void)
{
    static long lock, served;
    int overtook = 1;
    for (long patience = 10000; overtook && patience < 2000000; patience *= 4) {
        served = 0;
        if (my_pe == 0)
            shmem_set_lock(&lock);
        shmem_barrier_all();
        if (my_pe == 0) {
            sleep_microseconds(patience);
            shmem_clear_lock(&lock);
        }
        shmem_set_lock(&lock);
        long place = shmem_long_atomic_fetch_inc(&served, 0);
        shmem_clear_lock(&lock);
        overtook = my_pe == 0 && place != n_pes - 1;
        shmem_int_max_reduce(SHMEM_TEAM_WORLD, &overtook, &overtook, 1);
    }
    EXPECT(!overtook);
}

const struct test_case lock_cases[] = {
    CASE(locks_exclude_and_complete_puts),
    CASE(test_lock_fails_only_on_a_held_lock),
    CASE(locks_are_first_come_first_served),
    END_OF_CASES,
};
