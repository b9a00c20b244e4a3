/* Doing what may hang or crash in a process of its own, with a time limit. */
#ifndef TOOLS_OSHINFO_CHILD_H
#define TOOLS_OSHINFO_CHILD_H

#include "base/message.h"

/* In nanoseconds, for each command and each module. Set before the first child starts. */
extern uint64_t time_limit;

struct outcome {
    char output[1 << 16];   /* the start of its standard output and error */
    struct problem failure; /* such as "did not end within 10 s" */
};

/* Both return whether the child ended with status 0. */
bool run_function(void (*function)(void), uint64_t nanoseconds, struct outcome *outcome);
/* The command gets no network, where Slurm's would look for their settings. */
bool run_command(const char *path, const char *argument, struct outcome *outcome);

/* Ends a child that cannot go on. */
_Noreturn void child_fail(const char *message);

#endif
