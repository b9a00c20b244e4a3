/* Letting a process end whose main thread has called pthread_exit. It lasts as long as any of its
 * threads, and PMIx has one that would otherwise run until exit. */
#ifndef RUNTIME_THREAD_EXIT_H
#define RUNTIME_THREAD_EXIT_H

/* For a thread that starts or finalises the library, and so might start it again. PMIx is stopped
 * once the main thread and all of these have ended, unless the library or MPI may still use it. */
void shmemi_count_this_thread(void);

#endif
