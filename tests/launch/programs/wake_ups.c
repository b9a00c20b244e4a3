/* Takes the limits off the library's sleeps, so that a wait which nobody wakes never ends. */
#include <dlfcn.h>
#include <linux/futex.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "support/testing.h"

enum { LATE_MICROSECONDS = 30000 };

static _Thread_local bool sleeps_soundly;
static _Thread_local long wake_calls;

/* The first sleep on a bell is shorter than this, and needs its limit. */
static const struct timespec *limit_for(const struct timespec *asked)
{
    return sleeps_soundly && asked && (asked->tv_sec || asked->tv_nsec > 60000) ? NULL : asked;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,performance-no-int-to-ptr)
__attribute__((no_sanitize("address"))) long syscall(long number, ...)
{
    long (*call)(long, ...), words[6];
    *(void **)&call = dlsym(RTLD_NEXT, "syscall");
    va_list arguments;
    va_start(arguments, number);
    for (size_t i = 0; i < LENGTH(words); i++)
        words[i] = va_arg(arguments, long);
    va_end(arguments);
    if (number == SYS_futex && (int)words[1] == FUTEX_WAIT)
        words[3] = (long)limit_for((const struct timespec *)words[3]);
    wake_calls += number == SYS_futex && (int)words[1] == FUTEX_WAKE;
    return call(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

int ppoll(struct pollfd *fds, nfds_t count, const struct timespec *timeout, const sigset_t *mask)
{
    __typeof__(ppoll) *call;
    *(void **)&call = dlsym(RTLD_NEXT, "ppoll");
    return call(fds, count, limit_for(timeout), mask);
}

int nanosleep(const struct timespec *length, struct timespec *left)
{
    __typeof__(nanosleep) *call;
    *(void **)&call = dlsym(RTLD_NEXT, "nanosleep");
    EXPECT(!sleeps_soundly); /* nobody could end it */
    return call(length, left);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name,performance-no-int-to-ptr)

static void let_others_fall_asleep(int late_pe)
{
    sleeps_soundly = false;
    shmem_barrier_all();
    if (my_pe == late_pe)
        sleep_microseconds(LATE_MICROSECONDS);
    sleeps_soundly = my_pe != late_pe;
}

static void a_late_member_wakes_the_others(void)
{
    for (int late_pe = 0; late_pe < n_pes; late_pe++) {
        shmem_team_t unused_team = strided_team(SHMEM_TEAM_WORLD, 0, 1, n_pes);
        int sum = 1;
        let_others_fall_asleep(late_pe);
        shmem_barrier_all();
        let_others_fall_asleep(late_pe);
        shmem_int_sum_reduce(unused_team, &sum, &sum, 1);
        sleeps_soundly = false;
        EXPECT(sum == n_pes);
        shmem_team_destroy(unused_team);
    }
}

enum { WAYS_TO_WRITE = 8 };

static void write_in_one_way(int way, uint64_t *flag, const uint64_t *value, int pe)
{
    switch (way) {
    case 0:
        shmem_uint64_p(flag, *value, pe);
        break;
    case 1:
        shmem_uint64_put_nbi(flag, value, 1, pe);
        break;
    case 2:
        shmem_uint64_iput(flag, value, 2, 2, 1, pe);
        break;
    case 3:
        shmem_uint64_atomic_inc(flag, pe);
        break;
    case 4:
        shmem_uint64_atomic_swap(flag, *value, pe);
        break;
    case 5:
        shmem_uint64_put_signal(flag + 1, value, 1, flag, *value, SHMEM_SIGNAL_SET, pe);
        break;
    case 6:
        shmem_uint64_put_signal(flag, value, 1, flag + 1, 1, SHMEM_SIGNAL_ADD, pe);
        break;
    default:
        /* The sleeper is woken for nothing, and must be woken again. */
        shmem_uint64_p(flag + 1, 0, pe);
        sleep_microseconds(LATE_MICROSECONDS / 4);
        shmem_uint64_p(flag, *value, pe);
    }
}

static void every_kind_of_write_wakes_its_target(void)
{
    static uint64_t flag[2];
    for (uint64_t round = 1; round <= WAYS_TO_WRITE; round++) {
        let_others_fall_asleep(0);
        for (int pe = 1; my_pe == 0 && pe < n_pes; pe++)
            write_in_one_way((int)round - 1, flag, &round, pe);
        if (my_pe != 0)
            shmem_uint64_wait_until(flag, SHMEM_CMP_EQ, round);
        sleeps_soundly = false;
        shmem_quiet();
    }
}

static void a_lock_wakes_its_next_holder(void)
{
    static long lock, holders;
    if (my_pe == 0)
        shmem_set_lock(&lock);
    let_others_fall_asleep(0);
    if (my_pe != 0)
        shmem_set_lock(&lock);
    sleeps_soundly = false;
    shmem_long_p(&holders, shmem_long_g(&holders, 0) + 1, 0);
    shmem_clear_lock(&lock);
    shmem_barrier_all();
    EXPECT(shmem_long_g(&holders, 0) == n_pes);
}

/* An earlier wait may have left the bell armed, for one ring. */
static void a_target_that_is_awake_costs_no_system_call(void)
{
    static long word;
    shmem_barrier_all();
    wake_calls = 0;
    for (long i = 0; i < 1000; i++) {
        shmem_long_p(&word, i, my_pe);
        shmem_long_atomic_add(&word, i, my_pe);
    }
    EXPECT(wake_calls <= 1);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(a_late_member_wakes_the_others),
        CASE(every_kind_of_write_wakes_its_target),
        CASE(a_lock_wakes_its_next_holder),
        CASE(a_target_that_is_awake_costs_no_system_call),
        END_OF_CASES,
    };
    return run_cases(argc, argv, SHMEM_THREAD_SINGLE, (const struct test_case *[]){cases, NULL});
}
