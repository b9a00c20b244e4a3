/* Sleeping on a word of memory, which may be shared between processes. */
#ifndef BASE_FUTEX_H
#define BASE_FUTEX_H

#include <limits.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* Sleeps if the word has that value, without a limit if longest is NULL. It may wake early. */
static inline void futex_wait(atomic_uint *word, unsigned value, const struct timespec *longest)
{
    (void)syscall(SYS_futex, word, FUTEX_WAIT, value, longest, NULL, 0);
}

static inline void futex_wake_all(atomic_uint *word)
{
    (void)syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

#endif
