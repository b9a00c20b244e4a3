/* The profiling interface: every routine again, with a p before its name. See shmem_pcontrol(3). */
#ifndef PSHMEM_H
#define PSHMEM_H

#include "shmem_types.h"

#include "reproshmem/pshmem_routines.h"

#endif
