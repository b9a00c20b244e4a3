/* That one file of a program has this macro, as if from -D, is enough. */
#define SHMEM_REDUCTION_DETERMINISTIC
#include <shmem.h>
