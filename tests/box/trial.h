/* Fields whose parts are boxes, and their right results, from MPFR. Every process makes all parts
 * from the same seed, and passes its own to the library. */
#ifndef TESTS_BOX_TRIAL_H
#define TESTS_BOX_TRIAL_H

#include "sample.h"

enum { TRIAL_MOST_PARTS = 8 };

struct trial {
    enum elem_type type;
    size_t nfields, nparts;
    struct sample parts[TRIAL_MOST_PARTS];
};

/* recipe.has_weights and has_mask only allow those. Some parts are empty, and in some trials the
 * parts cancel in pairs. */
struct trial trial_create(struct recipe recipe, size_t nparts);
void trial_destroy(const struct trial *trial);

/* Successive rounds go through both types and every shape. A few have very many fields. */
struct recipe recipe_for_round(int round);

/* op is OP_EXACT_SUM, OP_MAX, OP_MIN, or OP_SUM for the tree. */
void trial_result(const struct trial *trial, enum reduce_op op, size_t field, void *result);
/* Whether all results have the right bits. It prints the first that has not. */
bool trial_agrees(const struct trial *trial, enum reduce_op op, const void *results);
/* Whether they equal the exact sums. Fast mode does not promise the sign of a zero. */
bool trial_has_values(const struct trial *trial, const void *results);

#endif
