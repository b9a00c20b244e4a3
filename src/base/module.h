/* Loading the optional parts of the library: the network and the GPU. */
#ifndef BASE_MODULE_H
#define BASE_MODULE_H

#include "base/message.h"

/* Loads reproshmem_NAME.so for good, and returns its table of functions, named symbol. The table
 * starts with an int, the interface version, and a string, the build. Both must be the library's.
 */
const void *shmemi_module_load(const char *name, const char *symbol, int interface_version,
                               struct problem *problem);

#endif
