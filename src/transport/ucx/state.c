#include "transport/ucx/state.h"

struct ucx shmemi_ucx = {
    .workers = {{.lock = PTHREAD_MUTEX_INITIALIZER}, {.lock = PTHREAD_MUTEX_INITIALIZER}},
    .wake_fd = -1,
};
