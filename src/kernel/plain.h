/* The work that vectors do not help, compiled once for all instruction sets. */
#ifndef KERNEL_PLAIN_H
#define KERNEL_PLAIN_H

#include "arith/engine.h"

struct estimate;

/* The engine's fold for long double and TYPE_ACCUM. */
void shmemi_fold_plain(enum elem_type type, enum reduce_op op, void *dest,
                       const void *const *sources, size_t nsources, size_t count);

/* dest[index] = the exact sum of each source's element at index, whatever their values. */
void shmemi_exact_element(enum elem_type type, void *dest, const void *const *sources,
                          size_t nsources, size_t index);

/* The engine's array_exact, a term at a time. */
void shmemi_accum_add_plain(enum elem_type type, struct accum *accum, const void *x, const void *y,
                            size_t count);

/* Sets the float or double result if estimate_round decides it, and returns whether it does. */
bool shmemi_round_estimate_plain(enum elem_type type, void *result, const struct estimate *estimate,
                                 int parts_log);
void shmemi_estimate_accum(struct estimate *estimate, struct accum *accum);

/* The engine's operations of the same names, for any values of any real floating type. */
struct window shmemi_window_of_plain(enum elem_type type, const void *x, size_t count);
void shmemi_widen_plain(enum elem_type type, struct window window, int64_t *wide, const void *x,
                        size_t count);
void shmemi_narrow_plain(enum elem_type type, struct window window, void *dest, const int64_t *wide,
                         size_t count);

#endif
