/* What the library does when a PE's process exits, with or without shmem_finalize. */
#ifndef RUNTIME_EXIT_H
#define RUNTIME_EXIT_H

/* Makes this process the PE's. */
void shmemi_exit_prepare(void);
/* Runs by itself at exit. The network module calls it sooner, while UCX is still whole. */
void shmemi_at_unload(void);

#endif
