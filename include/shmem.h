/* OpenSHMEM 1.6, as ReproSHMEM implements it. See reproshmem(7). */
#ifndef SHMEM_H
#define SHMEM_H

#include "shmem_types.h"

#include "reproshmem/shmem_routines.h"

#include "reproshmem/generic_support.h"
#include "reproshmem/shmem_generics.h"

#ifdef _CFFI_
#include "reproshmem/shmem4py.h"
#endif

/* One file compiled with this macro keeps the whole program out of fast mode. The priority puts the
 * call ahead of the program's own constructors, which may start the library. */
#ifdef SHMEM_REDUCTION_DETERMINISTIC
#include "reproshmem/shmemx_routines.h"

__attribute__((constructor(101))) static void shmemi_announce_deterministic(void)
{
    shmemx_require_deterministic();
}
#endif

#endif
