/* What the generated public routines call. Each passes a static description of itself, then its own
 * arguments with their types erased. Variants and deprecated names share one function: a routine
 * without a context passes SHMEM_CTX_DEFAULT. */
#ifndef API_ENTRY_H
#define API_ENTRY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "shmem_types.h"

#include "arith/types.h"
#include "transport/atomic_op.h"

struct routine {
    const char *name;
    size_t size;           /* of an element; 1 for the mem forms */
    enum elem_type type;   /* reductions, scans, shmemx routines, wait and test */
    enum reduce_op op;     /* reductions, scans and global routines; never OP_EXACT_SUM */
    enum atomic_op atomic; /* atomics */
    bool nonblocking;      /* the _nbi forms */
};

/* The members of a collective: a team, or with has_active_set, the deprecated triple. */
struct members {
    shmem_team_t team;
    bool has_active_set;
    int start, log_stride, size;
};

typedef const struct routine *routine_t;

/* In an exported function, where the program called it. A trace's callers start there. */
#define CALL_SITE __builtin_return_address(0)

/* Start-up and queries. */
void shmemi_api_init(routine_t routine);
void shmemi_api_start_pes(routine_t routine, int npes);
int shmemi_api_init_thread(routine_t routine, int requested, int *provided);
void shmemi_api_finalize(routine_t routine);
_Noreturn void shmemi_api_global_exit(routine_t routine, int status);
void shmemi_api_query_thread(routine_t routine, int *provided);
void shmemi_api_query_initialized(routine_t routine, int *initialized);
int shmemi_api_my_pe(routine_t routine);
int shmemi_api_n_pes(routine_t routine);
int shmemi_api_pe_accessible(routine_t routine, int pe);
int shmemi_api_addr_accessible(routine_t routine, const void *addr, int pe);
/* shmem_ptr passes SHMEM_TEAM_WORLD. */
void *shmemi_api_team_ptr(routine_t routine, shmem_team_t team, const void *dest, int pe);
void shmemi_api_info_get_version(routine_t routine, int *major, int *minor);
void shmemi_api_info_get_name(routine_t routine, char *name);
void shmemi_api_require_deterministic(routine_t routine);

/* Symmetric memory. shmem_malloc_with_hints drops its hints. */
void *shmemi_api_malloc(routine_t routine, size_t size);
void *shmemi_api_calloc(routine_t routine, size_t count, size_t size);
void *shmemi_api_align(routine_t routine, size_t alignment, size_t size);
void *shmemi_api_realloc(routine_t routine, void *ptr, size_t size);
void shmemi_api_free(routine_t routine, void *ptr);
void *shmemi_api_malloc_device(routine_t routine, size_t size);
int shmemi_api_cuda_set_stream(routine_t routine, void *stream);

/* Teams. */
int shmemi_api_team_my_pe(routine_t routine, shmem_team_t team);
int shmemi_api_team_n_pes(routine_t routine, shmem_team_t team);
int shmemi_api_team_get_config(routine_t routine, shmem_team_t team, long config_mask,
                               shmem_team_config_t *config);
int shmemi_api_team_translate_pe(routine_t routine, shmem_team_t src_team, int src_pe,
                                 shmem_team_t dest_team);
int shmemi_api_team_split_strided(routine_t routine, shmem_team_t parent_team, int start,
                                  int stride, int size, const shmem_team_config_t *config,
                                  long config_mask, shmem_team_t *new_team);
int shmemi_api_team_split_2d(routine_t routine, shmem_team_t parent_team, int xrange,
                             const shmem_team_config_t *xaxis_config, long xaxis_mask,
                             shmem_team_t *xaxis_team, const shmem_team_config_t *yaxis_config,
                             long yaxis_mask, shmem_team_t *yaxis_team);
void shmemi_api_team_destroy(routine_t routine, shmem_team_t team);
int shmemi_api_team_set_reduce_mode(routine_t routine, shmem_team_t team,
                                    shmemx_reduce_mode_t mode);
