/* Starts under a sandbox that forbids what TEST_FORBIDDEN names: a socket, or the memfd of the heap
 * or of the static data. No limit is to blame for that. */
#include <errno.h>
#include <shmem.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool is_forbidden(const char *name)
{
    const char *forbidden = getenv("TEST_FORBIDDEN");
    if (!forbidden || !strstr(name, forbidden))
        return false;
    errno = EPERM;
    return true;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int memfd_create(const char *name, unsigned flags)
{
    return is_forbidden(name) ? -1 : (int)syscall(SYS_memfd_create, name, flags);
}

int listen(int listener, int backlog);
int listen(int listener, int backlog)
{
    return is_forbidden("socket") ? -1 : (int)syscall(SYS_listen, listener, backlog);
}

int main(void)
{
    shmem_init();
    shmem_finalize();
    return 0;
}
