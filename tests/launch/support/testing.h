/* What every launched test needs: expectations, seeded random numbers and a runner. */
#ifndef TESTS_TESTING_H
#define TESTS_TESTING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <shmem.h>
#include <shmemx.h>

#include "../../common/basics.h"

/* A failed expectation ends the PE, and so the job. */
#define EXPECT(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, "%s", #condition))
#define FAIL(...) fail(__FILE__, __LINE__, __VA_ARGS__)
_Noreturn void fail(const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

struct test_case {
    const char *name;
    void (*run)(void);
};
// clang-format off
#define CASE(function) {#function, function}
#define END_OF_CASES {NULL, NULL}
// clang-format on

/* Runs the cases named in argv, or else all, between shmem_init_thread and shmem_finalize. `tables`
 * ends in NULL. PE 0 then prints "passed N cases, digest D". */
int run_cases(int argc, char **argv, int thread_level, const struct test_case *const *tables);

/* For a program that starts and ends the job in its own way. `scenarios` ends in END_OF_CASES. */
void run_scenario(const char *name, const struct test_case *scenarios);

/* Sets these four, once the library has started. run_cases does it. */
void learn_pe_numbers(void);
extern int my_pe, n_pes;
extern int next_pe, previous_pe; /* in a ring */
extern bool thorough;            /* TEST_THOROUGH is set: take as long as it needs */

extern const char *const mode_names[3];
shmemx_reduce_mode_t mode_named(const char *name);
#define FOR_EACH_MODE(mode) \
    for (shmemx_reduce_mode_t mode = SHMEMX_REDUCE_FAST; (mode) <= SHMEMX_REDUCE_EXACT; (mode)++)

struct random {
    uint64_t state;
};
/* Seeded for each case from TEST_SEED and the number of PEs. All PEs draw the same numbers from
 * `agreed`, so long as they draw equally often; `own` differs between them. */
extern struct random agreed, own;
uint64_t random_bits(struct random *random);
size_t random_below(struct random *random, size_t limit);
/* Up to `limit`, with every magnitude about as likely as any other. */
size_t random_size(struct random *random, size_t limit);
void random_bytes(struct random *random, void *bytes, size_t count);

uint64_t hash_bytes(uint64_t seed, const void *bytes, size_t count);
/* For results that must not depend on the placement of PEs. */
void add_to_digest(const void *bytes, size_t count);
void expect_same_on_team(shmem_team_t team, const void *bytes, size_t count);

/* Zero-filled, and never NULL. */
void *allocate(size_t count, size_t size);
void *allocate_symmetric(size_t count, size_t size);

shmem_team_t strided_team(shmem_team_t parent, int start, int stride, int size);
/* Without a core file, and whatever handler a sanitizer has installed. */
void die_by_signal(int number);
void sleep_microseconds(long microseconds);
/* A line of a file in /proc/self, such as "VmRSS" of "status", in bytes. */
size_t process_memory(const char *file, const char *field);

#endif
