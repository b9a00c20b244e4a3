/* ReproSHMEM's extensions: reduction modes, sums that do not depend on the number of PEs, boxes,
 * exact accumulators and GPU memory. See reproshmem(7). */
#ifndef SHMEMX_H
#define SHMEMX_H

#include "shmem.h"

#include "reproshmem/shmemx_local_routines.h"
#include "reproshmem/shmemx_routines.h"

#include "reproshmem/shmemx_generics.h"
#include "reproshmem/shmemx_local_generics.h"

#endif
