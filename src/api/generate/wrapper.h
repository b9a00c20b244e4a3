/* The vocabulary of the bodies in the routine table. */
#ifndef API_GENERATE_WRAPPER_H
#define API_GENERATE_WRAPPER_H

#include <limits.h>

#include "pshmem.h"
#include "reproshmem/shmem_routines.h"
#include "reproshmem/shmemx_local_routines.h"
#include "reproshmem/shmemx_routines.h"

#include "api/entry.h"
#include "arith/scalar.h"

_Static_assert(sizeof(int) == 4 && sizeof(long) == 8 && sizeof(long long) == 8,
               "the type table assumes LP64");

#define TYPE_CHAR (CHAR_MIN < 0 ? TYPE_INT8 : TYPE_UINT8)

#define TEAM(handle) (&(const struct members){.team = (handle)})
#define ACTIVE_SET            \
    (&(const struct members){ \
        .has_active_set = true, .start = PE_start, .log_stride = logPE_stride, .size = PE_size})
#define WATCH(values, vector, waiting)             \
    (&(const struct watch){.ivars = ivars,         \
                           .nelems = nelems,       \
                           .status = status,       \
                           .cmp = cmp,             \
                           .cmp_values = (values), \
                           .is_vector = (vector),  \
                           .waits = (waiting)})

/* A profiler's own definition of the public name wins over this one, in static links too. */
#define WEAK_ALIAS(name) extern __typeof__(p##name)(name) __attribute__((weak, alias("p" #name)))

#endif
