#include "base/message.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/wait.h"

THREAD_LOCAL const char *shmemi_routine;

static int my_pe = -1;
static void (*abort_whole_job)(void), (*await_turn_to_report)(void);
static bool (*is_first_to_take_turn)(void);

/* All sequentially consistent; none is on a hot path. */
static atomic_bool has_failed, failures_are_ignored;
static bool (*_Atomic is_first_to_fail)(void);
static void (*_Atomic before_ending_job)(void);

void shmemi_message_start(int pe, void (*abort_job)(void), void (*await_turn)(void),
                          bool (*claim_report)(void))
{
    my_pe = pe;
    abort_whole_job = abort_job;
    await_turn_to_report = await_turn;
    is_first_to_take_turn = claim_report;
}

void shmemi_arbitrate_failures(bool (*is_first)(void))
{
    is_first_to_fail = is_first;
}

void shmemi_before_ending_job(void (*callback)(void))
{
    before_ending_job = callback;
}

void shmemi_ignore_failures(void)
{
    failures_are_ignored = true;
}

/* Before start-up only the launcher's environment says who we are. A launcher that runs inside a
 * Slurm job leaves Slurm's variable as it was. */
static int pe_for_messages(void)
{
    static const char *const names[] = {"PMIX_RANK", "PMI_RANK", "SLURM_PROCID"};
    for (size_t i = 0; my_pe < 0 && i < sizeof names / sizeof *names; i++) {
        const char *rank = getenv(names[i]);
        if (rank)
            return (int)strtol(rank, NULL, 10);
    }
    return max_int(my_pe, 0);
}

/* One write, so that the lines of different PEs do not mix. Without a rank, it names the PE. */
__attribute__((format(printf, 4, 0))) static void
print(int rank, const char *label, const char *routine, const char *format, va_list arguments)
{
    char line[2048];
    int head = snprintf(line, sizeof line, "ReproSHMEM: %s %d: %s%s%s", rank < 0 ? "PE" : "rank",
                        rank < 0 ? pe_for_messages() : rank, label, routine ? routine : "",
                        routine ? ": " : "");
    (void)vsnprintf(line + head, sizeof line - (size_t)head - 1, format, arguments);
    size_t length = strlen(line);
    line[length] = '\n';
    ssize_t written = write(STDERR_FILENO, line, length + 1);
    (void)written;
}

#define PRINT_ARGUMENTS(rank, label, routine)       \
    va_list arguments;                              \
    va_start(arguments, format);                    \
    print(rank, label, routine, format, arguments); \
    va_end(arguments)

void shmemi_report(const char *format, ...)
{
    PRINT_ARGUMENTS(-1, "", shmemi_routine);
}

void shmemi_warn(const char *format, ...)
{
    PRINT_ARGUMENTS(-1, "warning: ", shmemi_routine);
}

void shmemi_inform(const char *format, ...)
{
    PRINT_ARGUMENTS(-1, "", NULL);
}

bool shmemi_problem(struct problem *problem, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!has_problem(problem))
        (void)vsnprintf(problem->text, sizeof problem->text, format, arguments);
    va_end(arguments);
    return false;
}

/* Another thread may hold the lock for good, and the job must end regardless. */
static void flush_output(void)
{
    if (ftrylockfile(stdout) == 0) {
        (void)fflush(stdout);
        funlockfile(stdout);
    }
}

void shmemi_end_job(void)
{
    flush_output();
    void (*callback)(void) = before_ending_job;
    if (callback)
        callback();
    if (abort_whole_job)
        abort_whole_job();
    _exit(EXIT_FAILURE);
}

void shmemi_await_end(void)
{
    enum { PATIENCE_SECONDS = 5 };
    flush_output();
    uint64_t deadline = monotonic_now() + PATIENCE_SECONDS * SECOND;
    while (failures_are_ignored || monotonic_now() < deadline)
        nanosleep(&(struct timespec){.tv_sec = 1}, NULL);
    shmemi_end_job();
}

static bool may_report_failure(void)
{
    bool (*is_first)(void) = is_first_to_fail;
    if (!is_first && await_turn_to_report) {
        await_turn_to_report();
        is_first = is_first_to_take_turn;
    }
    return !failures_are_ignored && !atomic_exchange(&has_failed, true) &&
           (!is_first || is_first());
}

void shmemi_fail(const char *format, ...)
{
    flush_output();
    if (!may_report_failure())
        shmemi_await_end();
    PRINT_ARGUMENTS(-1, "", shmemi_routine);
    shmemi_end_job();
}

void shmemi_refuse(struct refusal *refusal, enum fault fault, const char *format, ...)
{
    if (is_refused(refusal))
        return;
    refusal->fault = fault;
    flush_output();
    PRINT_ARGUMENTS(refusal->rank, "", shmemi_routine);
}

void *shmemi_allocate(size_t count, size_t size)
{
    void *memory = calloc(max_size(count, 1), max_size(size, 1));
    if (!memory)
        shmemi_fail("no memory for %zu items of %zu bytes: free some, or raise ulimit -v", count,
                    size);
    return memory;
}
