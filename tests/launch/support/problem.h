/* A reduction or scan with known inputs and results.
 *
 * The oracle is slow, so a problem has few columns (one value from each member), and an array of
 * any length repeats them. Their number is prime and each call starts at another one, so that data
 * from the wrong place or from an earlier call show. */
#ifndef TESTS_PROBLEM_H
#define TESTS_PROBLEM_H

#include "buffers.h"
#include "routines.h"
#include "values.h"

enum { COLUMNS = 67, MAX_ELEMENT_SIZE = 16, MAX_MEMBERS = 128 };

struct problem {
    const struct routine *routine;
    struct group group;
    bool is_pinned; /* the result has only one set of bits */
    unsigned char input[COLUMNS * MAX_ELEMENT_SIZE];
    unsigned char output[COLUMNS * MAX_ELEMENT_SIZE];
    struct answer answers[COLUMNS * 2]; /* for each real, or each part of a complex value */
};

/* In place of a flavour: one chosen for the whole problem, or one for each column. */
enum { ANY_FLAVOUR = -1, EVERY_FLAVOUR = -2 };

/* All members give the same seed. */
void pose(struct problem *problem, const struct routine *routine, const struct group *group,
          int flavour, uint64_t seed);

void write_inputs(const struct problem *problem, void *source, size_t count, size_t first_column);
void expect_outputs(const struct problem *problem, const void *dest, size_t count,
                    size_t first_column);

/* Collective: calls the routine in guarded buffers and checks all that it promises. `choices` is in
 * the same state on all members. Returns dest. */
const void *solve(const struct problem *problem, size_t count, enum arrangement arrangement,
                  unsigned controls, struct random *choices);

/* Collective: a random routine, count and arrangement. */
const void *solve_at_random(const struct group *group, size_t max_bytes, uint64_t seed,
                            size_t *result_bytes);

#endif