shmemx_reduce_mode_t shmemi_api_team_get_reduce_mode(routine_t routine, shmem_team_t team);

/* Contexts and ordering. shmem_ctx_create passes SHMEM_TEAM_WORLD. Sessions are hints, so starting
 * and stopping one only check the context. */
int shmemi_api_team_create_ctx(routine_t routine, shmem_team_t team, long options,
                               shmem_ctx_t *ctx);
void shmemi_api_ctx_destroy(routine_t routine, shmem_ctx_t ctx);
int shmemi_api_ctx_get_team(routine_t routine, shmem_ctx_t ctx, shmem_team_t *team);
void shmemi_api_ctx_session(routine_t routine, shmem_ctx_t ctx);
void shmemi_api_fence(routine_t routine, shmem_ctx_t ctx);
void shmemi_api_quiet(routine_t routine, shmem_ctx_t ctx);
void shmemi_api_pe_quiet(routine_t routine, shmem_ctx_t ctx, const int *target_pes, size_t npes);

/* Remote memory access. p and g pass the address of a temporary and one element. iput and iget are
 * the block forms with blocks of one element. */
void shmemi_api_put(routine_t routine, shmem_ctx_t ctx, void *dest, const void *source,
                    size_t nelems, int pe);
void shmemi_api_get(routine_t routine, shmem_ctx_t ctx, void *dest, const void *source,
                    size_t nelems, int pe);
void shmemi_api_ibput(routine_t routine, shmem_ctx_t ctx, void *dest, const void *source,
                      ptrdiff_t dst, ptrdiff_t sst, size_t bsize, size_t nblocks, int pe);
void shmemi_api_ibget(routine_t routine, shmem_ctx_t ctx, void *dest, const void *source,
                      ptrdiff_t dst, ptrdiff_t sst, size_t bsize, size_t nblocks, int pe);

/* Atomics. Operands and results are the value's bits in the low end of a uint64_t (the high end is
 * ignored). inc is an add of 1. */
uint64_t shmemi_api_atomic_fetch(routine_t routine, shmem_ctx_t ctx, const void *dest,
                                 uint64_t value, uint64_t cond, int pe);
void shmemi_api_atomic_fetch_nbi(routine_t routine, shmem_ctx_t ctx, void *fetch, const void *dest,
                                 uint64_t value, uint64_t cond, int pe);
void shmemi_api_atomic_post(routine_t routine, shmem_ctx_t ctx, void *dest, uint64_t value, int pe);

/* Signals. signal_add and signal_set are 8-byte shmemi_api_atomic_post. */
void shmemi_api_put_signal(routine_t routine, shmem_ctx_t ctx, void *dest, const void *source,
                           size_t nelems, uint64_t *sig_addr, uint64_t signal, int sig_op, int pe);
uint64_t shmemi_api_signal_fetch(routine_t routine, const uint64_t *sig_addr);

/* Wait and test. The single forms take the value converted to uint64_t by C's rules, and
 * wait_until returns the one that satisfied it, for shmem_signal_wait_until. */
uint64_t shmemi_api_wait_until(routine_t routine, const void *ivar, int cmp, uint64_t cmp_value);
int shmemi_api_test(routine_t routine, const void *ivar, int cmp, uint64_t cmp_value);

struct watch {
    const void *ivars;
    size_t nelems;
    const int *status;
    int cmp;
    const void *cmp_values; /* one value, or with is_vector, one for each variable */
    bool is_vector;
    bool waits; /* a wait_until routine, not a test */
};
int shmemi_api_watch_all(routine_t routine, const struct watch *watch);
size_t shmemi_api_watch_any(routine_t routine, const struct watch *watch);
size_t shmemi_api_watch_some(routine_t routine, const struct watch *watch, size_t *indices);

/* Locks. */
void shmemi_api_set_lock(routine_t routine, long *lock);
void shmemi_api_clear_lock(routine_t routine, long *lock);
int shmemi_api_test_lock(routine_t routine, long *lock);

