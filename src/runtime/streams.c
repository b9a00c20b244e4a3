#include "runtime/streams.h"

#include <dlfcn.h>
#include <stdio.h>

#include "base/thread.h"

/* A C++ program's cout and clog may have buffers of their own. They are zeros until constructed. */
static void flush_cpp_stream(const char *symbol)
{
    void *(*flush)(void *stream);
    void **stream = dlsym(RTLD_DEFAULT, symbol);
    *(void **)&flush = dlsym(RTLD_DEFAULT, "_ZNSo5flushEv");
    if (flush && stream && *stream)
        flush(stream);
}

/* To gfortran, all units are those from 0 up. NEWUNIT takes the first free number from -10 down. */
static void flush_fortran_units(void)
{
    enum { FIRST_NEW_UNIT = -10, MOST_NEW_UNITS = 4096 };
    void (*flush)(const int32_t *unit_or_all);
    *(void **)&flush = dlsym(RTLD_DEFAULT, "_gfortran_flush_i4");
    if (!flush)
        return;
    flush(NULL);
    for (int32_t unit = FIRST_NEW_UNIT; unit > FIRST_NEW_UNIT - MOST_NEW_UNITS; unit--)
        flush(&unit);
}

static void *flush_streams(void *unused)
{
    (void)fflush(stdout);
    flush_cpp_stream("_ZSt4cout");
    flush_cpp_stream("_ZSt4clog");
    flush_fortran_units();
    (void)fflush(NULL);
    return unused;
}

void shmemi_flush_streams(void)
{
    finishes_within(FLUSH_SECONDS, flush_streams);
}
