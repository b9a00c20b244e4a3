/* Finding a command as a shell does. */
#ifndef TOOLS_OSHINFO_SEARCH_PATH_H
#define TOOLS_OSHINFO_SEARCH_PATH_H

#include <limits.h>
#include <stdbool.h>

/* A name with a slash is taken as it is. */
bool find_command(const char *name, char path[PATH_MAX]);

#endif
