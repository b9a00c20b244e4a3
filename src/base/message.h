/* Errors and warnings. Each is one line on stderr that names the PE and the public routine. */
#ifndef BASE_MESSAGE_H
#define BASE_MESSAGE_H

#include <stdatomic.h>

#include "base/common.h"

/* The public routine that this thread is in. */
extern HIDDEN THREAD_LOCAL const char *shmemi_routine;

/* Why something could not be done, kept for a caller that decides whether to end the job. */
struct problem {
    char text[1024];
};

/* Keeps the first problem only. Returns false, so that a failing function can return it. */
PRINTF_LIKE(2) bool shmemi_problem(struct problem *problem, const char *format, ...);

static inline bool has_problem(const struct problem *problem)
{
    return problem->text[0] != '\0';
}

PRINTF_LIKE(1) void shmemi_report(const char *format, ...);
PRINTF_LIKE(1) void shmemi_warn(const char *format, ...);
PRINTF_LIKE(1) void shmemi_inform(const char *format, ...); /* names no routine */
/* Reports and ends the job. */
PRINTF_LIKE(1) __attribute__((cold)) _Noreturn void shmemi_fail(const char *format, ...);
/* Ends the job for a reason that has been reported. */
_Noreturn void shmemi_end_job(void);
/* Waits for the end that another thread or PE is bringing about. */
_Noreturn void shmemi_await_end(void);

/* Classes of misuse. They have the numbers of MPI_ERR_BUFFER, _COUNT and _COMM, which are the same
 * in Open MPI, in MPICH and in MPI 5's standard binary interface. The Fortran module relies on it.
 * MPIs differ in the number of MPI_ERR_OTHER, so the table of MPI's calls translates ours. */
enum fault { NO_FAULT, FAULT_BUFFER = 1, FAULT_COUNT = 2, FAULT_OTHER = 3, FAULT_COMM = 5 };

/* Where a routine of a communicator notes a misuse, since MPI's error handler decides what follows.
 * Only the first is reported. Other routines have none, and end the job. */
struct refusal {
    int rank; /* in the communicator, or -1 */
    enum fault fault;
};

PRINTF_LIKE(3)
__attribute__((cold)) void shmemi_refuse(struct refusal *refusal, enum fault fault,
                                         const char *format, ...);

#define REFUSE(refusal, fault, ...) \
    ((refusal) ? shmemi_refuse(refusal, fault, __VA_ARGS__) : shmemi_fail(__VA_ARGS__))

static inline bool is_refused(const struct refusal *refusal)
{
    return refusal && refusal->fault != NO_FAULT;
}

/* Zeroed memory, or the end of the job. */
__attribute__((returns_nonnull)) void *shmemi_allocate(size_t count, size_t size);

/* PEs often fail alike, and only one should say so. Until they can ask each other, they take turns:
 * every thread that fails calls await_turn. The PE's first then calls claim_report, and reports if
 * that agrees. The functions may be NULL. */
void shmemi_message_start(int pe, void (*abort_job)(void), void (*await_turn)(void),
                          bool (*claim_report)(void));
/* From now on, a PE that fails reports only if this says that it is the first. After NULL, PEs take
 * turns again. */
void shmemi_arbitrate_failures(bool (*is_first)(void));
/* Has this called first whenever the PE ends the job. NULL for nothing. */
void shmemi_before_ending_job(void (*callback)(void));
/* From now on failures are the expected effects of an orderly exit. */
void shmemi_ignore_failures(void);

#endif
