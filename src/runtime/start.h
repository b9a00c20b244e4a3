/* Starting the library. */
#ifndef RUNTIME_START_H
#define RUNTIME_START_H

#include <stdbool.h>

/* Collective, unless the library is running already. A failure has been reported. */
bool shmemi_start(void);

/* For a PE that fails before it has started. Only through the launcher can one PE speak for all,
 * and end the others. */
void shmemi_reach_launcher(void);

#endif
