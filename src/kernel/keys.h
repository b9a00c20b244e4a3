/* The host engine's sums by key. */
#ifndef KERNEL_KEYS_H
#define KERNEL_KEYS_H

#include "arith/engine.h"

void shmemi_key_sums_fast(enum elem_type type, void *sums, size_t nkeys, const int32_t *keys,
                          const void *values, size_t count);
struct key_groups *shmemi_key_group(enum elem_type type, size_t nkeys, const int32_t *keys,
                                    const void *values, size_t count);
void shmemi_key_sums_ordered(const struct key_groups *groups, void *sums, uint8_t *present);
void shmemi_key_widen(const struct key_groups *groups, struct window window, int64_t *wide,
                      size_t first, size_t count);
void shmemi_key_release(struct key_groups *groups);
void shmemi_key_clear_absent(enum elem_type type, void *sums, const uint8_t *present, size_t nkeys);

#endif
