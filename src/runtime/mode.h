/* The job's reduction mode, and the files that forbid fast mode. */
#ifndef RUNTIME_MODE_H
#define RUNTIME_MODE_H

#include "arith/types.h"
#include "base/message.h"

/* A file compiled with SHMEM_REDUCTION_DETERMINISTIC has been loaded. Too late, that ends the job.
 */
void shmemi_note_deterministic_file(void);
bool shmemi_has_deterministic_file(void);
/* Whether any PE's program forbids fast mode. */
bool shmemi_must_be_deterministic(void);

/* Once the job has been joined. */
enum reduce_mode shmemi_choose_mode(struct problem *problem);

#endif
