/* The constants and types of OpenSHMEM 1.6 and of ReproSHMEM's extensions. Programs get them
 * through shmem.h. Every value here is part of the binary interface. */
#ifndef SHMEM_TYPES_H
#define SHMEM_TYPES_H

#include <stddef.h>
#include <stdint.h>

#include "reproshmem/shmemx_types.h"

#define SHMEM_MAJOR_VERSION 1
#define SHMEM_MINOR_VERSION 6
#define SHMEM_MAX_NAME_LEN 256
#define SHMEM_VENDOR_STRING "ReproSHMEM"

#define SHMEM_THREAD_SINGLE 0
#define SHMEM_THREAD_FUNNELED 1
#define SHMEM_THREAD_SERIALIZED 2
#define SHMEM_THREAD_MULTIPLE 3

#define SHMEM_CMP_EQ 1
#define SHMEM_CMP_NE 2
#define SHMEM_CMP_GT 3
#define SHMEM_CMP_GE 4
#define SHMEM_CMP_LT 5
#define SHMEM_CMP_LE 6

#define SHMEM_SIGNAL_SET 1
#define SHMEM_SIGNAL_ADD 2

#define SHMEM_MALLOC_ATOMICS_REMOTE (1L << 0)
#define SHMEM_MALLOC_SIGNAL_REMOTE (1L << 1)

/* Predefined handles are small integers, so they can initialise static variables. */
#ifdef __cplusplus
#define SHMEMI_HANDLE(type, number) (reinterpret_cast<type>(number##UL))
#else
#define SHMEMI_HANDLE(type, number) ((type)number##UL)
#endif

typedef struct shmemi_team *shmem_team_t;
#define SHMEM_TEAM_INVALID SHMEMI_HANDLE(shmem_team_t, 0)
#define SHMEM_TEAM_WORLD SHMEMI_HANDLE(shmem_team_t, 1)
#define SHMEM_TEAM_SHARED SHMEMI_HANDLE(shmem_team_t, 2)
#define SHMEMX_TEAM_SELF SHMEMI_HANDLE(shmem_team_t, 3)

typedef struct {
    int num_contexts;
} shmem_team_config_t;
#define SHMEM_TEAM_NUM_CONTEXTS (1L << 0)

typedef struct shmemi_ctx *shmem_ctx_t;
#define SHMEM_CTX_INVALID SHMEMI_HANDLE(shmem_ctx_t, 0)
#define SHMEM_CTX_DEFAULT SHMEMI_HANDLE(shmem_ctx_t, 1)

#define SHMEM_CTX_SERIALIZED (1L << 0)
#define SHMEM_CTX_PRIVATE (1L << 1)
#define SHMEM_CTX_NOSTORE (1L << 2)

typedef struct {
    size_t total_ops;
} shmem_ctx_session_config_t;
#define SHMEM_CTX_SESSION_TOTAL_OPS (1L << 0)
#define SHMEM_CTX_SESSION_BATCH (1L << 0)

/* C's complex types, under names that a pedantic C++ compiler accepts too. */
__extension__ typedef float _Complex shmemx_complexf_t;
__extension__ typedef double _Complex shmemx_complexd_t;

typedef enum {
    SHMEMX_REDUCE_FAST,
    SHMEMX_REDUCE_ORDERED,
    SHMEMX_REDUCE_EXACT
} shmemx_reduce_mode_t;

/* Keys that have been checked and sorted, for many sums. */
typedef struct shmemi_key_plan *shmemx_key_plan_t;
#define SHMEMX_KEY_PLAN_INVALID SHMEMI_HANDLE(shmemx_key_plan_t, 0)

/* Deprecated: the work arrays of collectives over active sets. */
#define SHMEM_SYNC_VALUE 0L
#define SHMEM_SYNC_SIZE 8
#define SHMEM_ALLTOALL_SYNC_SIZE SHMEM_SYNC_SIZE
#define SHMEM_ALLTOALLS_SYNC_SIZE SHMEM_SYNC_SIZE
#define SHMEM_BARRIER_SYNC_SIZE SHMEM_SYNC_SIZE
#define SHMEM_BCAST_SYNC_SIZE SHMEM_SYNC_SIZE
#define SHMEM_COLLECT_SYNC_SIZE SHMEM_SYNC_SIZE
#define SHMEM_REDUCE_SYNC_SIZE SHMEM_SYNC_SIZE
#define SHMEM_REDUCE_MIN_WRKDATA_SIZE 8

/* Deprecated spellings. NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
#define _SHMEM_MAJOR_VERSION SHMEM_MAJOR_VERSION
#define _SHMEM_MINOR_VERSION SHMEM_MINOR_VERSION
#define _SHMEM_MAX_NAME_LEN SHMEM_MAX_NAME_LEN
#define _SHMEM_VENDOR_STRING SHMEM_VENDOR_STRING
#define _SHMEM_CMP_EQ SHMEM_CMP_EQ
#define _SHMEM_CMP_NE SHMEM_CMP_NE
#define _SHMEM_CMP_GT SHMEM_CMP_GT
#define _SHMEM_CMP_GE SHMEM_CMP_GE
#define _SHMEM_CMP_LT SHMEM_CMP_LT
#define _SHMEM_CMP_LE SHMEM_CMP_LE
#define _SHMEM_SYNC_VALUE SHMEM_SYNC_VALUE
#define _SHMEM_BARRIER_SYNC_SIZE SHMEM_BARRIER_SYNC_SIZE
#define _SHMEM_BCAST_SYNC_SIZE SHMEM_BCAST_SYNC_SIZE
#define _SHMEM_COLLECT_SYNC_SIZE SHMEM_COLLECT_SYNC_SIZE
#define _SHMEM_REDUCE_SYNC_SIZE SHMEM_REDUCE_SYNC_SIZE
#define _SHMEM_REDUCE_MIN_WRKDATA_SIZE SHMEM_REDUCE_MIN_WRKDATA_SIZE
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

#endif
