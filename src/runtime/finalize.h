/* Stopping the library. */
#ifndef RUNTIME_FINALIZE_H
#define RUNTIME_FINALIZE_H

/* Collective. Matches one start; the last such call stops the library. */
void shmemi_finalize(void);
/* Does what the other PEs need of shmem_finalize. Memory stays, for later destructors. */
void shmemi_finalize_at_exit(void);
/* Collective. Undoes a start that has joined the job, however far it got after that. */
void shmemi_stop_services(void);

#endif
