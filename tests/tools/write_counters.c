/* `scripts/check-long coverage` links this into everything, with ld's --wrap. gcov writes its
 * counters at exit, which a PE that fails never reaches.
 *
 * One thread may be in exit while another calls _exit, and libgcov crashes if both write. They take
 * turns by glibc's lock on its list of streams: all shared objects see the same one, and libgcov
 * needs it anyway to open a file. */
#include <stddef.h>
#include <sys/resource.h>
#include <time.h>

#pragma GCC visibility push(hidden)
void __gcov_dump(void);
void __real___gcov_exit(void);
void __wrap___gcov_exit(void);
_Noreturn void __wrap__exit(int status);
_Noreturn void __wrap_abort(void);
int __wrap_PMIx_Abort(int status, const char *message, void *processes, size_t count);
#pragma GCC visibility pop

void _IO_list_lock(void);
void _IO_list_unlock(void);
_Noreturn void __real__exit(int status);
_Noreturn void __real_abort(void);
__attribute__((weak)) int __real_PMIx_Abort(int status, const char *message, void *processes,
                                            size_t count);

/* Some versions of libgcov would have the library export this name. A hidden use prevents that. */
__attribute__((weak, visibility("hidden"))) char *mangle_path(const char *path);
__attribute__((used)) static char *(*const use_of_mangle_path)(const char *) = mangle_path;

/* The failure may have been that one of these ran out. */
static void write_counters(void)
{
    static const int resources[] = {RLIMIT_NOFILE, RLIMIT_AS, RLIMIT_FSIZE};
    for (size_t i = 0; i < sizeof resources / sizeof *resources; i++) {
        struct rlimit limit;
        if (getrlimit(resources[i], &limit) == 0)
            setrlimit(resources[i], &(struct rlimit){limit.rlim_max, limit.rlim_max});
    }
    __gcov_dump();
}

void __wrap___gcov_exit(void)
{
    _IO_list_lock();
    __real___gcov_exit();
    _IO_list_unlock();
}

/* This and abort keep the lock, so that they cannot cut another thread off within a file. */
void __wrap__exit(int status)
{
    _IO_list_lock();
    write_counters();
    __real__exit(status);
}

void __wrap_abort(void)
{
    _IO_list_lock();
    write_counters();
    __real_abort();
}

/* The launcher will kill the other PEs, and those that have failed too may still be writing. The
 * pause has another length than the library's own, which start_up.test counts. */
int __wrap_PMIx_Abort(int status, const char *message, void *processes, size_t count)
{
    _IO_list_lock();
    write_counters();
    _IO_list_unlock();
    nanosleep(&(struct timespec){.tv_nsec = 350000000}, NULL);
    return __real_PMIx_Abort(status, message, processes, count);
}
