/* Starting the library. */
#ifndef RUNTIME_START_H
#define RUNTIME_START_H

#include <stdbool.h>

/* Collective, unless the library is running already. A failure has been reported. */
bool shmemi_start(void);

#endif
