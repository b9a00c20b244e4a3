/* The module's kernels. arith/engine.h and memory/gpu_interface.h say what each does. */
#ifndef GPU_OPERATIONS_H
#define GPU_OPERATIONS_H

#include "workspace.h"

namespace gpu
{

void fold(elem_type type, reduce_op op, void *dest, const void *const *sources, size_t nsources,
          size_t count);

void join(void *dest, const gpu_slice *slices, size_t nslices);

void arrays_fast(const arrays *all, void *results);
const tree_part *arrays_ordered(const arrays *all, uint64_t start, uint8_t *has_terms);
const accum *arrays_exact(const arrays *all);

window window_of(elem_type type, const void *x, size_t count);
void widen(elem_type type, window range, int64_t *wide, const void *x, size_t count);
void narrow(elem_type type, window range, void *dest, const int64_t *wide, size_t count);

size_t first_bad_key(const int32_t *keys, size_t count, size_t nkeys);
void key_sums_fast(elem_type type, void *sums, size_t nkeys, const int32_t *keys,
                   const void *values, size_t count);
key_groups *key_group(elem_type type, size_t nkeys, const int32_t *keys, const void *values,
                      size_t count);
void key_sums_ordered(const key_groups *groups, void *sums, uint8_t *present);
window key_window(const key_groups *groups);
void key_widen(const key_groups *groups, window range, int64_t *wide, size_t first, size_t count);
void key_release(key_groups *groups);
void key_clear_absent(elem_type type, void *sums, const uint8_t *present, size_t nkeys);

key_plan *key_plan_create(size_t nkeys, const int32_t *keys, size_t count);
void key_plan_destroy(key_plan *plan);
void key_plan_sums_fast(const key_plan *plan, elem_type type, void *sums, const void *values);
key_groups *key_plan_group(key_plan *plan, elem_type type, const void *values);

} // namespace gpu

#endif