/* Collectives. They return 0, and pWrk and pSync are dropped. The _all forms pass SHMEM_TEAM_WORLD.
 * alltoall is alltoalls with strides of 1. An int count is converted to size_t as it is; a negative
 * one is caught as too large. */
void shmemi_api_barrier(routine_t routine, const struct members *members);
int shmemi_api_sync(routine_t routine, const struct members *members);
int shmemi_api_broadcast(routine_t routine, const struct members *members, void *dest,
                         const void *source, size_t nelems, int pe_root);
int shmemi_api_collect(routine_t routine, const struct members *members, void *dest,
                       const void *source, size_t nelems);
int shmemi_api_fcollect(routine_t routine, const struct members *members, void *dest,
                        const void *source, size_t nelems);
int shmemi_api_alltoalls(routine_t routine, const struct members *members, void *dest,
                         const void *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems);
int shmemi_api_reduce(routine_t routine, shmem_team_t team, void *dest, const void *source,
                      size_t nreduce, const void *call_site);
void shmemi_api_to_all(routine_t routine, const struct members *members, void *dest,
                       const void *source, int nreduce, const void *call_site);
int shmemi_api_scan(routine_t routine, shmem_team_t team, void *dest, const void *source,
                    size_t nelems, bool inclusive, const void *call_site);

/* The global routines. global_sum, _max and _min are one field with ld = nlocal; global_dot is one
 * dot, with the addresses of x and y. */
int shmemi_api_global_fields(routine_t routine, shmem_team_t team, void *results, const void *x,
                             size_t nlocal, size_t nfields, size_t ld, const void *call_site);
int shmemi_api_global_dots(routine_t routine, shmem_team_t team, void *results,
                           const void *const *xs, const void *const *ys, size_t nlocal,
                           size_t ndots, const void *call_site);
int shmemi_api_global_box(routine_t routine, shmem_team_t team, void *results, const void *box,
                          size_t nfields, const void *call_site);
int shmemi_api_sum_by_key(routine_t routine, shmem_team_t team, void *dest, size_t nkeys,
                          const int32_t *keys, const void *values, size_t nlocal,
                          const void *call_site);
int shmemi_api_key_plan_create(routine_t routine, shmemx_key_plan_t *plan, size_t nkeys,
                               const int32_t *keys, size_t nlocal);
void shmemi_api_key_plan_destroy(routine_t routine, shmemx_key_plan_t plan);
int shmemi_api_sum_by_plan(routine_t routine, shmem_team_t team, void *dest, shmemx_key_plan_t plan,
                           const void *values, const void *call_site);

/* Accumulators. Adding one value takes so few instructions that its entries are typed, and leave
 * the caller's arguments in their registers. */
void shmemi_api_accum_init(routine_t routine, shmemx_accum_t *accum);
void shmemi_api_float_accum_add(shmemx_accum_t *accum, float x, routine_t routine);
void shmemi_api_double_accum_add(shmemx_accum_t *accum, double x, routine_t routine);
void shmemi_api_accum_add_array(routine_t routine, shmemx_accum_t *accum, const void *x, size_t n,
                                ptrdiff_t stride);
void shmemi_api_accum_add_dot(routine_t routine, shmemx_accum_t *accum, const void *x,
                              const void *y, size_t n);
void shmemi_api_accum_add_box(routine_t routine, shmemx_accum_t *accums, const void *box,
                              size_t nfields);
void shmemi_api_accum_subtract(routine_t routine, shmemx_accum_t *accum,
                               const shmemx_accum_t *other);
void shmemi_api_accum_merge(routine_t routine, shmemx_accum_t *accum, const shmemx_accum_t *other);
int shmemi_api_accum_reduce(routine_t routine, shmem_team_t team, shmemx_accum_t *accums,
                            size_t count, const void *call_site);
void shmemi_api_accum_value(routine_t routine, const shmemx_accum_t *accum, void *value);

#endif
