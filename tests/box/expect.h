/* For the launched programs of this folder and of tests/mpi. */
#ifndef TESTS_BOX_EXPECT_H
#define TESTS_BOX_EXPECT_H

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "../common/basics.h"

/* A failed expectation ends the process, and so the job. */
#define EXPECT(condition) ((condition) ? (void)0 : fail_at(__FILE__, __LINE__, #condition))

static inline _Noreturn void fail_at(const char *file, int line, const char *condition)
{
    printf("%s:%d: expected %s\n", file, line, condition);
    fflush(stdout);
    _exit(EXIT_FAILURE);
}

#endif
