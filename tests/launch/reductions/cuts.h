/* For the routines that take one array, cut into a part for each member. */
#ifndef TESTS_CUTS_H
#define TESTS_CUTS_H

#include "support/problem.h"

/* One call's circumstances, on which all members agree but for `controls`. */
struct trial {
    struct group group;
    const struct real_format *format;
    struct random random;
    size_t total;
    size_t bounds[MAX_MEMBERS + 1]; /* member r has the values from bounds[r] to bounds[r + 1] */
    size_t first, count;            /* the caller's part */
    unsigned controls;
};

/* Runs `check` in each mode and format, `repeats` times, over all PEs in changing order. */
void run_trials(void (*check)(struct trial *), int repeats);

/* Chooses `total` and the cut: even, at random, at powers of two, or with most parts empty. */
void cut(struct trial *trial, size_t max_total);
/* Returns `total` values, to be freed. */
real *whole_array(struct trial *trial, enum flavour flavour);
/* Stores the caller's part of `values`. */
void store_part(const struct trial *trial, void *part, const real *values);
void expect_answer(const struct trial *trial, const char *what, const void *result,
                   struct answer answer);
/* Adds the results to the digest or, in fast mode, compares them between members. */
void settle(const struct trial *trial, const void *results, size_t count);

#endif
