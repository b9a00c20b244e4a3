#include "tools/oshinfo/search_path.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_command(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

bool find_command(const char *name, char path[PATH_MAX])
{
    if (strchr(name, '/'))
        return snprintf(path, PATH_MAX, "%s", name) < PATH_MAX && is_command(path);
    const char *rest = getenv("PATH");
    for (rest = rest ? rest : "/bin:/usr/bin";; rest++) {
        const int length = (int)strcspn(rest, ":");
        /* An empty entry means the current directory. */
        if (snprintf(path, PATH_MAX, "%.*s%s/%s", length, rest, length ? "" : ".", name) <
                PATH_MAX &&
            is_command(path))
            return true;
        rest += length;
        if (!*rest)
            return false;
    }
}
