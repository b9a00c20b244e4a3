/* Whether PATH finds our commands. Open MPI has commands of the same names, and a program that
 * they build has another library. */
#include <string.h>
#include <sys/stat.h>

#include "tools/oshinfo/installation.h"
#include "tools/oshinfo/report.h"
#include "tools/oshinfo/search_path.h"
#include "tools/oshinfo/sections.h"

static const char *const names[] = {
    "oshcc",    "oshc++",   "oshcxx",  "oshCC",     "oshfort",  "oshrun",  "shmemcc",
    "shmemc++", "shmemcxx", "shmemCC", "shmemfort", "shmemrun", "oshdiff", "oshinfo",
};
enum { COMMANDS = sizeof names / sizeof *names };

enum finding { OURS, SHADOWED, ONLY_ANOTHER, NOT_IN_PATH, NOWHERE };

/* Commands that fare alike share a line. */
struct group {
    enum finding finding;
    char directory[PATH_MAX]; /* of the other's command */
    char names[COMMANDS * 16];
};

/* Files are compared, not names, since a link to our command is ours. */
static enum finding look_for(const char *name, char directory[PATH_MAX])
{
    char our_path[2 * PATH_MAX], path[PATH_MAX];
    struct stat ours, found;
    snprintf(our_path, sizeof our_path, "%s/%s", command_directory(), name);
    const bool is_installed = stat(our_path, &ours) == 0;
    if (!find_command(name, path) || stat(path, &found) != 0)
        return is_installed ? NOT_IN_PATH : NOWHERE;
    if (is_installed && ours.st_dev == found.st_dev && ours.st_ino == found.st_ino)
        return OURS;
    snprintf(directory, PATH_MAX, "%.*s", (int)(strrchr(path, '/') - path), path);
    return is_installed ? SHADOWED : ONLY_ANOTHER;
}

static void report_group(const struct group *group)
{
    switch (group->finding) {
    case OURS:
        report_fact("PATH finds ours", "%s", group->names);
        break;
    case SHADOWED:
        report_warning("%s shadows our %s: put %s first in PATH", group->directory, group->names,
                       command_directory());
        break;
    case ONLY_ANOTHER:
        report_warning("this installation has no %s, and PATH finds another's in %s", group->names,
                       group->directory);
        break;
    case NOT_IN_PATH:
        report_warning("PATH does not find our %s: add %s to it", group->names,
                       command_directory());
        break;
    case NOWHERE:
        report_fact("not installed", "%s", group->names);
        break;
    }
}

void report_commands(void)
{
    static struct group groups[COMMANDS];
    struct group *end = groups;
    if (!*command_directory()) {
        report_warning("without /proc, our commands cannot be told from others");
        return;
    }
    for (int command = 0; command < COMMANDS; command++) {
        *end = (struct group){0};
        end->finding = look_for(names[command], end->directory);
        struct group *group = groups;
        while (group->finding != end->finding || strcmp(group->directory, end->directory) != 0)
            group++;
        end += group == end;
        const size_t length = strlen(group->names);
        snprintf(group->names + length, sizeof group->names - length, "%s%s", length ? " " : "",
                 names[command]);
    }
    for (const struct group *group = groups; group < end; group++)
        report_group(group);
}
