/* Stopping the library. */
#ifndef RUNTIME_FINALIZE_H
#define RUNTIME_FINALIZE_H

/* Collective. Matches one start; the last such call stops the library. */
void shmemi_finalize(void);
/* What shmem_finalize would do for the other PEs. Memory stays, for the destructors to come. */
void shmemi_finalize_at_exit(void);
/* Collective. Undoes a start that has joined the job, however far it got after that. */
void shmemi_stop_services(void);

#endif
