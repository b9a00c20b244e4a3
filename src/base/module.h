/* Loading the optional parts of the library: the network and the GPU. */
#ifndef BASE_MODULE_H
#define BASE_MODULE_H

#include <limits.h>

#include "base/message.h"

/* For a command that has this code inside it, and so does not lie where the library does. The text
 * is kept. Call it before any thread starts. */
void shmemi_module_set_library_directory(const char *directory);

/* Where reproshmem_NAME.so would be loaded from. If it is missing, that is the installed place. */
bool shmemi_module_find(char path[PATH_MAX], const char *name);

/* Loads reproshmem_NAME.so for good, and returns its table of functions, named symbol. The table
 * starts with an int, the interface version, and a string, the build. Both must be the library's.
 */
const void *shmemi_module_load(const char *name, const char *symbol, int interface_version,
                               struct problem *problem);

#endif
