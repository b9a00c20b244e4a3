#include "runtime/state.h"

pthread_mutex_t shmemi_lifetime_lock = PTHREAD_MUTEX_INITIALIZER;
atomic_int shmemi_unmatched_starts;
struct last_job shmemi_last_job;
pid_t shmemi_pe_process;
