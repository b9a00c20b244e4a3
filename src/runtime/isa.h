/* Gives the kernels the instruction set that SHMEM_ISA asks for. */
#ifndef RUNTIME_ISA_H
#define RUNTIME_ISA_H

#include "base/message.h"

/* Once the settings have been read. */
void shmemi_choose_isa(struct problem *problem);
/* Before that. A value that is not valid changes nothing, and is left for start-up to report. */
void shmemi_choose_isa_early(void);

#endif
