/* Keeping a hybrid program's MPI going while a PE waits here. Most MPIs move a message only inside
 * their own calls, so another rank may be unable to join us until we make one.
 *
 * The library is not linked with MPI. It finds the program's at run time. */
#ifndef BASE_MPI_PROGRESS_H
#define BASE_MPI_PROGRESS_H

#include <stdatomic.h>

#include "base/common.h"

/* Released once MPI's functions have been found; acquired by their users. */
extern HIDDEN atomic_bool shmemi_has_mpi;

static inline bool program_has_mpi(void)
{
    return atomic_load_explicit(&shmemi_has_mpi, memory_order_acquire);
}

/* Cheap unless the program has loaded a library since the last time. */
void shmemi_look_for_mpi(void);

/* For a program that has MPI. Returns false, having done nothing, unless MPI is running and its
 * thread level lets this thread call it at any time. */
bool shmemi_drive_mpi(void);
/* Whether that has failed because of the thread level. */
bool shmemi_is_kept_from_mpi(void);

void shmemi_drive_mpi_now_and_then(void);

/* For a routine that never waits, but that programs wait by calling in a loop. */
static inline void drive_mpi_while_polling(void)
{
    if (UNLIKELY(program_has_mpi()))
        shmemi_drive_mpi_now_and_then();
}

#endif
