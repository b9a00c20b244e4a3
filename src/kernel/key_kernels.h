/* The vector loops of sums by key. */
#ifndef KERNEL_KEY_KERNELS_H
#define KERNEL_KEY_KERNELS_H

#include "arith/engine.h"

/* The values of consecutive keys, one run after another. Run k has starts[k + 1] - starts[k]
 * values, and the first begins at values. All that lies before limit may be read. */
struct key_runs {
    enum elem_type type;
    size_t nkeys;
    const size_t *starts;
    const char *values, *limit;
};

/* sums[k] is the tree over run k, or -0 if that is empty. */
typedef void run_trees_kernel(const struct key_runs *runs, void *sums);
/* The exact sum of each run, in travelling form. */
typedef void widen_runs_kernel(const struct key_runs *runs, struct window window, int64_t *wide);

#define KEY_OPERATIONS(each, arg) each(run_trees, arg) each(widen_runs, arg)

#endif
